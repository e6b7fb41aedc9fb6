//! Next paths in plain words. Every view shows the sentences made here.

mod decision;
mod escalation;
mod hold;
mod queue;
mod step;

use std::collections::{HashMap, hash_map::Entry};

use bulldog_model::id::{AgentId, IssueId, RunId, UserId};
use bulldog_model::issue::Party;
use bulldog_model::path::{Link, Path, PathKind, StoredPath};
use bulldog_model::remedy::{Remedy, Target};
use bulldog_model::{agent::Agent, approval::Approval, issue::Issue, person::MemberRole};
use bulldog_model::{refusal::Refusal, run::Run, time::Timestamp};

use crate::{Query, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct NextPath {
    pub kind: PathKind,
    /// One sentence.
    pub summary: String,
    pub responsible: Responsible,
    pub since: Timestamp,
    pub due_at: Option<Timestamp>,
    /// For a wait, the end of its chain. `responsible`, `due_at` and `remedies` are the root's.
    pub root: Option<Target>,
    /// Those that the caller may apply.
    pub remedies: Vec<Remedy>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Responsible {
    Agent { id: AgentId, name: String },
    Person { id: UserId, name: String },
    Nobody,
}

/// One cause, with who acts on it and how.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    /// It has no capital and no full stop, so that it can end a longer sentence.
    pub clause: String,
    pub responsible: Option<Party>,
    pub due_at: Option<Timestamp>,
    pub remedies: Vec<Remedy>,
}

impl Step {
    pub fn sentence(&self) -> String {
        sentence(&self.clause)
    }
}

/// Names keep their own case. The only ordinary words that start a clause are "the" and "you".
pub(crate) fn sentence(clause: &str) -> String {
    let stop = if clause.ends_with(['.', '?', '!', '…']) { "" } else { "." };
    match clause.split_once(' ') {
        Some(("the", rest)) => format!("The {rest}{stop}"),
        Some(("you", rest)) => format!("You {rest}{stop}"),
        _ => format!("{clause}{stop}"),
    }
}

/// Remembers agents and chains, so that a page of issues looks each up once.
pub(crate) struct Explainer<'a> {
    pub q: &'a Query<'a>,
    agents: HashMap<AgentId, Agent>,
    roots: HashMap<IssueId, IssueId>,
    runs: HashMap<RunId, Run>,
}

impl<'a> Explainer<'a> {
    pub fn new(q: &'a Query<'a>) -> Self {
        Self { q, agents: HashMap::new(), roots: HashMap::new(), runs: HashMap::new() }
    }

    /// Reads at once the runs that these paths name, for when they are put in words.
    pub fn read_ahead(&mut self, paths: &[StoredPath]) -> Result<()> {
        let named = paths.iter().filter_map(|stored| match stored.path {
            Path::Running { run, .. } | Path::Queued { run, .. } => Some(run),
            _ => None,
        });
        let runs = self.q.tx.find_all::<Run>(&named.collect::<Vec<_>>())?;
        self.runs.extend(runs.into_iter().map(|run| (run.id, run)));
        Ok(())
    }

    fn run(&mut self, id: RunId) -> Result<Run> {
        self.runs.remove(&id).map_or_else(|| self.q.get(id), Ok)
    }

    pub fn next_path(&mut self, issue: &Issue) -> Result<Option<NextPath>> {
        let stored = self.q.tx.find(issue.id)?;
        self.in_words(issue, stored)
    }

    pub fn in_words(
        &mut self,
        issue: &Issue,
        stored: Option<StoredPath>,
    ) -> Result<Option<NextPath>> {
        let Some(StoredPath { path, since, .. }) = stored.filter(|_| !issue.status.is_closed())
        else {
            return Ok(None);
        };
        let (mut step, mut root) = (self.step(issue, &path)?, None);
        if let Some(on) = path.waits_on() {
            let end: Issue = self.q.get(self.root_of(on)?)?;
            let between = if end.id == on {
                String::new()
            } else {
                format!(", and in the end for {}", end.key)
            };
            let cause = self.own_step(&end)?;
            step = Step { clause: format!("{}{between}; {}", step.clause, cause.clause), ..cause };
            root = Some(target(&end));
        }
        Ok(Some(NextPath {
            kind: path.kind(),
            summary: step.sentence(),
            responsible: self.named(step.responsible)?,
            since,
            due_at: step.due_at,
            root,
            remedies: self.offered(step.remedies)?,
        }))
    }

    /// Those that the caller may apply.
    pub fn offered(&self, remedies: Vec<Remedy>) -> Result<Vec<Remedy>> {
        let (role, mut offered) = (self.q.role()?, Vec::new());
        for remedy in remedies {
            let least = match remedy {
                Remedy::Approve(id) if self.q.get::<Approval>(id)?.needs_an_owner() => {
                    MemberRole::Owner
                }
                _ => remedy.role(),
            };
            offered.extend((role >= Some(least)).then_some(remedy));
        }
        Ok(offered)
    }

    /// An owner stands in for a person who has left.
    pub fn named(&mut self, party: Option<Party>) -> Result<Responsible> {
        Ok(match party {
            Some(Party::Agent(id)) => {
                Responsible::Agent { id, name: self.agent(id)?.name().to_owned() }
            }
            Some(Party::Person(id)) => {
                let id = self.q.person_or_owner(Some(&id))?;
                Responsible::Person { name: self.q.person_name(&id)?, id }
            }
            None => Responsible::Nobody,
        })
    }

    /// The issue at the end of the chain of waits that starts at `issue`.
    fn root_of(&mut self, issue: IssueId) -> Result<IssueId> {
        if let Some(root) = self.roots.get(&issue) {
            return Ok(*root);
        }
        let chain = self.q.tx.wait_chain(issue)?;
        let root = chain.last().copied().unwrap_or(issue);
        self.roots.extend(chain.into_iter().map(|link| (link, root)));
        Ok(root)
    }

    /// The issue's own step, which for a wait names only the next link.
    pub fn own_step(&mut self, issue: &Issue) -> Result<Step> {
        let stored =
            self.q.tx.find::<StoredPath>(issue.id)?.ok_or(Refusal::NotFound("next path"))?;
        self.step(issue, &stored.path)
    }

    fn waiting(&self, issue: &Issue, on: IssueId, link: Link) -> Result<Step> {
        let relation = if link == Link::Blocker { "blocker" } else { "child" };
        let clause = format!("{} waits for its {relation} {}", issue.key, self.target(on)?.key);
        Ok(Step { clause, responsible: None, due_at: None, remedies: Vec::new() })
    }

    fn agent(&mut self, id: AgentId) -> Result<&Agent> {
        Ok(match self.agents.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(self.q.get(id)?),
        })
    }

    pub fn target(&self, id: IssueId) -> Result<Target> {
        let issue = self.q.tx.summary(id)?.ok_or(Refusal::NotFound("issue"))?;
        Ok(Target { id, key: issue.key })
    }

    /// The remedy that undoes a deadlock: the first blocker on the way round.
    fn blocker_among(&self, ring: &[IssueId]) -> Result<Option<Remedy>> {
        for id in ring {
            if let Some(StoredPath { path: Path::Waiting { on, link: Link::Blocker }, .. }) =
                self.q.tx.find(*id)?
            {
                return Ok(Some(Remedy::DropBlocker {
                    issue: self.target(*id)?,
                    blocker: self.target(on)?,
                }));
            }
        }
        Ok(None)
    }
}

fn target(issue: &Issue) -> Target {
    Target { id: issue.id, key: issue.key.clone() }
}
