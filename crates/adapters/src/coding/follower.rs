//! Carries a program's events to their reader, and what that makes of them to the host.

use bulldog_model::failure::Failure;
use bulldog_model::spool::{Stream, TranscriptEntry};
use rustix::process::Signal;
use tokio::time::Instant;

use super::Reader;
use super::lines::{Line, Lines};
use super::turn::{State, Turn};
use crate::program::{self, Finish, Input, Listener};
use crate::{Conclusion, Host, Program, news, transcript};

pub(crate) struct Follower<'a> {
    host: &'a dyn Host,
    reader: &'a mut dyn Reader,
    lines: Lines,
    turn: Turn,
    overdue_at: Option<Instant>,
}

impl<'a> Follower<'a> {
    pub fn new(host: &'a dyn Host, reader: &'a mut dyn Reader, turn: Turn) -> Self {
        Self { host, reader, lines: Lines::default(), turn, overdue_at: None }
    }

    /// For a program whose stdout is its events.
    pub async fn run(
        mut self,
        program: &Program,
        input: Input,
        polite_stop: Signal,
    ) -> Result<Conclusion, Failure> {
        let finish = program::run(self.host, program, input, polite_stop, &mut self).await?;
        Ok(self.conclude(finish))
    }

    pub fn conclude(mut self, finish: Finish) -> Conclusion {
        // The last line may lack its newline.
        self.hear(Stream::Stdout, "\n");
        self.reader.end(&finish, &mut self.turn);
        self.publish();
        let Turn { final_message, permission_denials, .. } = &mut self.turn;
        final_message.iter_mut().for_each(|it| *it = self.host.mask(it));
        permission_denials.iter_mut().for_each(|it| *it = news::label(it, self.host));
        self.turn.conclude(finish)
    }

    fn interpret(&mut self, line: Line) {
        match line {
            Line::Whole(line) => {
                if self.reader.read(&line, &mut self.turn).is_err() {
                    let text = transcript::excerpt(&line) + "\n";
                    self.turn.show(TranscriptEntry::Output { stream: Stream::Stdout, text });
                }
            }
            Line::TooLong => self.reader.too_long(&mut self.turn),
        }
    }

    fn publish(&mut self) {
        self.turn.take_news().into_iter().for_each(|news| news.tell(self.host));
    }
}

impl Listener for Follower<'_> {
    fn hear(&mut self, stream: Stream, text: &str) {
        if stream == Stream::Stderr {
            return self.host.transcribe(TranscriptEntry::Output { stream, text: text.to_owned() });
        }
        for line in self.lines.push(text) {
            self.interpret(line);
            self.publish();
            self.overdue_at = match self.turn.state {
                State::Working => None,
                State::Ended(_) => self.overdue_at.or(Some(Instant::now() + self.host.grace())),
                State::Hopeless(_) => Some(Instant::now()),
            };
        }
        self.reader.catch_up(&|text| self.host.mask(text), &mut self.turn);
        self.publish();
    }

    fn ask_to_stop(&mut self) -> bool {
        self.reader.ask_to_stop()
    }

    fn overdue_at(&self) -> Option<Instant> {
        self.overdue_at
    }
}
