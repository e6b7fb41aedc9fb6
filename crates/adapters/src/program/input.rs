//! A program's stdin.

use serde::Serialize;
use tokio::{io::AsyncWriteExt, net::unix::pipe, sync::mpsc};

/// What a program is told on its stdin, which is closed after the last of it.
pub(crate) struct Input(pub mpsc::UnboundedReceiver<String>);

impl Input {
    pub fn whole(text: String) -> Self {
        let (sender, input) = mpsc::unbounded_channel();
        sender.send(text).ok();
        Self(input)
    }

    /// A program may well exit without reading its input.
    pub(super) async fn feed(mut self, mut stdin: pipe::Sender) {
        while let Some(text) = self.0.recv().await
            && stdin.write_all(text.as_bytes()).await.is_ok()
        {}
    }
}

/// The other end of an [`Input`], for a program that is sent lines of JSON while it works.
pub(crate) struct Speaker(Option<mpsc::UnboundedSender<String>>);

impl Speaker {
    pub fn new() -> (Self, Input) {
        let (sender, input) = mpsc::unbounded_channel();
        (Self(Some(sender)), Input(input))
    }

    /// False if the program can no longer be told anything.
    pub fn say(&self, message: &impl Serialize) -> bool {
        let pair = self.0.as_ref().zip(serde_json::to_string(message).ok());
        pair.is_some_and(|(sender, line)| sender.send(line + "\n").is_ok())
    }

    pub fn hang_up(&mut self) {
        self.0 = None;
    }
}
