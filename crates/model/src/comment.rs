//! Comments, and the mentions in them.

use crate::id::{AgentId, CommentId, CompanyId, IssueId};
use crate::{actor::Actor, time::Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub id: CommentId,
    pub company_id: CompanyId,
    pub issue_id: IssueId,
    /// The number of the event that added it, which orders comments where the clock cannot.
    pub seq: u64,
    pub author: Actor,
    pub body: String,
    pub created_at: Timestamp,
}

/// The most agents that one comment can wake.
pub const MENTIONS_MAX: usize = 50;

/// The agents linked as `[@Name](agent://ID)`, each once, in the order written.
pub fn mentions(body: &str) -> Vec<AgentId> {
    let mut found = Vec::new();
    for rest in body.split("](agent://").skip(1) {
        let id = rest.get(..uuid::fmt::Hyphenated::LENGTH).and_then(|id| id.parse().ok());
        found.extend(id.filter(|id| !found.contains(id)));
        if found.len() > MENTIONS_MAX {
            break;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use uuid::Uuid;

    use super::*;

    #[test]
    fn only_links_are_mentions() {
        let (ada, bo) = (AgentId(Uuid::from_u128(1)), AgentId(Uuid::from_u128(2)));
        let body = format!(
            "@Cy, agent://{bo}, [@Ada](agent://{ada}?i=dog), [again](agent://{ada}), [é](agent://é)"
        );
        assert_eq!(mentions(&body), [ada]);
    }
}
