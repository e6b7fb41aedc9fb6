//! A run's trace. Its ids follow from the run's own, so any node can end what another began.

use sha2::{Digest, Sha256};

use crate::{id::RunId, run::Phase};

pub fn trace_id(run: RunId) -> u128 {
    run.0.as_u128()
}

/// Of one phase, or of the whole run. It is never zero, which means no span.
pub fn span_id(run: RunId, phase: Option<Phase>) -> u64 {
    let digest = Sha256::digest(format!("{run} {}", phase.map_or("run", Into::into)));
    u64::from_be_bytes(std::array::from_fn(|index| digest[index])).max(1)
}

/// The W3C `traceparent` under which the run's programs put their own spans.
pub fn parent_of_agent(run: RunId) -> String {
    format!("00-{:032x}-{:016x}-01", trace_id(run), span_id(run, Some(Phase::Invoke)))
}
