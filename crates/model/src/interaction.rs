//! Interactions: questions, confirmations and suggestions that wait on an issue for an answer.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::id::{AgentId, CompanyId, InteractionId, IssueId, IssueKey};
use crate::{actor::Actor, issue::Priority, refusal::Refusal, text, time::Timestamp, words};

/// The most questions, options or tasks in one list.
pub const ITEMS_MAX: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Interaction {
    pub id: InteractionId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    pub status: InteractionStatus,
    pub title: Option<String>,
    pub inquiry: Inquiry,
    pub continuation: Continuation,
    pub resolvers: Resolvers,
    pub answer: Option<Answer>,
    pub created_by: Actor,
    pub resolved_by: Option<Actor>,
    pub created_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
}

impl Interaction {
    pub fn is_agreed(&self) -> bool {
        matches!(self.status, InteractionStatus::Accepted | InteractionStatus::Answered)
    }

    /// The answer in words, and the reason that was given. One that does not fit is refused.
    pub fn outcome(&self) -> Result<Vec<String>, Refusal> {
        let Some(answer) = &self.answer else { return Ok(Vec::new()) };
        let mut lines = if self.is_agreed() { self.inquiry.read(answer)? } else { Vec::new() };
        lines.extend(text::optional_prose("reason", answer.reason.clone())?);
        Ok(lines)
    }
}

words! {
    pub enum InteractionKind {
        AskUserQuestions,
        RequestConfirmation,
        SuggestTasks,
        RequestCheckboxConfirmation,
        RequestItemVerdicts,
    }
}

words! {
    pub enum InteractionStatus { Pending, Answered, Accepted, Rejected, Cancelled, Expired }
}

words! {
    /// Whether the answer wakes the issue's assignee. It always wakes the agent that asked.
    pub enum Continuation { None, WakeAssignee, WakeAssigneeOnAccept }
}

words! {
    /// Who may answer. The agent that asked never may.
    #[derive(Default)]
    pub enum Resolvers { #[default] Anyone, NotCreator, HumanOnly }
}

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

/// An answer. Which fields it has depends on the inquiry.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    pub answers: Vec<Reply>,
    /// Unset means all of them.
    pub selected_client_keys: Option<Vec<String>>,
    /// Unset means all of them.
    pub selected_option_ids: Option<Vec<String>>,
    pub verdicts: Vec<ItemVerdict>,
    pub reason: Option<String>,
    /// Bulldog fills this in.
    pub created_tasks: Vec<CreatedTask>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reply {
    pub question_id: String,
    #[serde(default)]
    pub option_ids: Vec<String>,
    pub other_text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemVerdict {
    pub id: String,
    pub verdict: String,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct CreatedTask {
    pub client_key: String,
    pub issue_id: IssueId,
    pub identifier: IssueKey,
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

    /// The answer in words, one line for each part. One that does not fit is refused.
    pub fn read(&self, answer: &Answer) -> Result<Vec<String>, Refusal> {
        match self {
            Self::AskUserQuestions { questions } => {
                let asked = |reply: &&Reply| questions.iter().any(|it| it.id == reply.question_id);
                if let Some(stray) = answer.answers.iter().find(|reply| !asked(reply)) {
                    return Err(unknown("answers.question_id", &stray.question_id));
                }
                questions.iter().map(|question| question.read(&answer.answers)).collect()
            }
            Self::RequestConfirmation { .. } => Ok(Vec::new()),
            Self::SuggestTasks { tasks } => {
                let mut keys = answer.selected_client_keys.iter().flatten();
                if let Some(stray) = keys.find(|key| tasks.iter().all(|it| it.client_key != **key))
                {
                    return Err(unknown("selected_client_keys", stray));
                }
                let filed = answer.created_tasks.iter();
                Ok(filed
                    .map(|it| format!("{} was filed as {}", it.client_key, it.identifier))
                    .collect())
            }
            Self::RequestCheckboxConfirmation { options, .. } => {
                let all = || options.iter().map(|it| it.id.clone()).collect();
                let chosen = answer.selected_option_ids.clone().unwrap_or_else(all);
                chosen
                    .iter()
                    .map(|id| Ok(format!("Chosen: {}", label("selected_option_ids", options, id)?)))
                    .collect()
            }
            Self::RequestItemVerdicts { items, .. } => {
                let judged = |item: &Choice| {
                    let missing = || Refusal::broken("verdicts", format!("{:?} has none", item.id));
                    let given =
                        answer.verdicts.iter().find(|it| it.id == item.id).ok_or_else(missing)?;
                    let parts = [&item.label, &given.verdict].into_iter().chain(&given.reason);
                    Ok(join(parts, ": "))
                };
                answer
                    .verdicts
                    .iter()
                    .try_for_each(|it| label("verdicts.id", items, &it.id).map(drop))?;
                items.iter().map(judged).collect()
            }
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

    fn read(&self, replies: &[Reply]) -> Result<String, Refusal> {
        const FIELD: &str = "answers.option_ids";
        let own = || replies.iter().filter(|reply| reply.question_id == self.id);
        let chosen =
            own().flat_map(|reply| &reply.option_ids).map(|id| label(FIELD, &self.options, id));
        let mut said = chosen.collect::<Result<Vec<_>, _>>()?;
        if said.len() > 1 && self.selection_mode == Selection::Single {
            return Err(Refusal::broken(FIELD, format!("{:?} takes one option", self.id)));
        }
        said.extend(own().flat_map(|reply| &reply.other_text).filter(|it| !it.trim().is_empty()));
        match said.is_empty() {
            true if self.required == Some(false) => Ok(format!("{} (not answered)", self.prompt)),
            true => Err(Refusal::broken("answers", format!("{:?} has no answer", self.id))),
            false => Ok(format!("{} {}", self.prompt, join(said.into_iter(), "; "))),
        }
    }
}

fn join<'a>(parts: impl Iterator<Item = &'a String>, separator: &str) -> String {
    parts.map(String::as_str).collect::<Vec<_>>().join(separator)
}

fn label<'a>(field: &'static str, choices: &'a [Choice], id: &str) -> Result<&'a String, Refusal> {
    Ok(&choices.iter().find(|choice| choice.id == id).ok_or_else(|| unknown(field, id))?.label)
}

fn unknown(field: &'static str, id: &str) -> Refusal {
    Refusal::broken(field, format!("{:?} is not among those asked", text::gist(id, 100)))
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

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_an_answer_that_fits_its_question_is_read() {
        let options = json!([{"id": "r", "label": "Red"}, {"id": "b", "label": "Blue"}]);
        let questions = json!([{"id": "c", "prompt": "Colour?", "options": options}]);
        let asked = json!({"kind": "ask_user_questions", "payload": {"questions": questions}});
        let inquiry: Inquiry = from_value(asked).unwrap();
        let read = |reply| inquiry.read(&from_value(json!({"answers": [reply]})).unwrap());
        let both = json!({"questionId": "c", "optionIds": ["b"], "otherText": "dark"});
        assert_eq!(read(both).unwrap(), ["Colour? Blue; dark"]);
        for (reply, field) in [
            (json!({"questionId": "c", "optionIds": ["p"]}), "answers.option_ids"),
            (json!({"questionId": "c", "optionIds": ["r", "b"]}), "answers.option_ids"),
            (json!({"questionId": "c", "otherText": " "}), "answers"),
            (json!({"questionId": "d", "optionIds": ["r"]}), "answers.question_id"),
        ] {
            assert_eq!(read(reply).unwrap_err().field(), Some(field));
        }
    }
}
