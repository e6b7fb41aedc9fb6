//! The tools that ask for a decision, and those that see and make one.

use bulldog_control::decision::{self, Verdict};
use bulldog_control::{Page, approval, interaction};
use bulldog_model::decision::Stance;
use serde_json::json;

use super::tool::{Tool, compact};
use super::{caller::Caller, turn::WOKEN};
use crate::error::{ApiError, Result};
use crate::wire::{DecisionRequest, NewApproval, NewInteraction};

const REQUESTS_SHOWN: u32 = 20;

arguments! {
    /// Ask a person a question. The issue waits, and you are woken with the answer.
    pub struct AskPerson {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// The question, with all that is needed to answer it.
        question: String,
        /// Answers to choose from. The person can still give another.
        options: Option<Vec<String>>,
        /// Whether several options may be chosen.
        several: Option<bool>,
    }

    /// Ask a person for a yes or no before you act, such as before spending or publishing. The issue
    /// waits, and you are woken with the decision.
    pub struct RequestApproval {
        /// The issue's key, such as ACM-12. In a run, leave it out for your own issue.
        issue: Option<String>,
        /// What you want to do, in one line. Further lines say why, and what it costs.
        request: String,
    }

    /// List, in full, the questions, approvals, hires and reviews that wait for a person.
    pub struct ListDecisions {
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
        /// The `nextOffset` of the last page.
        offset: Option<u32>,
    }

    /// Decide a request or a review, which wakes the agent that asked. It cannot be undone. If you
    /// assist a person, give only the decision that they have made.
    pub struct Decide {
        /// A `name` from list_decisions, or an issue's key. In a run, leave it out for the issue that
        /// you are reviewing.
        name: Option<String>,
        /// `answer` is for a question. `revise` sends a request, or reviewed work, back.
        verdict: Stance,
        /// A note or, with `answer`, one text for each question. An option's label picks it.
        words: Option<Vec<String>>,
        /// The ids of the options or suggested tasks to approve. By default, all.
        only: Option<Vec<String>>,
        /// The company's name. Only a person with several needs it.
        company: Option<String>,
    }
}

impl Tool for AskPerson {
    const NAME: &str = "ask_person";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let options = self.options.unwrap_or_default();
        let new = NewInteraction::question(self.question, &options, self.several == Some(true));
        let new = new.into_new(&caller.call.ignored)?;
        let asked = caller.call.start(issue.id, |cx, id| interaction::ask(cx, id, new).map(drop));
        let names = [("payload.prompt", "question"), ("payload.questions.options", "options")];
        asked.await.map_err(|error| error.renamed(&names))?;
        Ok(caller.answer(format!("{} waits for an answer.", issue.identifier), WOKEN))
    }
}

impl Tool for RequestApproval {
    const NAME: &str = "request_approval";

    async fn run(self, caller: &Caller) -> Result<String> {
        let issue = caller.issue(self.issue.as_deref()).await?;
        let new = NewApproval::in_words(&self.request, Some(issue.id));
        if new.payload.is_empty() {
            return Err(ApiError::malformed("request", "must not be blank"));
        }
        let asked = caller.call.start(issue.id, move |cx, _| {
            approval::request(cx, new.kind, new.payload.into(), new.issue_ids).map(drop)
        });
        asked.await?;
        Ok(caller.answer(format!("{} waits for a person's approval.", issue.identifier), WOKEN))
    }
}

impl Tool for ListDecisions {
    const NAME: &str = "list_decisions";
    const READS_ONLY: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let page = Page { limit: REQUESTS_SHOWN, offset: self.offset.unwrap_or(0) };
        let found = caller.call.read(company, move |q, _| decision::open(q, page)).await?;
        if found.items.is_empty() {
            return Ok("Nothing waits for a decision.".to_owned());
        }
        let requests: Vec<_> = found.items.into_iter().map(DecisionRequest::from).collect();
        Ok(compact(json!({"requests": requests, "nextOffset": found.next_offset})))
    }
}

impl Tool for Decide {
    const NAME: &str = "decide";
    const OVERWRITES: bool = true;

    async fn run(self, caller: &Caller) -> Result<String> {
        let company = caller.company(self.company.as_deref()).await?;
        let name = match self.name {
            Some(name) => name,
            None => {
                let own = caller.issue(None).await;
                own.map_err(|error| error.renamed(&[("issue", "name")]))?.id.to_string()
            }
        };
        let verdict = Verdict {
            stance: self.verdict,
            words: self.words.unwrap_or_default(),
            only: self.only,
        };
        let decided = caller.call.start(company, move |cx, _| {
            let subject = decision::find(cx, &name)?;
            decision::make(cx, subject, verdict).map(DecisionRequest::from)
        });
        Ok(decided.await?.in_words())
    }
}
