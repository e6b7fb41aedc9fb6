//! Adds up what one run consumed.

use std::collections::VecDeque;

use bulldog_model::usage::{Micros, Reading, Usage};
use serde_json::json;

use super::events::{Final, Message, Tokens};

/// A reply is repeated with each of its blocks, and those of subagents interleave.
const REPLIES_REMEMBERED: usize = 64;

pub struct Meter {
    /// What the results so far account for.
    settled: Usage,
    /// That, and the replies since. A reply has no price, and too low a count of its output.
    running: Usage,
    recent_replies: VecDeque<String>,
}

impl Meter {
    pub fn new() -> Self {
        let provider = Some("anthropic".to_owned());
        let nothing = Usage { provider, cost: Some(Micros(0)), ..Usage::default() };
        Self { settled: nothing.clone(), running: nothing, recent_replies: VecDeque::new() }
    }

    /// The totals with this reply, unless it was counted before.
    pub fn reply(&mut self, message: &Message) -> Option<Reading> {
        let (id, tokens) = (message.id.as_ref()?, message.usage.as_ref()?);
        if self.recent_replies.contains(id) {
            return None;
        }
        self.recent_replies.truncate(REPLIES_REMEMBERED);
        self.recent_replies.push_front(id.clone());
        self.running.model = self.running.model.take().or_else(|| message.model.clone());
        add(&mut self.running, tokens);
        Some(Reading { raw: Some(json!({"last_reply": tokens})), ..self.running.clone().into() })
    }

    /// The totals, with the result's figures in place of those of the replies before it.
    pub fn result(&mut self, result: &Final) -> Reading {
        let mut total = Usage { model: self.running.model.clone(), ..self.settled.clone() };
        match (&result.model_usage_since_last_result, &result.usage) {
            (Some(by_model), _) => {
                total.model = total.model.take().or_else(|| by_model.keys().next().cloned());
                by_model.values().for_each(|tokens| add(&mut total, tokens));
            }
            // Older versions price only the whole session.
            (None, Some(tokens)) => add(&mut total, tokens),
            (None, None) => total = Usage { cost: None, ..self.running.clone() },
        }
        (self.settled, self.running) = (total.clone(), total.clone());
        let raw = json!({
            "total_cost_usd": result.total_cost_usd,
            "usage": result.usage,
            "model_usage_since_last_result": result.model_usage_since_last_result,
        });
        Reading { raw: Some(raw), ..total.into() }
    }
}

/// The size of the conversation, up to the end of this reply.
pub fn context_size(reply: &Tokens) -> u64 {
    let mut usage = Usage::default();
    add(&mut usage, reply);
    usage.tokens()
}

fn add(total: &mut Usage, tokens: &Tokens) {
    let before = total.clone();
    let count = |sum: &mut u64, more: Option<u64>| *sum = sum.saturating_add(more.unwrap_or(0));
    count(&mut total.input_tokens, tokens.input_tokens);
    count(&mut total.input_tokens, tokens.cache_creation_input_tokens);
    count(&mut total.cached_input_tokens, tokens.cache_read_input_tokens);
    count(&mut total.output_tokens, tokens.output_tokens);
    if *total == before && tokens.dollars.is_none() {
        return;
    }
    // For a model that it does not know, Claude Code guesses the price and says so.
    let price = tokens.dollars.filter(|_| tokens.cost_basis.as_deref() != Some("unknown"));
    let costs = total.cost.zip(price.map(Micros::from_dollars));
    total.cost = costs.map(|(sum, more)| Micros(sum.0.saturating_add(more.0)));
}
