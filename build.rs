//! Links the binary so that it starts fast and keeps little of itself in memory.

use std::{env, fs, path::Path, process::Command};

const ORDER: &str = "link-order.ld";

fn main() {
    println!("cargo::rerun-if-changed={ORDER}");
    if told("CARGO_CFG_TARGET_ENV") != "gnu" {
        return;
    }
    // Each supervisor is this binary, started anew. Relocating it would be most of that start,
    // and most of the memory that a supervisor does not share.
    println!("cargo::rustc-link-arg-bins=-no-pie");
    let script = format!("-T{}/{ORDER}", told("CARGO_MANIFEST_DIR"));
    if told("PROFILE") == "release" && linker_takes(&script) {
        println!("cargo::rustc-link-arg-bins={script}");
    }
}

/// GNU ld and lld can add to their own layout. The user may have chosen a linker that cannot.
fn linker_takes(argument: &str) -> bool {
    let probe = Path::new(&told("OUT_DIR")).join("probe.rs");
    fs::write(&probe, "fn main() {}").expect("Cargo makes OUT_DIR");
    Command::new(told("RUSTC"))
        .args(told("CARGO_ENCODED_RUSTFLAGS").split_terminator('\x1f'))
        .args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")))
        .args(["--target", &told("TARGET"), "--out-dir", &told("OUT_DIR")])
        .arg(format!("-Clink-arg={argument}"))
        .arg(probe)
        .output()
        .is_ok_and(|it| it.status.success())
}

fn told(variable: &str) -> String {
    env::var(variable).unwrap_or_default()
}
