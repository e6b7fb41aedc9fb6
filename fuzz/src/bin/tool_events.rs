//! What coding tools and ACP agents print.

#![no_main]

use bulldog_adapters::properties::{check_tool_events, tool_seeds, twist};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: bulldog_fuzz::sow(tool_seeds()), |input: &[u8]| check_tool_events(input));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    bulldog_fuzz::mutate(data, [size, max_size], seed, twist)
});
