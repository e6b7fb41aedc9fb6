//! One file of a skill or of an agent's instructions.

use bulldog_api::wire;

use crate::error::{Error, Explain, Result};
use crate::terminal;

pub fn print(wire::BundleFile { path, file, .. }: &wire::BundleFile) -> Result {
    let bytes = file.bytes().explain(format!("cannot read {path}"), "import it again")?;
    terminal::print_exactly(&bytes, || match file.base64 {
        false => terminal::print(file.content.trim_end()),
        true => Err(Error::new(format!("{path} is not text"), "send the output to a file")),
    })
}
