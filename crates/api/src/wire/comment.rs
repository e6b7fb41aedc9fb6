//! Comments.

use bulldog_control::{self as control, Query};
use bulldog_model::id::{AgentId, CommentId, CompanyId, IssueId, RunId, UserId};
use bulldog_model::{comment, time::Timestamp};

use super::ActorType;

objects! {
    pub struct Comment {
        pub id: CommentId,
        pub company_id: CompanyId,
        pub issue_id: IssueId,
        pub body: String,
        pub author_type: ActorType,
        pub author_name: String,
        pub author_agent_id: Option<AgentId>,
        pub author_user_id: Option<UserId>,
        pub created_by_run_id: Option<RunId>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    /// A comment on an approval, or a turn in a conversation.
    pub struct Message {
        pub body: String,
    }

    #[derive(Default)]
    pub struct NewComment {
        /// A link such as `[@Ada](agent://ID)` wakes that agent.
        pub body: String,
        /// Moves a closed issue to `todo`. Without it, a closed issue stays closed.
        #[serde(default)]
        pub reopen: bool,
        /// Another name for `reopen`.
        #[serde(default)]
        pub resume: bool,
        /// Stops the live run, so that the next one reads the comment at once.
        #[serde(default)]
        pub interrupt: bool,
        /// A repeat on the same issue returns the first comment.
        pub client_request_id: Option<String>,
    }
}

impl Comment {
    pub(crate) fn new(q: &Query<'_>, comment: comment::Comment) -> control::Result<Self> {
        let author = comment.author;
        Ok(Self {
            id: comment.id,
            company_id: comment.company_id,
            issue_id: comment.issue_id,
            body: comment.body,
            author_type: (&author).into(),
            author_name: control::comment::author_name(q, &author)?,
            author_agent_id: author.agent(),
            author_user_id: author.person().cloned(),
            created_by_run_id: author.run(),
            created_at: comment.created_at,
            updated_at: comment.created_at,
        })
    }

    pub(crate) fn all(q: &Query<'_>, all: Vec<comment::Comment>) -> control::Result<Vec<Self>> {
        all.into_iter().map(|comment| Self::new(q, comment)).collect()
    }
}

impl From<NewComment> for control::comment::NewComment {
    fn from(NewComment { body, reopen, resume, interrupt, client_request_id }: NewComment) -> Self {
        Self { body, reopen: reopen || resume, interrupt, client_request_id }
    }
}
