//! Recording what a run does through the API, as it does it.

use bulldog_model::progress::{Effect, EffectKind};
use bulldog_model::{id::IssueId, run::Run};

use crate::{Command, Result};

/// The most effects kept on issues that the run does not hold.
const EFFECTS_MAX: usize = 100;

impl Command<'_> {
    /// Credits the calling run, if there is one. The newest effect is last.
    pub(crate) fn note_effect(&mut self, issue: IssueId, kind: EffectKind) -> Result<()> {
        let Some(mut run) = self.get_some::<Run>(self.actor.run())? else { return Ok(()) };
        run.effects.retain(|effect| (effect.issue, effect.kind) != (issue, kind));
        if run.effects.len() >= EFFECTS_MAX {
            let held: Vec<_> =
                self.tx.locks_of(run.id)?.into_iter().map(|lock| lock.issue_id).collect();
            if let Some(oldest) =
                run.effects.iter().position(|effect| !held.contains(&effect.issue))
            {
                run.effects.remove(oldest);
            }
        }
        run.effects.push(Effect { kind, issue, at: self.now });
        super::save(self, &mut run)
    }
}
