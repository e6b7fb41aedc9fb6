//! The supervisor: a detached process that has one run at a time, with the run's adapter inside it.

mod duty;
mod foreman;
mod journal;
mod keeper;
mod mask;
mod post;
mod reports;
mod shift;
mod spool;
mod stop;

use std::time::{Duration, SystemTime};
use std::{convert::Infallible, io};

use bulldog_adapters::{Conclusion, RunContext};
use bulldog_git::{Snapshot, Survey};
use bulldog_model::delivery::{Job, Landing};
use bulldog_model::failure::{Failure, FailureKind};
use bulldog_model::spool::{Ending, Report, RunResult, VERSION};
use bulldog_model::{home::Home, time::Timestamp, worktree::TreeState};
use rustix::process::Signal;

use crate::{deadline, mailbox::Mailbox, orders::Orders, orders::Project};
pub use duty::supervise;
use keeper::Keeper;
use post::Post;
use spool::Spool;
use stop::{Stop, Watch};

/// Also lets the adapter hear of the stop before its program dies of it.
const KILL_GAP: Duration = Duration::from_millis(20);

struct Supervisor<'a> {
    home: &'a Home,
    mailbox: &'a Mailbox,
    orders: &'a Orders,
    keeper: Keeper<'a>,
    post: Post<'a>,
    spool: Spool,
    /// The stop of the whole run. Each of its programs has its own too.
    stop: Stop,
}

/// What came of a run's work, once its processes are gone.
struct Outcome {
    conclusion: Conclusion,
    ended_at: Timestamp,
    changed_files: bool,
    tree: Option<TreeState>,
    landing: Option<Landing>,
}

impl From<Conclusion> for Outcome {
    fn from(conclusion: Conclusion) -> Self {
        Self { conclusion, ended_at: now(), changed_files: false, tree: None, landing: None }
    }
}

async fn run(
    home: &Home,
    mailbox: &Mailbox,
    orders: &Orders,
    watch: Watch,
) -> io::Result<RunResult> {
    let knocker = mailbox.knocker()?;
    let supervisor = Supervisor {
        home,
        mailbox,
        orders,
        keeper: Keeper::new(mailbox, orders)?,
        post: Post::new(mailbox),
        spool: Spool::create(mailbox, &orders.context.env, &orders.secrets)?,
        stop: Stop::new(orders.limits.grace),
    };
    let first_cause = watch.first_cause(&supervisor.post);
    let Outcome { conclusion, ended_at, changed_files, tree, landing } = tokio::select! {
        biased;
        never = supervisor.keep_to_the_lease() => match never {},
        never = supervisor.post.listen(knocker) => match never {},
        never = supervisor.stop.begin_on(first_cause, &supervisor.spool) => match never {},
        never = supervisor.spool.reports.pace() => match never {},
        outcome = supervisor.work() => outcome,
    };
    let Supervisor { spool, stop, .. } = supervisor;
    let Conclusion { ending, exit, briefed, final_message, permission_denials } = conclusion;
    Ok(RunResult {
        version: VERSION,
        ended_at,
        ending: stop.explain(ending),
        exit,
        briefed,
        changed_files,
        output: spool.finish(final_message, permission_denials),
        tree,
        landing,
    })
}

impl Supervisor<'_> {
    /// Another node may take the issue once the lease ends, so the grace period cannot reach past it.
    async fn keep_to_the_lease(&self) -> Infallible {
        let (file, term) = (self.home.lease(), self.orders.term);
        deadline::reached(&file, term, |it| it.stop_at).await;
        let why = "The run was stopped because its node could not renew its lease";
        self.spool.notice(why.to_owned());
        self.stop.begin(Some(Failure::new(FailureKind::Lost, why)));
        loop {
            tokio::time::sleep(KILL_GAP).await;
            deadline::reached(&file, term, |it| it.kill_at).await;
            self.keeper.signal_members(Signal::KILL, None);
        }
    }

    async fn work(&self) -> Outcome {
        let outcome = match &self.orders.project {
            None => self.turn(&self.orders.context).await,
            Some(project) if project.plan.job != Job::Agent => self.job(project).await,
            Some(project) => match self.set_up(project).await {
                Ok(context) => self.turn(&context).await,
                Err(ending) => Conclusion::unheard(ending).into(),
            },
        };
        // The last survey runs git, whose filters may leave processes of their own.
        self.keeper.kill_all(&self.spool).await;
        outcome
    }

    async fn turn(&self, context: &RunContext) -> Outcome {
        let before = self.survey_the_start();
        let outcome = Outcome::from(self.run_agent(context).await);
        let after = self.survey();
        let changed_files = match (&before, &after) {
            (Ok(before), Ok(after)) => before.digest != after.digest,
            (Err(error), _) | (_, Err(error)) => {
                self.spool
                    .notice(format!("Cannot tell whether the run changed any files: {error}"));
                false
            }
        };
        Outcome { changed_files, tree: after.ok().and_then(|after| after.state), ..outcome }
    }

    /// A job says for itself what is wrong with its worktree, and may well remove it.
    async fn job(&self, project: &Project) -> Outcome {
        self.survey_the_start().ok();
        let (ending, landing) = match self.carry_out(project).await {
            Ok(landing) => (Ending::Completed, landing),
            Err(ending) => (ending, None),
        };
        let tree = self.survey().ok().and_then(|after| after.state);
        Outcome { tree, landing, ..Conclusion::unheard(ending).into() }
    }

    fn survey_the_start(&self) -> bulldog_git::Result<Snapshot> {
        let snapshot = self.survey()?;
        if let Some(commit) = snapshot.state.as_ref().and_then(|state| state.commit.clone()) {
            self.spool.report(&Report::StartCommit { commit });
        }
        Ok(snapshot)
    }

    /// It blocks, which is harmless while none of the run's programs is running.
    fn survey(&self) -> bulldog_git::Result<Snapshot> {
        let Orders { context, project, sandbox, .. } = self.orders;
        let home = self.home.root();
        let worktree = project.as_ref().and_then(|project| project.plan.worktree.as_ref());
        let mut snapshot =
            Survey { worktree, cwd: &context.cwd, home, confined: sandbox.is_some() }.take()?;
        let names = snapshot.state.iter_mut().flat_map(|state| &mut state.uncommitted);
        names.for_each(|name| *name = self.spool.mask(name));
        Ok(snapshot)
    }
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
