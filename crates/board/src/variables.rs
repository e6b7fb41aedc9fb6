//! Variables as a person types them: `NAME=value`, or `NAME=secret:Its name`, one on each line.

use bulldog_control::{self as control, Page, Query, secret};
use bulldog_model::environment::Environment;
use bulldog_model::{id::SecretId, refusal::Refusal};
use serde_json::{Map, Value, json};

const SECRET: &str = "secret:";
pub const HINT: &str = "One on each line: NAME=value, or NAME=secret:KEY for a secret.";

/// The company's secrets by their keys, if the caller may know them.
pub struct Variables(Vec<(SecretId, String)>);

impl Variables {
    pub fn of(q: &Query<'_>) -> control::Result<Self> {
        let secrets = match secret::list(q, Page::ALL) {
            Err(control::Error::Refused(_)) => Vec::new(),
            listed => listed?.items,
        };
        let is_alone = |key: &str| secrets.iter().filter(|it| it.key == key).count() == 1;
        let named = secrets
            .iter()
            .map(|it| (it.id, if is_alone(&it.key) { &it.key } else { &it.name }.clone()));
        Ok(Self(named.collect()))
    }

    pub fn show_one(&self, variable: &Value) -> String {
        let Some(id) = variable["secretId"].as_str() else {
            return variable["value"].as_str().or(variable.as_str()).unwrap_or_default().to_owned();
        };
        let name = self.0.iter().find(|(it, _)| it.to_string() == id).map_or(id, |(_, key)| key);
        let pinned = variable["version"].as_u64().map(|it| format!("@{it}"));
        format!("{SECRET}{name}{}", pinned.unwrap_or_default())
    }

    pub fn show(&self, variables: &Value) -> String {
        let line = |(name, it): (&String, &Value)| format!("{name}={}\n", self.show_one(it));
        variables.as_object().into_iter().flatten().map(line).collect()
    }

    pub fn read_one(&self, field: &str, typed: &str) -> Result<Value, Refusal> {
        let Some(name) = typed.strip_prefix(SECRET).map(str::trim) else { return Ok(typed.into()) };
        let pinned =
            name.rsplit_once('@').and_then(|(name, it)| Some((name, it.parse::<u32>().ok()?)));
        let (name, version) =
            pinned.map_or((name, json!("latest")), |(name, it)| (name, json!(it)));
        let known =
            self.0.iter().find(|(_, key)| key.eq_ignore_ascii_case(name)).map(|(id, _)| *id);
        let missing = || {
            Refusal::invalid(field.to_owned(), format!("names {name:?}, which is no secret here"))
        };
        let id = known.or(name.parse().ok()).ok_or_else(missing)?;
        Ok(json!({"type": "secret_ref", "secretId": id, "version": version}))
    }

    pub fn read(&self, field: &str, typed: &str) -> Result<Map<String, Value>, Refusal> {
        let mut variables = Map::new();
        let lines = typed.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate();
        for (place, line) in lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')) {
            let refuse = |problem: &str| {
                Refusal::invalid(field.to_owned(), format!("{problem} on line {}", place + 1))
            };
            let (name, value) = line.split_once('=').ok_or_else(|| refuse("has no ="))?;
            if variables
                .insert(name.trim().to_owned(), self.read_one(field, value.trim())?)
                .is_some()
            {
                return Err(refuse("repeats a name"));
            }
        }
        Ok(variables)
    }

    pub fn environment(&self, field: &str, typed: &str) -> Result<Environment, Refusal> {
        let read = serde_json::from_value(self.read(field, typed)?.into());
        read.map_err(|why| Refusal::invalid(field.to_owned(), why.to_string()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_read_the_same_however_they_are_pasted() {
        let known = Variables(vec![(uuid::Uuid::nil().into(), "TOKEN".to_owned())]);
        let clean = "A=b=c\nK=secret:TOKEN\nP=secret:TOKEN@2\n";
        let pasted = "\u{feff}# keys\r\n A = b=c \r\n\r\nK=secret: token\r\nP=secret:TOKEN@2";
        assert_eq!(known.show(&known.read("env", pasted).unwrap().into()), clean);
        assert!(known.environment("env", clean).is_ok());
        for (typed, cause) in
            [("A=1\nB", "line 2"), ("A=1\nA=2", "repeats"), ("A=secret:NO", "no secret")]
        {
            assert!(known.read("env", typed).unwrap_err().to_string().contains(cause), "{typed}");
        }
    }
}
