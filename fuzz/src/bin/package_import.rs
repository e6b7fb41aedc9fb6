//! A company's package, read, written and read again.

#![no_main]

use bulldog_package::properties::{check_import, seeds, twist};
use libfuzzer_sys::{fuzz_mutator, fuzz_target};

fuzz_target!(init: bulldog_fuzz::sow(seeds()), |input: &[u8]| check_import(input));

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    bulldog_fuzz::mutate(data, [size, max_size], seed, twist)
});
