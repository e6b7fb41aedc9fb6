//! Finding a record by what a person typed.

use bulldog_api::wire;
use bulldog_model::text;

use crate::error::{Error, Result};

/// A record that can be named by its name, its short name or its id.
pub trait Named {
    const NOUN: &str;
    /// One that others may share, one that is unique, and its id.
    fn names(&self) -> [String; 3];
}

impl Named for wire::Company {
    const NOUN: &str = "company";

    fn names(&self) -> [String; 3] {
        [self.name.clone(), self.issue_prefix.clone(), self.id.to_string()]
    }
}

impl Named for wire::Agent {
    const NOUN: &str = "agent";

    fn names(&self) -> [String; 3] {
        [self.config.name.clone(), self.url_key.clone(), self.id.to_string()]
    }
}

impl Named for wire::Project {
    const NOUN: &str = "project";

    fn names(&self) -> [String; 3] {
        [self.name.clone(), self.url_key.clone(), self.id.to_string()]
    }
}

impl Named for wire::Routine {
    const NOUN: &str = "routine";

    fn names(&self) -> [String; 3] {
        [self.title.clone(), self.id.short(), self.id.to_string()]
    }
}

impl Named for wire::Secret {
    const NOUN: &str = "secret";

    fn names(&self) -> [String; 3] {
        [self.key.clone(), self.name.clone(), self.id.to_string()]
    }
}

impl Named for wire::Skill {
    const NOUN: &str = "skill";

    fn names(&self) -> [String; 3] {
        [self.summary.name.clone(), self.summary.slug.clone(), self.summary.id.to_string()]
    }
}

impl Named for wire::Person {
    const NOUN: &str = "person";

    fn names(&self) -> [String; 3] {
        let unique = self.email.as_ref().unwrap_or(&self.name);
        [self.name.clone(), unique.clone(), self.id.to_string()]
    }
}

impl Named for wire::PersonalToken {
    const NOUN: &str = "token";

    fn names(&self) -> [String; 3] {
        [self.name.clone().unwrap_or_default(), self.id.short(), self.id.to_string()]
    }
}

pub fn pick<'a, T: Named>(records: &'a [T], typed: &str) -> Result<&'a T> {
    let wanted = typed.trim().trim_start_matches('@').to_lowercase();
    let by = |place: usize| -> Vec<_> {
        records.iter().filter(|it| it.names()[place].to_lowercase() == wanted).collect()
    };
    // Ids and short names are unique, and so come before names.
    let found = [2, 1, 0].map(by).into_iter().find(|found| !found.is_empty()).unwrap_or_default();
    let problem = match found[..] {
        [only] => return Ok(only),
        [] => "no",
        _ => "more than one",
    };
    let known: Vec<_> = records.iter().map(|it| it.names()[1].clone()).collect();
    let hint = match known.join(", ") {
        none if none.is_empty() => format!("you can see no {} yet", T::NOUN),
        some => format!("choose from {}", text::gist(&some, 400)),
    };
    Err(Error::missing(format!("{problem} {} is named {typed:?}", T::NOUN), hint))
}
