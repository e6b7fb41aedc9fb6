//! Writing JSON. Generic code is built with its caller, and most callers are built for size, which
//! makes this several times slower. Here there is one copy, built for speed.

/// It panics on a map whose keys are not text, which no record or reply has.
pub fn write(value: &dyn erased_serde::Serialize) -> String {
    serde_json::to_string(value).expect("keys are text, and no field can fail")
}
