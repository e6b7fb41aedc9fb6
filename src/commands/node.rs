//! `bulldog node`: the servers that share the database.

use std::{thread::sleep, time::Duration};

use bulldog_api::wire;
use bulldog_model::{node, refusal::Refusal, text::count};
use clap::Subcommand;

use super::Session;
use crate::error::Result;
use crate::terminal::{Table, phrase};

const GLANCE: Duration = Duration::from_secs(1);

#[derive(Subcommand)]
pub enum Command {
    /// List the nodes
    List,
    /// Have a node take no more runs. Those that it has go on
    Drain {
        #[arg(value_parser = name)]
        name: String,
        /// Return only once its runs have ended
        #[arg(long)]
        wait: bool,
    },
    /// Have a drained node take runs again
    Resume {
        #[arg(value_parser = name)]
        name: String,
    },
    /// Remove a node that is off for good, and end any runs that it still has
    Forget {
        #[arg(value_parser = name)]
        name: String,
    },
}

fn name(typed: &str) -> Result<String, Refusal> {
    node::name("name", typed)
}

impl Command {
    pub fn run(self, session: &Session) -> Result {
        let Session { client, format } = session;
        let all = || client.all::<wire::Node>("/nodes", &[]);
        match self {
            Self::List => format.show(&all()?, |nodes| table(nodes).print_or("No nodes.")),
            Self::Drain { name, wait } => {
                let mut node: wire::Node = client.act(&format!("/nodes/{name}/drain"))?;
                while wait && node.running > 0 {
                    sleep(GLANCE);
                    let Some(now) = all()?.into_iter().find(|it| it.name == name) else { break };
                    node = now;
                }
                let mut said = format!(
                    "{name} takes no more runs, and has {}.",
                    count(node.running, "live run")
                );
                if node.tied_issues > 0 {
                    let issues = count(node.tied_issues, "open issue");
                    said += &format!(" {issues} with work or a folder there will wait for it.");
                }
                format.confirm(&node, said)
            }
            Self::Resume { name } => {
                let node: wire::Node = client.act(&format!("/nodes/{name}/resume"))?;
                format.confirm(&node, format!("{name} is no longer drained."))
            }
            Self::Forget { name } => {
                let node: wire::Node = client.delete(&format!("/nodes/{name}"))?;
                format.confirm(&node, format!("Forgot {name}."))
            }
        }
    }
}

fn table(nodes: &[wire::Node]) -> Table<8> {
    let row = |node: &wire::Node| {
        [
            node.name.clone(),
            node.role.to_string(),
            node.status.to_string(),
            format!("{}/{}", node.running, node.capacity),
            node.tied_issues.to_string(),
            node.labels.join(","),
            phrase::ago(node.renewed_at),
            node.url.clone(),
        ]
    };
    let header = ["NAME", "ROLE", "STATUS", "RUNS", "TIED", "LABELS", "RENEWED", "URL"];
    Table::new(header, nodes.iter().map(row))
}
