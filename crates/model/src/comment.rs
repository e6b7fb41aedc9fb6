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

/// Turns `@name`, as people type it, into the link that wakes an agent. `agents` are short names
/// with their ids. Code between backticks is left alone.
pub fn link_mentions(comment: &str, agents: &[(&str, AgentId)]) -> String {
    let part = |(place, part): (usize, &str)| match place % 2 {
        0 => part.split_inclusive(char::is_whitespace).map(|word| link(word, agents)).collect(),
        _ => part.to_owned(),
    };
    comment.split('`').enumerate().map(part).collect::<Vec<String>>().join("`")
}

/// Only a whole word is a mention, so that `ada@example.com` and `@types/node` are none.
fn link(word: &str, agents: &[(&str, AgentId)]) -> String {
    let bare = word
        .trim_end()
        .trim_start_matches('(')
        .trim_end_matches([',', '.', ':', ';', '!', '?', ')']);
    let named = |name: &str| agents.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
    match bare.strip_prefix('@').and_then(named) {
        Some((_, id)) => word.replacen(bare, &format!("[{bare}](agent://{id})"), 1),
        None => word.to_owned(),
    }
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

    #[test]
    fn only_a_known_name_that_stands_alone_is_linked() {
        let ada = AgentId(Uuid::from_u128(1));
        let linked = |comment: &str| link_mentions(comment, &[("ada", ada)]);
        let once = linked("(@Ada), look\n");
        assert_eq!(once, format!("([@Ada](agent://{ada})), look\n"));
        for plain in ["me@ada", "@ada/lib", "@adam", "`x @ada y`", "```\n@ada\n```", &once] {
            assert_eq!(linked(plain), plain);
        }
    }
}
