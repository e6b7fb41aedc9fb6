//! Answers, and whether they fit what was asked.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Choice, Inquiry, Question, Selection, join};
use crate::{id::IssueId, id::IssueKey, refusal::Refusal, text};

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

fn label<'a>(field: &'static str, choices: &'a [Choice], id: &str) -> Result<&'a String, Refusal> {
    Ok(&choices.iter().find(|choice| choice.id == id).ok_or_else(|| unknown(field, id))?.label)
}

fn unknown(field: &'static str, id: &str) -> Refusal {
    Refusal::broken(field, format!("{:?} is not among those asked", text::gist(id, 100)))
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
