//! The run's processes: starting its programs in turn, reaping orphans, and leaving none behind.

use std::cell::{Cell, RefCell};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::{io, time::Duration};

use bulldog_adapters::{Child, Program, RunContext};
use bulldog_model::failure::Failure;
use rustix::process::{Pid, Signal, WaitOptions, kill_process_group, wait};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::signal::unix::{self, SignalKind};
use tokio::sync::{Mutex, oneshot};
use tokio::time::{Instant, timeout_at};

use super::{spool::Spool, stop::Stop};
use crate::lineage::{self, Lineage, MARK};
use crate::sandbox::{self, Confinement, Sandbox};
use crate::{mailbox::Mailbox, orders::Orders, os};

/// How long what a program leaves behind has to exit by itself, and then again after SIGTERM.
const LINGER: Duration = Duration::from_millis(500);
const KILL_PAUSE: Duration = Duration::from_millis(50);
const KILL_PAUSE_MAX: Duration = Duration::from_secs(5);

pub struct Keeper<'a> {
    mailbox: &'a Mailbox,
    sandbox: Option<&'a Sandbox>,
    lineage: RefCell<Lineage>,
    deaths: Mutex<unix::Signal>,
    /// The current program's pid, which is also its process group's.
    program: Cell<Option<Pid>>,
    /// The group that was asked to stop. In a sandbox it is not the program's own.
    asked: Cell<Option<Pid>>,
    status: Cell<Option<ExitStatus>>,
    exit: Cell<Option<oneshot::Sender<ExitStatus>>>,
}

/// Where one program starts. Only a keeper makes one, so none gets round the sandbox.
pub struct Berth<'a> {
    context: &'a RunContext,
    confinement: Option<Confinement>,
}

impl<'a> Keeper<'a> {
    pub fn new(mailbox: &'a Mailbox, orders: &'a Orders) -> io::Result<Self> {
        os::adopt_orphans()?;
        let lineage = Lineage::found(orders.context.run)?;
        mailbox.write_lineage(&lineage)?;
        Ok(Self {
            mailbox,
            sandbox: orders.sandbox.as_ref(),
            lineage: RefCell::new(lineage),
            deaths: Mutex::new(unix::signal(SignalKind::child())?),
            program: Cell::default(),
            asked: Cell::default(),
            status: Cell::default(),
            exit: Cell::default(),
        })
    }

    /// Makes ready for the next program, once the last one's processes are gone.
    pub fn berth<'c>(&self, context: &'c RunContext) -> Result<Berth<'c>, Failure> {
        self.program.set(None);
        self.asked.set(None);
        self.status.set(None);
        let confinement = self.sandbox.map(|sandbox| sandbox.around(&context.cwd)).transpose()?;
        Ok(Berth { context, confinement })
    }

    pub fn spawn(&self, berth: &Berth, program: &Program) -> io::Result<(u32, Child)> {
        let Berth { context, confinement } = berth;
        let confined = confinement.as_ref().map(|confinement| confinement.wrap(program));
        let program = confined.as_ref().unwrap_or(program);
        let (stdin, stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let (tell_exit, exit) = oneshot::channel();
        let child = Child {
            stdin: Sender::from_owned_fd(stdin.1.into())?,
            stdout: Receiver::from_owned_fd(stdout.0.into())?,
            stderr: Receiver::from_owned_fd(stderr.0.into())?,
            exit,
        };
        let mut command = Command::new(&program.path);
        command
            .args(&program.args)
            .current_dir(&context.cwd)
            .env_clear()
            .envs(&context.env)
            .envs(&program.env)
            .env(MARK, context.run.to_string())
            .stdin(stdin.0)
            .stdout(stdout.1)
            .stderr(stderr.1)
            .process_group(0);
        let process = os::with_huge_pages(move || command.spawn())?;
        let pid = Pid::from_child(&process);
        self.program.set(Some(pid));
        self.exit.set(Some(tell_exit));
        let mut lineage = self.lineage.borrow_mut();
        if let Err(error) = lineage.add(pid).and_then(|()| self.mailbox.write_lineage(&lineage)) {
            eprintln!("cannot record the program's process: {error}");
        }
        Ok((process.id(), child))
    }

    /// False if the program has exited. Until it is reaped, its pid cannot be another's.
    pub fn signal(&self, signal: Signal) -> bool {
        self.reap();
        let running = self.program.get().filter(|_| self.status.get().is_none());
        let Some(program) = running else { return false };
        let group = if self.sandbox.is_some() { sandbox::group_inside(program) } else { program };
        self.asked.set(Some(group));
        kill_process_group(group, signal).ok();
        true
    }

    /// Returns once the program, or the grace period, has ended, and nothing of the run is left.
    pub async fn tend(&self, stop: &Stop, spool: &Spool) {
        tokio::select! {
            () = self.reap_until(|| self.status.get().is_some()) => self.dismiss_the_rest(stop).await,
            () = stop.overdue() => {}
        }
        self.kill_all(spool).await;
        if let Some((exit, status)) = self.exit.take().zip(self.status.get()) {
            exit.send(status).ok();
        }
    }

    /// Waits as long as it must: a run has not ended while one of its processes lives.
    pub async fn kill_all(&self, spool: &Spool) {
        let mut pause = KILL_PAUSE;
        while !self.is_alone() {
            let left = self.signal_members(Signal::KILL, None);
            let gone = self.is_alone_by(Instant::now() + pause).await;
            if !gone && pause < KILL_PAUSE_MAX && pause * 2 >= KILL_PAUSE_MAX {
                spool.notice(format!("Waiting for processes that cannot be killed: {left:?}"));
            }
            pause = KILL_PAUSE_MAX.min(pause * 2);
        }
    }

    async fn dismiss_the_rest(&self, stop: &Stop) {
        if self.is_alone_by(Instant::now() + LINGER).await {
            return;
        }
        // A group that has had the stop's signal may be cleaning up.
        let spared = stop.deadline().and(self.asked.get());
        self.signal_members(Signal::TERM, spared);
        self.is_alone_by(stop.deadline().unwrap_or(Instant::now() + LINGER)).await;
    }

    /// Returns the pids that it signalled.
    pub fn signal_members(&self, signal: Signal, spared_group: Option<Pid>) -> Vec<i32> {
        let mut members = self.lineage.borrow_mut().members().unwrap_or_default();
        members.retain(|member| Some(member.group) != spared_group.map(Pid::as_raw_pid));
        members.iter().for_each(|member| lineage::signal(member, signal));
        members.iter().map(|member| member.identity.pid).collect()
    }

    async fn is_alone_by(&self, deadline: Instant) -> bool {
        timeout_at(deadline, self.reap_until(|| self.is_alone())).await.is_ok()
    }

    fn is_alone(&self) -> bool {
        let no_strays = || self.lineage.borrow_mut().members().is_ok_and(|left| left.is_empty());
        !self.reap() && (os::ADOPTS_ORPHANS || no_strays())
    }

    async fn reap_until(&self, done: impl Fn() -> bool) {
        let mut deaths = self.deaths.lock().await;
        loop {
            self.reap();
            if done() {
                return;
            }
            deaths.recv().await;
        }
    }

    /// Collects every child that has exited. True if others still run.
    fn reap(&self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) => {
                    if Some(pid) == self.program.get() && self.status.get().is_none() {
                        self.status.set(Some(ExitStatus::from_raw(status.as_raw())));
                    }
                }
                Ok(None) => return true,
                Err(_no_children) => return false,
            }
        }
    }
}
