//! `@name`, as people type it, turned into the link that wakes an agent.

use bulldog_model::id::AgentId;

/// `agents` are short names with their ids. Code between backticks is left alone.
pub fn link_all(comment: &str, agents: &[(&str, AgentId)]) -> String {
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
    use super::*;

    #[test]
    fn only_a_known_name_that_stands_alone_is_linked() {
        let ada = AgentId(uuid::Uuid::from_u128(1));
        let linked = |comment: &str| link_all(comment, &[("ada", ada)]);
        let once = linked("(@Ada), look\n");
        assert_eq!(once, format!("([@Ada](agent://{ada})), look\n"));
        for plain in ["me@ada", "@ada/lib", "@adam", "`x @ada y`", "```\n@ada\n```", &once] {
            assert_eq!(linked(plain), plain);
        }
    }
}
