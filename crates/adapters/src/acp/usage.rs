//! What a turn consumed. Its tokens are the turn's own, and its cost is the whole session's.

use agent_client_protocol_schema::v1::{
    self as acp, PromptResponse, SessionConfigKind, SessionConfigOption,
    SessionConfigOptionCategory, UsageUpdate,
};
use bulldog_model::spool::Report;
use bulldog_model::usage::{Cover, Micros, Reading, Usage};
use serde_json::{Map, Value, json};

use crate::coding::Turn;

pub struct Meter {
    usage: Usage,
    raw: Map<String, Value>,
}

impl Meter {
    pub fn new(model: Option<String>) -> Self {
        Self { usage: Usage { model, ..Usage::default() }, raw: Map::new() }
    }

    pub fn configured(&mut self, options: Vec<SessionConfigOption>) {
        for option in options {
            if option.category == Some(SessionConfigOptionCategory::Model)
                && let SessionConfigKind::Select(choice) = option.kind
            {
                self.usage.model = Some(choice.current_value.to_string());
            }
        }
    }

    pub fn update(&mut self, update: UsageUpdate, turn: &mut Turn) {
        turn.report(Report::Context { tokens: update.used });
        if let Some(cost) = update.cost.filter(|it| it.currency == "USD" && it.amount >= 0.0) {
            self.usage.cost = Some(Micros::from_dollars(cost.amount));
            self.report("cost", json!(cost), turn);
        }
    }

    pub fn finish(&mut self, answer: &PromptResponse, turn: &mut Turn) {
        let Some(tokens) = &answer.usage else { return };
        // The session's own setting may be no more than an alias, such as `default`.
        if let Some(model) = json!(answer.meta)["quota"]["model_usage"][0]["model"].as_str() {
            self.usage.model = Some(model.to_owned());
        }
        count(tokens, &mut self.usage);
        self.report("usage", json!(tokens), turn);
    }

    fn report(&mut self, name: &str, evidence: Value, turn: &mut Turn) {
        self.raw.insert(name.to_owned(), evidence);
        turn.usage(Reading {
            usage: self.usage.clone(),
            tokens_cover: Cover::Run,
            cost_covers: Cover::Session,
            raw: Some(self.raw.clone().into()),
        });
    }
}

/// Agents differ on whether input includes the cache, and output the thoughts. The total tells.
fn count(tokens: &acp::Usage, usage: &mut Usage) {
    let [read, written, thoughts] =
        [tokens.cached_read_tokens, tokens.cached_write_tokens, tokens.thought_tokens]
            .map(Option::unwrap_or_default);
    let cache = read.saturating_add(written);
    let beside = tokens
        .total_tokens
        .saturating_sub(tokens.input_tokens.saturating_add(tokens.output_tokens));
    let cache_is_inside = beside != cache && (beside == 0 || beside == thoughts);
    let thoughts_are_beside =
        beside == if cache_is_inside { thoughts } else { cache.saturating_add(thoughts) };
    usage.input_tokens = match cache_is_inside {
        true => tokens.input_tokens.saturating_sub(read),
        false => tokens.input_tokens.saturating_add(written),
    };
    usage.cached_input_tokens = read;
    usage.output_tokens =
        tokens.output_tokens.saturating_add(if thoughts_are_beside { thoughts } else { 0 });
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn each_token_counts_once_in_every_convention(
            (fresh, read, said, thought) in (0..999_u64, 0..999_u64, 0..999_u64, 0..999_u64),
            (cache_inside, thoughts_inside) in any::<(bool, bool)>(),
        ) {
            prop_assume!(read != thought);
            let input = fresh + if cache_inside { read } else { 0 };
            let output = said + if thoughts_inside { thought } else { 0 };
            let tokens = acp::Usage::new(fresh + read + said + thought, input, output);
            let mut usage = Usage::default();
            count(&tokens.cached_read_tokens(read).thought_tokens(thought), &mut usage);
            let counted = (usage.input_tokens, usage.cached_input_tokens, usage.output_tokens);
            prop_assert_eq!(counted, (fresh, read, said + thought));
        }
    }
}
