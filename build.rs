//! Links the binary at a fixed address. Each run starts it anew as its supervisor, and relocating
//! it would be most of that start, and most of the memory that a supervisor does not share.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|it| it == "gnu") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
