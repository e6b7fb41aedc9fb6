//! `bulldog doctor`: the invariants, and what the server and its agents need from this machine.

mod machine;

use bulldog_adapters::{Check, CheckStatus};
use bulldog_api::wire;
use bulldog_control::{Credential, FORMAT, audit};
use bulldog_model::node::{NodeRole, NodeStatus};
use bulldog_model::{agent::AgentStatus, home::Home};
use clap::Args;

use self::machine::Needs;
use super::Session;
use crate::client::Client;
use crate::error::{Error, Explain, Result};
use crate::server::{presence, records::Records, settings::Database};
use crate::{backup, view};

#[derive(Args)]
pub struct Doctor {
    #[command(flatten)]
    database: Database,
}

impl Doctor {
    pub fn run(self, session: &Session) -> Result {
        let client = &session.client;
        let home = client.endpoint().own_home();
        let (records, needs) = match home {
            Some(home) if presence::find(home)?.is_none() => {
                (self.without_server(home), Needs::default())
            }
            // If the agents cannot be read then neither can the audit, which says why.
            _ => (with_server(client), needs(client).unwrap_or_default()),
        };
        let mut checks = records.or_else(unaudited)?;
        // What another machine has installed cannot be seen from this one.
        checks.extend(home.into_iter().flat_map(|home| machine::checks(home, &needs)));

        let mend = "mend that, then run `bulldog backup`";
        checks.extend(home.and_then(backup::trouble).map(|why| Check::fail("backups", why, mend)));

        view::check::report(session.format, &checks)
    }

    fn without_server(&self, home: &Home) -> Result<Vec<Check>> {
        let server = Check::pass("server", format!("none is running on {}", home.root().display()));
        let records = Records::as_last_served(home, &self.database)?;
        let unopened = match records.format()? {
            0 => Some("there are no records yet"),
            FORMAT => None,
            _ => Some("not checked, since the next start upgrades the records"),
        };
        if let Some(why) = unopened {
            return Ok(vec![server, Check::pass("invariants", why)]);
        }
        let control = records.open(records.config())?;
        let audit = control.instance_query(Credential::Operator, audit::run).wait();
        let audit = audit.explain("the audit failed", "check the database")?;
        Ok([server].into_iter().chain(invariants(&audit.into())).collect())
    }
}

fn finding(status: CheckStatus, name: &str, detail: impl ToString, hint: impl ToString) -> Check {
    Check { status, ..Check::fail(name, detail, hint) }
}

fn with_server(client: &Client) -> Result<Vec<Check>> {
    let audit = client.get("/audit")?;
    let server = Check::pass("server", format!("answers at {}", client.endpoint().url()?));
    Ok([vec![server], invariants(&audit), outages(client)?, channels(client)?, nodes(client)?]
        .concat())
}

fn nodes(client: &Client) -> Result<Vec<Check>> {
    let nodes = client.all::<wire::Node>("/nodes", &[])?;
    let is_absent = |it: &&wire::Node| matches!(it.status, NodeStatus::Silent | NodeStatus::Gone);
    let absent = |wire::Node { name, status, .. }: &wire::Node| {
        let hint =
            format!("start it again, or if it is off for good run `bulldog node forget {name}`");
        finding(CheckStatus::Warn, "nodes", format!("{name} is {status}"), hint)
    };
    let mut checks: Vec<_> = nodes.iter().filter(is_absent).map(absent).collect();
    if !nodes.iter().any(|it| it.status == NodeStatus::Up && it.role != NodeRole::Api) {
        let hint = "start a worker, or run `bulldog node resume NAME`";
        checks.push(Check::fail("nodes", "none takes runs", hint));
    }
    Ok(checks)
}

fn channels(client: &Client) -> Result<Vec<Check>> {
    let companies = client.companies()?;
    let failing = companies.iter().flat_map(|company| super::notify::failing(client, company.id));
    let hint = "mend the receiver, then run `bulldog notify test NAME`";
    Ok(failing.map(|trouble| Check::fail("notifications", trouble, hint)).collect())
}

/// What the server's own runs have met, which this shell may not.
fn outages(client: &Client) -> Result<Vec<Check>> {
    let mut open: Vec<wire::Outage> = Vec::new();
    for company in client.companies()? {
        open.extend(client.all(&format!("/companies/{}/outages", company.id), &[])?);
    }
    Ok(open.iter().map(view::check::of_outage).collect())
}

fn needs(client: &Client) -> Result<Needs> {
    let mut needs = Needs::default();
    for company in client.companies()? {
        needs.agents.extend(client.roster(company.id)?.0);
        needs.policies.extend(client.projects(company.id)?.iter().map(wire::Project::policy));
    }
    needs.agents.retain(|agent| agent.status != AgentStatus::Paused);
    Ok(needs)
}

fn invariants(audit: &wire::Audit) -> Vec<Check> {
    let report = "this is a bug in Bulldog; please report it with the server's log";
    let breach = |finding: &wire::Finding| {
        let name = format!("invariant {}", finding.invariant);
        Check::fail(&name, format!("{}: {}", finding.name, finding.detail), report)
    };
    let mut checks: Vec<_> = audit.findings.iter().map(breach).collect();
    if checks.is_empty() {
        checks.push(Check::pass("invariants", "all hold"));
    }
    if audit.repaired > 0 {
        let detail = format!("the server has had to repair {} since it started", audit.repaired);
        checks.push(finding(CheckStatus::Warn, "invariants", detail, report));
    }
    checks
}

/// Records that cannot be audited are a finding, and no reason to skip the other checks.
fn unaudited(error: Error) -> Result<Vec<Check>> {
    match error {
        Error::Failed { message, hint } => Ok(vec![Check::fail("invariants", message, hint)]),
        other => Err(other),
    }
}
