//! Answers as people type them, read against what was asked.

use super::{Answer, Choice, Inquiry, ItemVerdict, Question, Reply, Selection};
use crate::{refusal::Refusal, text};

impl Inquiry {
    /// How many texts an answer in words has: one for each question or item.
    pub fn parts(&self) -> usize {
        match self {
            Self::AskUserQuestions { questions } => questions.len(),
            Self::RequestItemVerdicts { items, .. } => items.len(),
            _ => 0,
        }
    }

    /// One text for each part, in order. A text that names no option is passed on as it is.
    pub fn answer(&self, texts: Vec<String>) -> Result<Answer, Refusal> {
        if self.takes_a_yes() {
            return Err(Refusal::broken("verdict", "this is to be approved or rejected"));
        }
        if texts.len() != self.parts() {
            let (wanted, asked) = (text::count(self.parts() as u32, "answer"), self.gist());
            return Err(Refusal::broken("words", format!("give {wanted}, in order, to: {asked}")));
        }
        let mut answer = Answer::default();
        if let Self::AskUserQuestions { questions } = self {
            answer.answers =
                questions.iter().zip(texts).map(|(it, text)| reply(it, text)).collect();
        } else if let Self::RequestItemVerdicts { items, .. } = self {
            let judged = |(item, verdict): (&Choice, _)| ItemVerdict {
                id: item.id.clone(),
                verdict,
                reason: None,
            };
            answer.verdicts = items.iter().zip(texts).map(judged).collect();
        }
        Ok(answer)
    }

    /// A yes to the options or tasks in `only`, or else to all of them.
    pub fn yes(
        &self,
        only: Option<Vec<String>>,
        reason: Option<String>,
    ) -> Result<Answer, Refusal> {
        let answer = Answer { reason, ..Answer::default() };
        match self {
            Self::SuggestTasks { .. } => Ok(Answer { selected_client_keys: only, ..answer }),
            Self::RequestCheckboxConfirmation { .. } => {
                Ok(Answer { selected_option_ids: only, ..answer })
            }
            Self::RequestConfirmation { .. } if only.is_none() => Ok(answer),
            Self::RequestConfirmation { .. } => Err(Refusal::broken("only", "there is no list")),
            Self::AskUserQuestions { .. } | Self::RequestItemVerdicts { .. } => {
                Err(Refusal::broken("verdict", format!("this needs an answer: {}", self.gist())))
            }
        }
    }
}

fn reply(question: &Question, text: String) -> Reply {
    let named = |typed: &str| {
        let typed = typed.trim();
        let fits = |name: &str| name.to_lowercase() == typed.to_lowercase();
        let options = || question.options.iter();
        let exact = options().find(|it| it.label == typed);
        let by_label = exact.or_else(|| options().find(|it| fits(&it.label)));
        by_label.or_else(|| options().find(|it| fits(&it.id))).map(|it| it.id.clone())
    };
    let several = || text.split(',').map(named).collect::<Option<Vec<_>>>();
    let chosen = match named(&text) {
        Some(one) => Some(vec![one]),
        None if question.selection_mode == Selection::Multi => several(),
        None => None,
    };
    Reply {
        question_id: question.id.clone(),
        other_text: chosen.is_none().then_some(text),
        option_ids: chosen.unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_text_picks_the_options_that_it_names_and_is_otherwise_kept() {
        let options = json!([{"id": "1", "label": "2"}, {"id": "2", "label": "Dark blue"}]);
        for (mode, typed, read) in [
            ("single", " dark BLUE ", "Which? Dark blue"),
            ("single", "2", "Which? 2"),
            ("single", "2, dark blue", "Which? 2, dark blue"),
            ("multi", "2, dark blue", "Which? 2; Dark blue"),
            ("multi", "2, or pink", "Which? 2, or pink"),
        ] {
            let question =
                json!({"id": "q", "prompt": "Which?", "selectionMode": mode, "options": options});
            let asked = json!({"kind": "ask_user_questions", "payload": {"questions": [question]}});
            let inquiry: Inquiry = from_value(asked).unwrap();
            let answer = inquiry.answer(vec![typed.to_owned()]).unwrap();
            assert_eq!(inquiry.read(&answer).unwrap(), [read]);
            assert!(inquiry.answer(Vec::new()).is_err() && inquiry.yes(None, None).is_err());
        }
    }
}
