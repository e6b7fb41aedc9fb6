//! Booking what runs consume.

use bulldog_model::usage::{Micros, Reading, Spend};
use bulldog_model::{issue::Issue, run::Run, text};

use crate::{Command, Result, agent::runtime, price};

/// The most of anything that one run can book, which keeps sums far from overflow.
const TOKENS_MAX: u64 = 1 << 40;
pub(crate) const COST_MAX: Micros = Micros(1 << 40);
/// The most bytes of a tool's own figures that are kept.
const EVIDENCE_MAX: usize = 8 * 1024;

/// Replaces the run's booking, so that a repeated reading counts once. The caller saves the run.
pub(crate) fn book(cx: &mut Command<'_>, run: &mut Run, reading: Reading) -> Result<()> {
    let before = &run.runtime.meter_before.totals;
    let usage = reading.of_run(before);
    run.runtime.meter.totals = reading.of_session(before);
    run.runtime.usage_evidence = reading.raw.filter(|raw| raw.to_string().len() <= EVIDENCE_MAX);

    let booked = cx.tx.spend_of(run.id)?;
    let model = match usage.model {
        Some(named) => Some(named),
        None => runtime::agent_of(cx, run)?.config.adapter.options.model().map(str::to_owned),
    };
    let name = |whole: String| text::gist(&whole, text::LINE_MAX);
    let mut spend = Spend {
        id: booked.as_ref().map_or_else(|| cx.new_id(), |booked| booked.id),
        company_id: run.company_id,
        agent_id: run.agent_id,
        issue_id: run.issue_id,
        project_id: cx.get_some::<Issue>(run.issue_id)?.and_then(|issue| issue.project_id),
        run_id: Some(run.id),
        provider: usage.provider.map(name),
        model: model.map(name),
        input_tokens: usage.input_tokens.min(TOKENS_MAX),
        cached_input_tokens: usage.cached_input_tokens.min(TOKENS_MAX),
        output_tokens: usage.output_tokens.min(TOKENS_MAX),
        cost: usage.cost.map(|cost| cost.clamp(Micros(0), COST_MAX)),
        estimated: false,
        occurred_at: cx.now,
    };
    if spend.cost.is_none() {
        price::estimate(&cx.tx.prices(run.company_id)?, &mut spend);
    }
    Ok(if booked.is_some() { cx.tx.update(&spend) } else { cx.tx.insert(&spend) }?)
}
