//! The records that a form can choose from, each as a value and its words.

use bulldog_control::agent::{self, Listed};
use bulldog_control::{self as control, Lookup, Page, Query, goal, people, project};
use bulldog_model::id::{AgentId, UserId};
use bulldog_model::issue::{Issue, Party};
use strum::VariantArray;

use super::{capital, spoken};

pub type Choices = Vec<(String, String)>;

/// The value for nobody or nothing. No record's name in an address can be this.
pub const NONE: &str = "-";
const PERSON: &str = "person:";

/// Every value of an enum.
pub fn variants<T: VariantArray + ToString>() -> Choices {
    T::VARIANTS.iter().map(|it| (it.to_string(), spoken(it.to_string()))).collect()
}

pub fn with_first(value: &str, words: &str, rest: Choices) -> Choices {
    [(value.to_owned(), words.to_owned())].into_iter().chain(rest).collect()
}

/// The value that stands for a record, or for none.
pub fn value_of(id: Option<impl ToString>) -> String {
    id.map_or_else(|| NONE.to_owned(), |id| id.to_string())
}

pub fn agents(q: &Query<'_>) -> control::Result<Choices> {
    Ok(agent::roster(q)?.into_iter().map(|it| (it.id.to_string(), it.name)).collect())
}

pub fn projects(q: &Query<'_>) -> control::Result<Choices> {
    let all = project::list(q, Page::ALL)?.items.into_iter();
    Ok(all.map(|it| (it.project.id.to_string(), it.project.name)).collect())
}

pub fn goals(q: &Query<'_>) -> control::Result<Choices> {
    let all = goal::list(q, Page::ALL)?.items.into_iter();
    Ok(all.map(|it| (it.id.to_string(), it.title)).collect())
}

/// Everyone who can be given an issue.
pub struct Roster {
    agents: Vec<Listed>,
    people: Vec<people::Member>,
}

impl Roster {
    pub fn of(q: &Query<'_>) -> control::Result<Self> {
        Ok(Self { agents: agent::roster(q)?, people: people::list(q, Page::ALL)?.items })
    }

    pub fn choices(&self) -> Choices {
        let agents = self.agents.iter().map(|it| (it.url_key.clone(), it.name.clone()));
        let people = self.people.iter().map(|it| (format!("{PERSON}{}", it.id), capital(&it.name)));
        with_first(NONE, "Nobody", agents.chain(people).collect())
    }

    /// The issue's assignee, as one of [`Self::choices`].
    pub fn assignee(&self, q: &Query<'_>, issue: &Issue) -> control::Result<(String, String)> {
        Ok(match issue.assignee() {
            None => (NONE.to_owned(), "Nobody".to_owned()),
            Some(Party::Person(id)) => (format!("{PERSON}{id}"), capital(&q.person_name(&id)?)),
            Some(Party::Agent(id)) => match self.agents.iter().find(|it| it.id == id) {
                Some(agent) => (agent.url_key.clone(), agent.name.clone()),
                None => (id.to_string(), agent::name(q, id)?),
            },
        })
    }

    /// Reads one of [`Self::choices`], an agent's name, or `me`.
    pub fn party(q: &Query<'_>, value: &str) -> control::Result<Option<Party>> {
        Ok(match (value, value.strip_prefix(PERSON)) {
            ("" | NONE, _) => None,
            ("me", _) if AgentId::look_up(q, value).is_err() => {
                q.actor().person().cloned().map(Party::Person)
            }
            (_, Some(id)) => Some(Party::Person(UserId(id.to_owned()))),
            (name, None) => Some(Party::Agent(AgentId::look_up(q, name)?)),
        })
    }
}
