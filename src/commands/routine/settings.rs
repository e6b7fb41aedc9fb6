//! The options that describe a routine's issues and policies.

use bulldog_api::wire::RoutineFields;
use bulldog_model::routine::{CatchUp, Overlap, Variable};
use bulldog_model::{id::CompanyId, issue::Priority};
use clap::Args;

use crate::client::Client;
use crate::error::{Error, Result};
use crate::input::{self, Text, one_of};

#[derive(Args)]
pub struct Settings {
    /// The agent that gets its issues; an agent says `me`
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The description of its issues; `-` reads stdin
    #[arg(long, short, allow_hyphen_values = true, value_name = "TEXT")]
    description: Option<Text>,
    /// The project of its issues; `''` is none
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// The parent of its issues; `''` is none
    #[arg(long, value_name = "ISSUE")]
    parent: Option<String>,
    /// How urgent its issues are
    #[arg(long, value_parser = one_of::<Priority>())]
    priority: Option<Priority>,
    /// What a firing does while an earlier issue is open [default: coalesce_if_active]
    #[arg(long, value_name = "POLICY", value_parser = one_of::<Overlap>())]
    overlap: Option<Overlap>,
    /// What becomes of slots that pass while the server is down [default: skip_missed]
    #[arg(long, value_name = "POLICY", value_parser = one_of::<CatchUp>())]
    catch_up: Option<CatchUp>,
    /// A variable, which is required unless it has a default; `''` removes them all
    #[arg(long = "var", value_name = "NAME[=DEFAULT]")]
    variables: Vec<String>,
}

impl Settings {
    pub fn into_fields(
        self,
        client: &Client,
        company: CompanyId,
        declared: &[Variable],
    ) -> Result<RoutineFields> {
        let agent = |name: String| {
            let hint = "name one from `bulldog agent list`";
            let person = || Error::new("a routine's issues go to an agent", hint);
            client.owner(company, &name)?.agent().ok_or_else(person).map(Some)
        };
        let project = |name: String| {
            (!name.is_empty()).then(|| Ok(client.project(company, &name)?.id)).transpose()
        };
        let parent = |key: String| {
            let unreadable = |_| Error::new(format!("{key:?} is no issue"), "give one like ACM-12");
            let find = || Ok(client.issue(&key.parse().map_err(unreadable)?)?.issue.id);
            (!key.is_empty()).then(find).transpose()
        };
        Ok(RoutineFields {
            assignee_agent_id: self.agent.map(agent).transpose()?,
            description: input::read_optional(self.description)?.map(Some),
            project_id: self.project.map(project).transpose()?,
            parent_issue_id: self.parent.map(parent).transpose()?,
            priority: self.priority,
            concurrency_policy: self.overlap,
            catch_up_policy: self.catch_up,
            variables: (!self.variables.is_empty()).then(|| declare(declared, &self.variables)),
            ..RoutineFields::default()
        })
    }
}

/// A variable that is there already keeps its type and its options.
fn declare(declared: &[Variable], typed: &[String]) -> Vec<Variable> {
    let mut variables = declared.to_vec();
    for word in typed {
        let (name, default) = word.split_once('=').map_or((&**word, None), |it| (it.0, Some(it.1)));
        let new = Variable::text(name.trim().to_owned(), default.map(str::to_owned));
        match variables.iter_mut().find(|old| old.name == new.name) {
            Some(old) => old.default_value = new.default_value,
            None if word.is_empty() => variables.clear(),
            None => variables.push(new),
        }
    }
    variables
}
