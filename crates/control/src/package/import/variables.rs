//! Variables and credentials: from the package, from the person who imports, or missing.

use bulldog_model::secret::{SecretRef, Version};
use bulldog_model::{adapter::Settings, environment::Environment, id::SecretId, refusal::Refusal};
use bulldog_package::{Variables, report::Missing};
use serde_json::{Value, json};

use super::{Importer, Place};
use crate::secret::{self, SecretChange};
use crate::{Page, Result, relation};

impl Importer<'_, '_> {
    /// A package cannot ask for one of the company's secrets: only a record that is being replaced
    /// keeps those that it `had`.
    pub(super) fn variables(
        &mut self,
        place: &Place,
        wanted: Variables,
        had: &Environment,
    ) -> Result<Settings> {
        let (mut had, mut values) = (json!(had), Settings::new());
        for (key, input) in wanted {
            let value = if let Some(secret_id) = self.supplied(place, &key)? {
                let mut bound = Environment::default();
                bound.bind(key.clone(), SecretRef { secret_id, version: Version::default() });
                json!(bound)[&key].take()
            } else if let Some(plain) = input.value() {
                self.expose(place, format!("${key}"), plain);
                plain.into()
            } else if let Some(kept) = had.get_mut(&key) {
                self.expose(place, format!("${key}"), "(keeps its present value)");
                kept.take()
            } else {
                let (kind, slug) = (place.kind, place.slug.clone());
                self.report.missing.push(Missing {
                    kind,
                    slug,
                    key,
                    description: input.description,
                });
                continue;
            };
            values.insert(key, value);
        }
        Ok(values)
    }

    pub(super) fn environment(
        &mut self,
        place: &Place,
        wanted: Variables,
        had: &Environment,
    ) -> Result<Environment> {
        let values = Value::Object(self.variables(place, wanted, had)?);
        Ok(serde_json::from_value(values)
            .map_err(|error| Refusal::invalid("env", error.to_string()))?)
    }

    /// Stores the value that was supplied for this key as a secret.
    fn supplied(&mut self, place: &Place, key: &str) -> Result<Option<SecretId>> {
        let names = [format!("{}:{}:{key}", place.kind, place.slug), key.to_owned()];
        let given = |name: &String| self.options.secret_values.get_key_value(name);
        let Some((name, value)) = names.iter().find_map(given).filter(|(_, it)| !it.is_empty())
        else {
            return Ok(None);
        };
        self.used_values.insert(name.clone());
        let identity = (key.to_owned(), value.clone());
        if let Some(shared) = self.secrets.get(&identity) {
            return Ok(Some(*shared));
        }
        let others = self.cx.tx.secrets(self.cx.company.id, Page::ALL)?.items;
        let taken =
            |slug: &str| Ok(others.iter().any(|it| bulldog_model::text::slug(&it.name) == slug));
        let name = Some(relation::free_name(key.to_owned(), taken)?.0);
        let made =
            secret::create(self.cx, SecretChange { name, ..Default::default() }, value.clone())?;
        self.secrets.insert(identity, made.id);
        Ok(Some(made.id))
    }

    pub(super) fn note_unused_values(&mut self) {
        let unused = self.options.secret_values.keys().filter(|it| !self.used_values.contains(*it));
        let warning = |key| {
            format!("The value for {key} was not stored: it is blank, or nothing asks for it")
        };
        self.report.warnings.extend(unused.map(warning));
    }
}
