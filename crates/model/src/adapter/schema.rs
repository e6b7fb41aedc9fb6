//! Settings schemas: the flat part of JSON Schema, which a form can show.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::{PartialSchema, ToSchema};

use super::Settings;
use crate::{refusal::Refusal, words};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct SettingsSchema {
    pub properties: BTreeMap<String, Setting>,
    pub required: Vec<String>,
}

/// A keyword that is not here is refused, since nothing would enforce it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    #[serde(rename = "type")]
    pub kind: SettingType,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The only values that it may have.
    #[serde(default, rename = "enum", skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<Value>,
    /// A hint for forms, such as `password`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minimum: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub maximum: Option<f64>,
}

words! {
    pub enum SettingType { String, Integer, Number, Boolean, Array, Object }
}

impl SettingsSchema {
    /// Adds a struct's fields, with their comments as descriptions.
    pub(super) fn with<T: PartialSchema>(mut self) -> Self {
        let derived = serde_json::to_value(T::schema()).unwrap_or_default();
        let fields = derived["properties"].as_object().into_iter().flatten();
        self.properties
            .extend(fields.filter_map(|(key, it)| Some((key.clone(), Setting::derived(it)?))));
        self
    }

    pub fn check(&self, settings: &Settings) -> Result<(), Refusal> {
        let refuse = |key: &str, problem: String| {
            Err(Refusal::invalid(format!("adapter_config.settings.{key}"), problem))
        };
        for (key, value) in settings {
            let Some(setting) = self.properties.get(key) else {
                let known: Vec<_> = self.properties.keys().collect();
                return refuse(key, format!("is not one of the plugin's settings, {known:?}"));
            };
            if let Some(problem) = setting.fault(value) {
                return refuse(key, problem);
            }
        }
        let filled = self.with_defaults(settings);
        match self.required.iter().find(|key| !filled.contains_key(*key)) {
            Some(missing) => refuse(missing, "is required".to_owned()),
            None => Ok(()),
        }
    }

    pub fn with_defaults(&self, settings: &Settings) -> Settings {
        let defaults =
            self.properties.iter().filter_map(|(key, it)| Some((key.clone(), it.default.clone()?)));
        defaults.chain(settings.clone()).collect()
    }
}

impl Setting {
    /// An optional field is derived as "null, or the field", in one of two spellings.
    fn derived(schema: &Value) -> Option<Self> {
        let mut alternatives = schema["oneOf"].as_array().into_iter().flatten();
        let own = alternatives.rfind(|it| it["type"] != "null").unwrap_or(schema);
        let words = |it: &Value| it.as_str().map(|text| text.replace('\n', " "));
        let kind = own["type"].get(0).unwrap_or(&own["type"]);
        Some(Self {
            kind: kind.as_str()?.parse().ok()?,
            description: words(&schema["description"]).or_else(|| words(&own["description"])),
            choices: own["enum"].as_array().cloned().unwrap_or_default(),
            default: None,
            format: words(&own["format"]).filter(|format| format == "password"),
            minimum: own["minimum"].as_f64(),
            maximum: None,
        })
    }

    /// What is wrong with the value, as the end of a sentence.
    pub fn fault(&self, value: &Value) -> Option<String> {
        let fits = match self.kind {
            SettingType::String => value.is_string(),
            SettingType::Integer => value.is_i64() || value.is_u64(),
            SettingType::Number => value.is_number(),
            SettingType::Boolean => value.is_boolean(),
            SettingType::Array => value.is_array(),
            SettingType::Object => value.is_object(),
        };
        let number = value.as_f64();
        let low = self.minimum.filter(|least| number.is_some_and(|it| it < *least));
        let high = self.maximum.filter(|most| number.is_some_and(|it| it > *most));
        if !fits {
            Some(format!("must be of type {}", self.kind))
        } else if !self.choices.is_empty() && !self.choices.contains(value) {
            Some(format!("must be one of {}", Value::from(self.choices.clone())))
        } else {
            (low.map(|least| format!("must be at least {least}")))
                .or(high.map(|most| format!("must be at most {most}")))
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use strum::VariantArray;

    use super::*;
    use crate::adapter::AdapterKind;

    #[test]
    fn every_setting_of_every_adapter_is_described() {
        for kind in AdapterKind::VARIANTS {
            for (key, setting) in kind.schema().properties {
                assert!(setting.description.is_some(), "{kind}.{key}");
            }
        }
        let pi = AdapterKind::PiLocal.schema().properties;
        let levels = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
        assert_eq!(pi["thinking"].choices, levels);
        assert_eq!(pi["env"].kind, SettingType::Object);
    }

    #[test]
    fn a_setting_that_does_not_fit_is_refused_by_name() {
        let schema: SettingsSchema = serde_json::from_value(json!({
            "properties": {
                "tone": {"type": "string", "enum": ["warm", "dry"], "default": "dry"},
                "words": {"type": "integer", "minimum": 1, "maximum": 9},
            },
            "required": ["tone", "words"],
        }))
        .unwrap();
        let check = |settings: Value| schema.check(settings.as_object().unwrap());
        assert_eq!(check(json!({"words": 3})), Ok(()));
        for (settings, key) in [
            (json!({}), "words"),
            (json!({"words": 0}), "words"),
            (json!({"words": 10}), "words"),
            (json!({"words": "3"}), "words"),
            (json!({"words": 3, "tone": "loud"}), "tone"),
            (json!({"words": 3, "tune": "dry"}), "tune"),
        ] {
            assert!(check(settings).unwrap_err().field().unwrap().ends_with(key));
        }
    }
}
