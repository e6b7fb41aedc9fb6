//! What an interaction asks.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use super::{InteractionKind, join};
use crate::{id::AgentId, issue::Priority, refusal::Refusal, text, words};

/// The most questions, options or tasks in one list.
const ITEMS_MAX: usize = 200;

/// What is asked. It is read from `kind` and `payload`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    tag = "kind",
    content = "payload",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
pub enum Inquiry {
    AskUserQuestions {
        questions: Vec<Question>,
    },
    RequestConfirmation {
        prompt: String,
        details_markdown: Option<String>,
        target: Option<Value>,
    },
    SuggestTasks {
        tasks: Vec<SuggestedTask>,
    },
    RequestCheckboxConfirmation {
        prompt: String,
        details_markdown: Option<String>,
        options: Vec<Choice>,
    },
    RequestItemVerdicts {
        prompt: String,
        details_markdown: Option<String>,
        items: Vec<Choice>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Question {
    pub id: String,
    pub prompt: String,
    #[serde(default)]
    pub selection_mode: Selection,
    /// With none, it is answered in words.
    #[serde(default)]
    pub options: Vec<Choice>,
    /// Unset is true.
    pub required: Option<bool>,
}

words! {
    #[derive(Default)]
    pub enum Selection { #[default] Single, Multi }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Choice {
    pub id: String,
    pub label: String,
    pub description: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct SuggestedTask {
    pub client_key: String,
    pub title: String,
    pub description: Option<String>,
    pub priority: Option<Priority>,
    pub assignee_agent_id: Option<AgentId>,
}

impl Inquiry {
    pub fn kind(&self) -> InteractionKind {
        match self {
            Self::AskUserQuestions { .. } => InteractionKind::AskUserQuestions,
            Self::RequestConfirmation { .. } => InteractionKind::RequestConfirmation,
            Self::SuggestTasks { .. } => InteractionKind::SuggestTasks,
            Self::RequestCheckboxConfirmation { .. } => {
                InteractionKind::RequestCheckboxConfirmation
            }
            Self::RequestItemVerdicts { .. } => InteractionKind::RequestItemVerdicts,
        }
    }

    /// Whether yes is all the answer that it needs.
    pub fn takes_a_yes(&self) -> bool {
        !matches!(self, Self::AskUserQuestions { .. } | Self::RequestItemVerdicts { .. })
    }

    /// What is asked, on one line.
    pub fn gist(&self) -> String {
        let whole = match self {
            Self::AskUserQuestions { questions } => {
                questions.iter().map(Question::in_words).collect::<Vec<_>>().join(" ")
            }
            Self::SuggestTasks { tasks } => {
                format!("File these? {}", join(tasks.iter().map(|it| &it.title), "; "))
            }
            Self::RequestConfirmation { prompt, .. }
            | Self::RequestCheckboxConfirmation { prompt, .. }
            | Self::RequestItemVerdicts { prompt, .. } => prompt.clone(),
        };
        text::gist(&whole, 300)
    }

    /// All that is asked. Entries that can be approved one by one are given with their ids.
    pub fn details(&self) -> Vec<String> {
        let entry = |name: String, more: &Option<String>| match more {
            Some(more) => format!("- {name}: {more}"),
            None => format!("- {name}"),
        };
        let choice = |it: &Choice| entry(format!("[{}] {}", it.id, it.label), &it.description);
        match self {
            Self::AskUserQuestions { questions } => {
                let lines = |question: &Question| {
                    let options = question.options.iter();
                    let options = options.map(|it| entry(it.label.clone(), &it.description));
                    [question.prompt.clone()].into_iter().chain(options).collect::<Vec<_>>()
                };
                questions.iter().flat_map(lines).collect()
            }
            Self::SuggestTasks { tasks } => tasks
                .iter()
                .map(|it| entry(format!("[{}] {}", it.client_key, it.title), &it.description))
                .collect(),
            Self::RequestConfirmation { prompt, details_markdown, .. } => {
                [prompt].into_iter().chain(details_markdown).cloned().collect()
            }
            Self::RequestCheckboxConfirmation { prompt, details_markdown, options: list }
            | Self::RequestItemVerdicts { prompt, details_markdown, items: list } => {
                let head = [prompt].into_iter().chain(details_markdown).cloned();
                head.chain(list.iter().map(choice)).collect()
            }
        }
    }

    /// Refuses what nobody could answer.
    pub fn check(&self) -> Result<(), Refusal> {
        let choices = |field, list: &[Choice]| distinct(field, list.iter().map(|it| &it.id));
        text::prose("payload.prompt", self.gist())?;
        match self {
            Self::AskUserQuestions { questions } => {
                for question in questions {
                    text::prose("payload.prompt", question.prompt.clone())?;
                }
                let offered = questions.iter().filter(|it| !it.options.is_empty());
                offered
                    .into_iter()
                    .try_for_each(|it| choices("payload.questions.options", &it.options))?;
                distinct("payload.questions", questions.iter().map(|it| &it.id))
            }
            Self::SuggestTasks { tasks } => {
                tasks.iter().try_for_each(|it| {
                    text::line("payload.tasks.title", it.title.clone()).map(drop)
                })?;
                distinct("payload.tasks", tasks.iter().map(|it| &it.client_key))
            }
            Self::RequestConfirmation { .. } => Ok(()),
            Self::RequestCheckboxConfirmation { options, .. } => {
                choices("payload.options", options)
            }
            Self::RequestItemVerdicts { items, .. } => choices("payload.items", items),
        }
    }
}

impl Question {
    fn in_words(&self) -> String {
        match join(self.options.iter().map(|it| &it.label), " / ") {
            none if none.is_empty() => self.prompt.clone(),
            options => format!("{} ({options})", self.prompt),
        }
    }
}

fn distinct<'a>(
    field: &'static str,
    ids: impl ExactSizeIterator<Item = &'a String>,
) -> Result<(), Refusal> {
    let count = ids.len();
    if (1..=ITEMS_MAX).contains(&count) && ids.collect::<BTreeSet<_>>().len() == count {
        return Ok(());
    }
    Err(Refusal::invalid(
        field,
        format!("must have 1 to {ITEMS_MAX} entries, each with its own id"),
    ))
}
