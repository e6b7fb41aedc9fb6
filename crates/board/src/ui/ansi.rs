//! A terminal's output as text, with its colours and without its other controls.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};
use maud::{Markup, html};

/// The classes for black, red, green, yellow, blue, magenta, cyan and white.
const COLOURS: [&str; 8] = ["muted", "danger", "ok", "warn", "accent", "review", "accent", ""];

#[derive(Clone, Copy, Default, PartialEq)]
struct Pen {
    colour: &'static str,
    bold: bool,
}

#[derive(Default)]
struct Paper {
    pen: Pen,
    strokes: Vec<(Pen, String)>,
    /// A carriage return has come, so more text on this line replaces it.
    returned: bool,
}

impl Paper {
    fn of(output: &str) -> Self {
        let (mut parser, mut paper) = (Parser::<DefaultCharAccumulator>::new(), Self::default());
        output.bytes().for_each(|byte| parser.advance(&mut paper, byte));
        paper
    }

    fn write(&mut self, letter: char) {
        if std::mem::take(&mut self.returned) && letter != '\n' {
            while let Some((pen, mut text)) = self.strokes.pop() {
                if let Some(line_end) = text.rfind('\n') {
                    text.truncate(line_end + 1);
                    self.strokes.push((pen, text));
                    break;
                }
            }
        }
        match self.strokes.last_mut() {
            Some((pen, text)) if *pen == self.pen => text.push(letter),
            _ => self.strokes.push((self.pen, letter.into())),
        }
    }
}

impl Perform for Paper {
    fn print(&mut self, letter: char) {
        self.write(letter);
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' | b'\t' => self.write(byte.into()),
            b'\r' => self.returned = true,
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, marks: &[u8], ignore: bool, action: u8) {
        let mut codes = params.iter().filter(|_| action == b'm' && marks.is_empty() && !ignore);
        while let Some(code) = codes.next() {
            match code {
                [0] => self.pen = Pen::default(),
                [weight @ (1 | 22)] => self.pen.bold = *weight == 1,
                [colour @ (30..=37 | 90..=97)] => {
                    self.pen.colour = COLOURS[usize::from(colour % 10)]
                }
                [39] => self.pen.colour = "",
                // A colour of the writer's own choosing may be unreadable here, so it is skipped.
                [38 | 48 | 58] => drop(match codes.next() {
                    Some([2]) => codes.nth(2),
                    _ => codes.next(),
                }),
                _ => {}
            }
        }
    }
}

fn is_plain(output: &str) -> bool {
    output.bytes().all(|byte| !byte.is_ascii_control() || byte == b'\n' || byte == b'\t')
}

pub fn coloured(output: &str) -> Markup {
    if is_plain(output) {
        return html! { (output) };
    }
    html! {
        @for (pen, text) in Paper::of(output).strokes {
            @if pen == Pen::default() { (text) } @else { span.(pen.colour).bold[pen.bold] { (text) } }
        }
    }
}

pub fn uncoloured(output: &str) -> String {
    Paper::of(output).strokes.into_iter().map(|(_, text)| text).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn colours_become_classes_and_a_progress_bar_keeps_its_last_state() {
        let shown = coloured("\x1b[1;31m<b>\x1b[0m ok").into_string();
        assert_eq!(shown, "<span class=\"danger bold\">&lt;b&gt;</span> ok");
        assert_eq!(coloured("\x1b[38;2;31;1;32ma\x1b[38;5;31mb").into_string(), "ab");
        assert_eq!(uncoloured("a\r\n10%\r\x1b[32m99%\r100%\r\n\x1b]0;title\x07é"), "a\n100%\né");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_output_makes_an_element_of_its_own(output in "(\x1b|\\[|[0-9;]|m|<i>|\r|\n|é|\x07)*") {
            let markup = coloured(&output).into_string();
            prop_assert!(!markup.contains("<i") && !markup.contains('\x1b'), "{markup}");
        }
    }
}
