//! What a plugin prints, and what a script appends to its events file.

#![no_main]

use bulldog_adapters::properties::{check_plugin_lines, plugin_seeds, twist};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: bulldog_fuzz::sow(plugin_seeds()), |input: &[u8]| check_plugin_lines(input));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    bulldog_fuzz::mutate(data, [size, max_size], seed, twist)
});
