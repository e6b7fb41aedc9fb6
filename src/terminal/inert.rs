//! Text that a terminal can only display.

/// Drops escape sequences and control characters, apart from line breaks and tabs.
pub fn inert(text: &str) -> String {
    // Line by line, so that a sequence that never ends cannot hide the rest of the text.
    let lines = text.split('\n').map(|line| {
        // Progress bars redraw their line after a carriage return.
        let drawings = line.trim_end_matches('\r').split('\r');
        drawings.map(printable).collect::<Vec<_>>().join("\n")
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn printable(line: &str) -> String {
    anstream::adapter::strip_str(line).flat_map(str::chars).filter(|c| !is_active(*c)).collect()
}

/// Spells such characters out as JSON does, so that nothing is lost or hidden.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_active(c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

fn is_active(c: char) -> bool {
    let reorders_text = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders_text || (c.is_control() && !matches!(c, '\n' | '\t'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const HOSTILE: &str = r"[\x00-\x1f\x7f-\x9f\x1b\[\];0-9a-zé\u{202e}]{0,40}";

    #[test]
    fn colours_and_commands_go_and_the_words_stay() {
        for (written, shown) in [
            ("\x1b[31mFAILED\x1b[0m\tcafé", "FAILED\tcafé"),
            ("\x1b]0;a new title\x07text", "text"),
            ("\x1b]never ends\nnext line", "\nnext line"),
            ("10%\r20%\r\ndone", "10%\n20%\ndone"),
        ] {
            assert_eq!(inert(written), shown);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn nothing_active_is_left(text in HOSTILE) {
            prop_assert!(!inert(&text).chars().any(is_active));
        }

        #[test]
        fn json_is_inert_and_reads_back_the_same(text in HOSTILE) {
            let written = escaped(&serde_json::to_string(&text).unwrap());
            prop_assert!(!written.chars().any(is_active));
            prop_assert_eq!(serde_json::from_str::<String>(&written).unwrap(), text);
        }
    }
}
