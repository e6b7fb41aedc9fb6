//! The supervisor, as its adapter sees it.

use std::{io, time::Duration};

use async_trait::async_trait;
use bulldog_adapters::{Child, Host, Program};
use bulldog_model::spool::{Report, Stream, TranscriptEntry};
use rustix::process::Signal;

use super::{keeper::Keeper, spool::Spool, stop::Stop};

pub struct Supervisor<'a> {
    pub keeper: Keeper<'a>,
    pub spool: Spool,
    pub stop: Stop,
}

#[async_trait(?Send)]
impl Host for Supervisor<'_> {
    fn output(&self, stream: Stream, bytes: &[u8]) -> String {
        self.spool.output(stream, bytes, false)
    }

    fn close(&self, stream: Stream) -> String {
        self.spool.output(stream, &[], true)
    }

    fn transcribe(&self, entry: TranscriptEntry) {
        self.spool.transcribe(entry);
    }

    fn report(&self, report: Report) {
        self.spool.report(&report);
    }

    fn spawn(&self, program: &Program) -> io::Result<Child> {
        let (pid, child) = self.keeper.spawn(program)?;
        self.spool.invoked(pid, program);
        Ok(child)
    }

    fn signal(&self, signal: Signal) -> bool {
        self.keeper.signal(signal)
    }

    async fn stopping(&self) {
        self.stop.begun().await;
    }

    fn stop(&self) {
        self.stop.begin(None);
    }

    fn grace(&self) -> Duration {
        self.stop.grace
    }
}
