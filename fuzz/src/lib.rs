//! What the targets share.

use std::{env, fs, path::Path};

/// Writes the inputs to start from into the corpus, which is the first argument.
pub fn sow(seeds: Vec<Vec<u8>>) {
    let Some(corpus) = env::args().nth(1).filter(|it| Path::new(it).is_dir()) else { return };
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

/// Changed bytes seldom parse, so every other change is a `twist`, which knows the format.
pub fn mutate(
    data: &mut [u8],
    [size, max_size]: [usize; 2],
    seed: u32,
    twist: fn(&[u8], usize) -> Vec<u8>,
) -> usize {
    // Spreads the seed over all of the bits.
    let dice = (u64::from(seed).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 4) as usize;
    match seed.is_multiple_of(2).then(|| twist(&data[..size], dice)) {
        Some(twisted) if twisted.len() <= max_size && twisted != data[..size] => {
            data[..twisted.len()].copy_from_slice(&twisted);
            twisted.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(data, size, max_size),
    }
}
