//! Checks on how a record relates to the others of its company: its name, its links, its tree.

use bulldog_model::issue::{LINKS_MAX, NESTING_MAX};
use bulldog_model::{refusal::Refusal, text};
use bulldog_store::CompanyRecord;
use uuid::Uuid;

use crate::{Query, Result};

/// The name, with a number after it if it is taken, and its URL key.
pub fn free_name(wanted: String, taken: impl Fn(&str) -> Result<bool>) -> Result<(String, String)> {
    let wanted = text::line("name", wanted)?;
    let base = text::slug(&wanted);
    // In a URL these would mean the caller, or an id.
    let reserved = base == "me" || base.parse::<Uuid>().is_ok();
    let (mut name, mut key, mut number) = (wanted.clone(), base.clone(), 1);
    while (number == 1 && reserved) || taken(&key)? {
        number += 1;
        (name, key) = (format!("{wanted} {number}"), format!("{base}-{number}"));
    }
    Ok((name, key))
}

/// Checks a list of ids that the caller put in `field`, and drops repeats.
pub fn references<R: CompanyRecord<Id: PartialEq>>(
    q: &Query<'_>,
    field: &'static str,
    ids: Vec<R::Id>,
) -> Result<Vec<R::Id>> {
    if ids.len() > LINKS_MAX {
        return Err(
            Refusal::invalid(field, format!("must have at most {LINKS_MAX} entries")).into()
        );
    }
    let mut checked = Vec::new();
    for id in ids {
        if !checked.contains(&id) {
            checked.push(q.reference::<R>(field, id)?);
        }
    }
    Ok(checked)
}

/// Refuses to put a record below itself, or any part of its tree too deep. `above` is its new
/// ancestors, nearest first. `levels_below` need count no further than it is told.
pub fn check_ancestry<Id: PartialEq>(
    field: &'static str,
    (id, name): (Id, &str),
    above: &[(Id, String)],
    levels_below: impl FnOnce(u32) -> Result<u32, bulldog_store::Error>,
) -> Result<()> {
    if let Some(position) = above.iter().position(|(ancestor, _)| *ancestor == id) {
        let names = above[..=position].iter().map(|(_, name)| name.clone());
        let path = [name.to_owned()].into_iter().chain(names).collect();
        return Err(Refusal::Cycle { field, path }.into());
    }
    // The record itself takes one of these levels.
    let room = NESTING_MAX.saturating_sub(above.len()) as u32;
    if !above.is_empty() && levels_below(room)? >= room {
        let rule = format!("a tree has at most {NESTING_MAX} levels");
        return Err(Refusal::broken(field, rule).into());
    }
    Ok(())
}
