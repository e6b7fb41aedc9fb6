//! The socket between the server and a supervisor. Orders go down it, with the files that tie the
//! supervisor to the run. One byte comes back when it is free for another.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg};
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use tokio::io::{AsyncBufReadExt, BufReader, Interest};

const NOWHERE: &str = "/dev/null";
const TIES_BYTES: usize = rustix::cmsg_space!(ScmRights(2));

pub struct Line(UnixStream);

/// A run's bell and its lock. They stay open on their way, so the run is never without a holder.
pub struct Ties {
    pub bell: OwnedFd,
    pub lock: OwnedFd,
}

impl Line {
    /// The server's end, and the supervisor's stdin.
    pub fn pair() -> io::Result<(Self, OwnedFd)> {
        UnixStream::pair().map(|(own, other)| (Self(own), other.into()))
    }

    /// Moves it off stdin, where a child would inherit it.
    pub fn from_stdin() -> io::Result<Self> {
        let socket = io::stdin().as_fd().try_clone_to_owned()?;
        dup2_stdin(File::open(NOWHERE)?)?;
        Ok(Self(socket.into()))
    }

    /// The orders are one line. After an error the supervisor lacks its end, and so starts nothing.
    pub fn send(&self, orders: &[u8], ties: &Ties) -> io::Result<()> {
        let files = [ties.bell.as_fd(), ties.lock.as_fd()];
        let mut space = [MaybeUninit::uninit(); TIES_BYTES];
        let mut beside = SendAncillaryBuffer::new(&mut space);
        beside.push(SendAncillaryMessage::ScmRights(&files));
        let sent = sendmsg(&self.0, &[IoSlice::new(orders)], &mut beside, SendFlags::empty())?;
        (&self.0).write_all(&orders[sent..])
    }

    /// `None` if the server hung up before it had given the orders whole.
    pub async fn receive(&self) -> io::Result<Option<(Vec<u8>, Ties)>> {
        self.0.set_nonblocking(true)?;
        let socket = tokio::net::UnixStream::from_std(self.0.try_clone()?)?;
        let (mut first, mut space) = ([0], [MaybeUninit::uninit(); TIES_BYTES]);
        let mut beside = RecvAncillaryBuffer::new(&mut space);
        let mut into = [IoSliceMut::new(&mut first)];
        let read = || Ok(recvmsg(&socket, &mut into, &mut beside, RecvFlags::empty())?);
        socket.async_io(Interest::READABLE, read).await?;
        let Some(RecvAncillaryMessage::ScmRights(mut files)) = beside.drain().next() else {
            return Ok(None);
        };
        let (Some(bell), Some(lock)) = (files.next(), files.next()) else { return Ok(None) };
        let mut text = first.to_vec();
        BufReader::new(socket).read_until(b'\n', &mut text).await?;
        Ok(text.ends_with(b"\n").then_some((text, Ties { bell, lock })))
    }

    /// False if the server has gone.
    pub fn say_free(&self) -> bool {
        (&self.0).write_all(b".").is_ok()
    }

    /// It blocks until the supervisor says so, or has died.
    pub fn hears_free(&self) -> bool {
        (&self.0).read_exact(&mut [0]).is_ok()
    }
}

impl Ties {
    /// Makes them this process's stdout and stderr.
    pub fn take_up(self) -> io::Result<()> {
        Ok(dup2_stderr(self.lock).and_then(|()| dup2_stdout(self.bell))?)
    }

    pub fn let_go() -> io::Result<()> {
        let nowhere = File::options().write(true).open(NOWHERE)?;
        Ok(dup2_stderr(&nowhere).and_then(|()| dup2_stdout(&nowhere))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mailbox::tests::mailbox;

    #[tokio::test]
    async fn a_run_stays_locked_while_its_orders_travel_and_cut_orders_are_none() {
        let (mailbox, _folder) = mailbox();
        let (lock, (mut chime, bell)) = (mailbox.try_lock().unwrap(), mailbox.bell().unwrap());
        let ties = Ties { bell: bell.into(), lock: lock.unwrap().into() };
        let (server, other_end) = Line::pair().unwrap();

        server.send(b"{\"version\":", &ties).unwrap();
        drop((server, ties));

        assert!(mailbox.is_supervised().unwrap());
        assert!(Line(other_end.into()).receive().await.unwrap().is_none());
        assert!(!chime.rung().await);
    }
}
