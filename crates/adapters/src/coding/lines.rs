//! Splits a stream of text into lines, in bounded memory.

/// The most bytes of one event. A tool's result with a large image in it fits.
pub const LINE_MAX: usize = 8 << 20;

#[derive(Debug, PartialEq)]
pub enum Line {
    Whole(String),
    TooLong,
}

#[derive(Default)]
pub struct Lines {
    partial: String,
    too_long: bool,
}

impl Lines {
    /// The lines that `text` completes, apart from blank ones.
    pub fn push(&mut self, text: &str) -> Vec<Line> {
        let mut lines = Vec::new();
        for piece in text.split_inclusive('\n') {
            if self.too_long || self.partial.len() + piece.len() > LINE_MAX {
                *self = Self { partial: String::new(), too_long: true };
            } else {
                self.partial.push_str(piece);
            }
            if piece.ends_with('\n') {
                let Self { partial, too_long } = std::mem::take(self);
                match partial.trim_end() {
                    _ if too_long => lines.push(Line::TooLong),
                    "" => {}
                    line => lines.push(Line::Whole(line.to_owned())),
                }
            }
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_endless_line_is_dropped_and_the_next_one_is_read() {
        let (mut lines, megabyte) = (Lines::default(), "x".repeat(1 << 20));
        for _ in 0..20 {
            assert_eq!(lines.push(&megabyte), []);
            assert!(lines.partial.len() <= LINE_MAX);
        }
        assert_eq!(lines.push("x\nnext\n"), [Line::TooLong, Line::Whole("next".to_owned())]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn lines_do_not_depend_on_how_the_text_was_split(
            pieces in prop::collection::vec("[aé \r\n]{0,6}", 0..12),
        ) {
            let mut lines = Lines::default();
            let piecemeal: Vec<_> = pieces.iter().flat_map(|piece| lines.push(piece)).collect();
            prop_assert_eq!(piecemeal, Lines::default().push(&pieces.concat()));
        }
    }
}
