//! Work on the project's repository. It blocks, so it has a thread, which asks the supervisor to
//! spool its reports and to run the project's commands.
//!
//! The thread waits while a command runs. So the keeper, which reaps every child, never takes git's.

use std::path::{Path, PathBuf};

use bulldog_adapters::RunContext;
use bulldog_git::{Error, Foreman, Git, Halt, Handover, Setback, Site};
use bulldog_model::delivery::{Landing, Obstruction};
use bulldog_model::spool::{Ending, Report};
use tokio::sync::{mpsc, oneshot};

use super::Supervisor;
use crate::{lineage::MARK, orders::Project};

enum Request {
    Report(Report),
    Notice(String),
    Run {
        command: String,
        cwd: PathBuf,
        answer: oneshot::Sender<bulldog_git::Result<Option<Setback>>>,
    },
}

struct Relay {
    requests: mpsc::UnboundedSender<Request>,
    confines: bool,
}

impl Foreman for Relay {
    fn report(&self, report: Report) {
        self.requests.send(Request::Report(report)).ok();
    }

    fn notice(&self, text: String) {
        self.requests.send(Request::Notice(text)).ok();
    }

    fn run(&self, command: &str, cwd: &Path) -> bulldog_git::Result<Option<Setback>> {
        let (answer, answered) = oneshot::channel();
        let (command, cwd) = (command.to_owned(), cwd.to_owned());
        self.requests.send(Request::Run { command, cwd, answer }).ok();
        answered.blocking_recv().unwrap_or(Err(Error::Halted))
    }

    fn confines(&self) -> bool {
        self.confines
    }
}

impl Supervisor<'_> {
    /// Makes the workspace ready, and returns the agent's context as that leaves it.
    pub async fn set_up(&self, project: &Project) -> Result<RunContext, Ending> {
        let Handover { renamed, notes } = self.on_site(project, |site| site.set_up()).await?;
        let mut context = self.orders.context.clone();
        context.env.extend(renamed.map(|name| ("PAPERCLIP_WORKSPACE_BRANCH".to_owned(), name)));
        if !notes.is_empty() {
            let notes = notes.join("\n\n");
            context.briefing += &format!("\n\n## Before you start\n\n{notes}\n");
            self.spool.notice(notes);
        }
        Ok(context)
    }

    pub async fn carry_out(&self, project: &Project) -> Result<Option<Landing>, Ending> {
        let mut landing = self.on_site(project, |site| site.carry_out()).await?;
        let mask = |text: &mut String| *text = self.spool.mask(text);
        match &mut landing {
            Some(Landing::Obstructed(Obstruction { reason, files })) => {
                files.iter_mut().chain([reason]).for_each(mask)
            }
            Some(Landing::Conflict { files, .. }) => files.iter_mut().for_each(mask),
            Some(Landing::Kept { why }) => mask(why),
            _ => {}
        }
        Ok(landing)
    }

    async fn on_site<T: Send + 'static>(
        &self,
        project: &Project,
        work: fn(&Site) -> bulldog_git::Result<T>,
    ) -> Result<T, Ending> {
        let (halt, (requests, mut inbox)) = (Halt::default(), mpsc::unbounded_channel());
        let mark = (MARK.to_owned(), self.orders.context.run.to_string());
        let git = Git::new(project.credentials.clone().into_iter().chain([mark]), halt.clone());
        let (plan, relay) =
            (project.plan.clone(), Relay { requests, confines: self.orders.sandbox.is_some() });
        let thread =
            tokio::task::spawn_blocking(move || work(&Site { plan: &plan, git, foreman: &relay }));
        let mut halted = false;
        loop {
            tokio::select! {
                biased;
                () = self.stop.begun(), if !halted => {
                    halt.call();
                    halted = true;
                }
                request = inbox.recv() => match request {
                    Some(request) => self.grant(project, request).await,
                    None => break,
                },
            }
        }
        let outcome = thread.await.unwrap_or_else(|panic| Err(Error::Io(panic.into())));
        // Such as ssh, if git was ended in the middle of a fetch.
        self.keeper.kill_all(&self.spool).await;
        let mut outcome = outcome.map_err(Ending::from);
        if let Err(Ending::Failed(failure)) = &mut outcome {
            failure.message = self.spool.mask(&failure.message);
        }
        outcome
    }

    async fn grant(&self, project: &Project, request: Request) {
        match request {
            Request::Report(report) => self.spool.report(&report),
            Request::Notice(text) => self.spool.notice(text),
            Request::Run { command, cwd, answer } => {
                answer.send(self.run_command(project, command, &cwd).await).ok();
            }
        }
    }
}
