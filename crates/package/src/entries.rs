//! What the two sidecars say of one kind of record.

use std::collections::BTreeMap;

use bulldog_model::{delivery::some_of, refusal::Refusal};

use crate::{BULLDOG_FILE, PAPERCLIP_FILE, problem, slug};

pub struct Entries<S, X> {
    section: &'static str,
    setups: BTreeMap<String, S>,
    extras: BTreeMap<String, X>,
}

impl<S: Default, X: Default> Entries<S, X> {
    pub fn new(
        section: &'static str,
        setups: BTreeMap<String, S>,
        extras: BTreeMap<String, X>,
    ) -> Result<Self, Refusal> {
        let setups = by_slug(PAPERCLIP_FILE, section, setups)?;
        Ok(Self { section, setups, extras: by_slug(BULLDOG_FILE, section, extras)? })
    }

    pub fn has_setup(&self, slug: &str) -> bool {
        self.setups.contains_key(slug)
    }

    pub fn take(&mut self, slug: &str) -> (S, X) {
        (self.setups.remove(slug).unwrap_or_default(), self.extras.remove(slug).unwrap_or_default())
    }

    pub fn left_over(self) -> impl Iterator<Item = String> {
        let setups = (PAPERCLIP_FILE, Vec::from_iter(self.setups.into_keys()));
        let extras = (BULLDOG_FILE, Vec::from_iter(self.extras.into_keys()));
        [setups, extras].into_iter().filter(|(_, slugs)| !slugs.is_empty()).map(
            move |(file, slugs)| {
                format!("{file}: no folder goes with these {}: {}", self.section, some_of(&slugs))
            },
        )
    }
}

fn by_slug<T>(
    file: &str,
    section: &str,
    entries: BTreeMap<String, T>,
) -> Result<BTreeMap<String, T>, Refusal> {
    let mut keyed = BTreeMap::new();
    for (name, entry) in entries {
        if keyed.insert(slug(&name), entry).is_some() {
            return Err(problem(file, format!("{section} has {} twice", slug(&name))));
        }
    }
    Ok(keyed)
}
