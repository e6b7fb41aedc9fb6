//! Adds up a run's usage, for a tool that gives it reply by reply.

use bulldog_model::usage::{Micros, Reading, Usage};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Tally {
    total: Usage,
    replies: u64,
}

impl Tally {
    /// The totals with this reply, whose figures as the tool printed them are `raw`.
    pub fn add(&mut self, reply: Usage, raw: &Value) -> Reading {
        let total = &mut self.total;
        // These tools price a model that they do not know at nothing.
        let price = reply.cost.filter(|cost| cost.0 > 0 || reply.tokens() == 0);
        let so_far = if self.replies == 0 { Some(Micros(0)) } else { total.cost };
        total.cost = so_far.zip(price).map(|(sum, more)| Micros(sum.0.saturating_add(more.0)));
        total.input_tokens = total.input_tokens.saturating_add(reply.input_tokens);
        total.cached_input_tokens =
            total.cached_input_tokens.saturating_add(reply.cached_input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(reply.output_tokens);
        total.provider = total.provider.take().or(reply.provider);
        total.model = total.model.take().or(reply.model);
        self.replies += 1;
        let raw = Some(json!({ "replies": self.replies, "last": raw }));
        Reading { raw, ..total.clone().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_unpriced_reply_makes_the_cost_unknown_rather_than_too_low() {
        let mut tally = Tally::default();
        let costs = [(10, 7), (0, 0), (10, 0), (10, 7)].map(|(output_tokens, cost)| {
            let reply = Usage { output_tokens, cost: Some(Micros(cost)), ..Usage::default() };
            tally.add(reply, &Value::Null).usage.cost
        });
        assert_eq!(costs, [Some(Micros(7)), Some(Micros(7)), None, None]);
        assert_eq!(tally.total.output_tokens, 30);
    }
}
