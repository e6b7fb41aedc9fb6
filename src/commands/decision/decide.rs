//! `bulldog approve`, `reject` and `answer`.

use bulldog_api::wire;
use bulldog_model::decision::{RequestKind, Stance};
use clap::Args;

use super::{Found, Name};
use crate::commands::{Session, issue};
use crate::error::{Error, Result};
use crate::input::Text;
use crate::terminal;

#[derive(Args)]
struct Words {
    /// An id from `bulldog inbox`, or an issue's key; a reviewer's run may leave it out
    #[arg(value_name = "ID|KEY", allow_hyphen_values = true)]
    name: Text,
    /// What to tell the agent; `-` reads it from stdin
    text: Vec<Text>,
}

#[derive(Args)]
pub struct Approve {
    #[command(flatten)]
    words: Words,
    /// Approve only these of its options or suggested tasks
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Option<Vec<String>>,
}

#[derive(Args)]
pub struct Reject {
    #[command(flatten)]
    words: Words,
    /// Let the agent revise its request and make it again
    #[arg(long)]
    revise: bool,
}

#[derive(Args)]
#[command(
    after_help = "Give one text for each question. An option's label picks that option, and \
    several are separated by commas. Any other text is passed on as it is."
)]
pub struct Answer {
    #[command(flatten)]
    words: Words,
}

impl Approve {
    pub fn run(self, session: &Session) -> Result {
        self.words.decide(session, Stance::Approve, self.only)
    }
}

impl Reject {
    pub fn run(self, session: &Session) -> Result {
        self.words.decide(session, if self.revise { Stance::Revise } else { Stance::Reject }, None)
    }
}

impl Answer {
    pub fn run(self, session: &Session) -> Result {
        self.words.decide(session, Stance::Answer, None)
    }
}

impl Words {
    fn decide(mut self, session: &Session, verdict: Stance, only: Option<Vec<String>>) -> Result {
        let client = &session.client;
        let name = match (self.name.as_typed().parse(), issue::own_issue()) {
            (Ok(name), _) => name,
            (Err(_), Ok(own)) => {
                self.text.insert(0, self.name);
                Name::Whole(own)
            }
            (Err(_), Err(_)) => {
                let hint = "put its id or its issue's key first; see `bulldog approval list`";
                return Err(Error::new("no request was named", hint));
            }
        };
        let words = self.text.into_iter().map(Text::read).collect::<Result<_>>()?;
        let Found { company, request } = name.find(client)?;
        let decided: wire::DecisionRequest = client.post(
            &format!("/companies/{company}/decisions/{}", request.id),
            &wire::NewDecision { verdict, words, only },
        )?;
        session.format.confirm(&decided, decided.in_words())?;
        if decided.kind == RequestKind::Review {
            let issue: wire::Issue = client.get(&format!("/issues/{}", decided.id))?;
            let in_run = client.endpoint().is_in_run();
            terminal::remark(if in_run {
                "Now end your turn.".to_owned()
            } else {
                issue.standing()
            });
        }
        Ok(())
    }
}
