//! A notice as text, in which nobody's words become markup, within a receiver's limit.

use bulldog_model::notice::Message;

/// The most bytes of a company's or a person's name.
const NAME_MAX: usize = 200;
const CUT: &str = "…";

/// How a receiver takes text. Limits are in bytes, which is never less than it counts.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    max: usize,
    escape: fn(char) -> String,
}

/// Slack splits a longer `text` into several messages.
pub const SLACK: Style = Style { max: 4_000, escape: for_slack };
pub const DISCORD: Style = Style { max: 2_000, escape: for_discord };
/// ntfy turns a body of 4,096 bytes or more into an attachment.
pub const PLAIN: Style = Style { max: 4_000, escape: String::from };

/// Mentions and links are written between angle brackets.
fn for_slack(c: char) -> String {
    match c {
        '&' => "&amp;".to_owned(),
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        c => c.into(),
    }
}

fn for_discord(c: char) -> String {
    if r"\*_~`|<>[]#@".contains(c) { format!("\\{c}") } else { c.into() }
}

impl Style {
    /// The sentence, whom it is for, and the link, each on its line. Only the sentence is long.
    pub fn text(self, message: &Message, base_url: &str) -> String {
        let Some(notice) = &message.notice else { return message.event.action.to_string() };
        let [person, company] =
            [&notice.responsible, &message.company].map(|it| self.line(it, NAME_MAX));
        let ending = format!("\nFor {person}, at {company}.\n{base_url}{}", notice.path);
        self.line(&notice.summary, self.max.saturating_sub(ending.len())) + &ending
    }

    /// Escaped, on one line, and cut to `max` bytes between two escapes.
    pub fn line(self, text: &str, max: usize) -> String {
        let flat = |c: char| if c.is_control() || c.is_whitespace() { ' ' } else { c };
        let (mut line, mut cut_at) = (String::new(), 0);
        for piece in text.chars().map(flat).map(self.escape) {
            line += &piece;
            if line.len() > max {
                return format!("{}{CUT}", &line[..cut_at]);
            } else if line.len() + CUT.len() <= max {
                cut_at = line.len();
            }
        }
        line
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn a_line_fits_and_no_cut_frees_markup(text in "[a<>&@*\\\\é🐕\r\n\u{2028}]{0,40}", max in 3..80_usize) {
            let [slack, discord, plain] = [SLACK, DISCORD, PLAIN].map(|it| it.line(&text, max));
            for line in [&slack, &discord, &plain] {
                prop_assert!(line.len() <= max && !line.contains(['\r', '\n', '\u{2028}']), "{:?}", line);
            }
            let without = |line: String, escapes: &[&str]| {
                escapes.iter().fold(line, |line, escape| line.replace(escape, ""))
            };
            prop_assert!(!without(slack, &["&lt;", "&gt;", "&amp;"]).contains(['<', '>', '&']));
            let bare = without(discord, &[r"\\", r"\<", r"\>", r"\@", r"\*"]);
            prop_assert!(!bare.contains(['\\', '<', '>', '@', '*']), "{:?}", bare);
            prop_assert!(text.len() > max || !plain.ends_with(CUT));
        }
    }
}
