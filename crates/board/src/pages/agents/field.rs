//! One of an adapter's settings as a field of a form: how it is shown, and how it is read back.

use bulldog_model::adapter::{Setting, SettingType};
use bulldog_model::{refusal::Refusal, text};
use serde_json::Value;

use crate::pages::prelude::*;
use crate::variables::{self, Variables};

/// The objects whose values can be bound to secrets.
const BINDABLE: [&str; 2] = ["env", "headers"];
/// What the names of the adapter's own fields start with, and those of a plugin's.
pub const OWN: &str = "adapter_config.";
pub const OF_PLUGIN: &str = "adapter_config.settings.";

pub struct Field<'a> {
    pub prefix: &'static str,
    pub key: &'a str,
    pub setting: &'a Setting,
}

fn plain(value: &Value) -> String {
    if value.is_null() { String::new() } else { text::of_json(value) }
}

impl Field<'_> {
    pub fn name(&self) -> String {
        format!("{}{}", self.prefix, self.key)
    }

    fn is_bindable(&self) -> bool {
        self.prefix == OWN && (BINDABLE.contains(&self.key) || self.setting.format.is_some())
    }

    fn label(&self) -> String {
        match self.key {
            "cwd" => "Working folder".to_owned(),
            "args" => "Arguments".to_owned(),
            "env" => "Variables".to_owned(),
            "url" | "mcp" => self.key.to_uppercase(),
            other => ui::label_of(
                other.strip_suffix("Sec").or(other.strip_suffix("Ms")).unwrap_or(other),
            ),
        }
    }

    pub fn show(&self, variables: &Variables, value: &Value, required: bool) -> Markup {
        let (name, setting) = (self.name(), self.setting);
        let default = setting.default.as_ref().map(plain);
        let choose = |all: Choices| {
            let unset =
                default.as_ref().map_or("Default".to_owned(), |it| format!("Default ({it})"));
            ui::select(&name, &plain(value), choices::with_first("", &unset, all))
        };
        let (control, how) = match setting.kind {
            _ if !setting.choices.is_empty() => {
                (choose(setting.choices.iter().map(|it| (plain(it), plain(it))).collect()), "")
            }
            SettingType::Boolean => {
                (choose(vec![("true".into(), "On".into()), ("false".into(), "Off".into())]), "")
            }
            SettingType::Object if self.is_bindable() => {
                (ui::code_area(&name, &variables.show(value)), variables::HINT)
            }
            SettingType::Object => (
                ui::code_area(
                    &name,
                    &if value.is_null() { String::new() } else { format!("{value:#}") },
                ),
                "As JSON.",
            ),
            SettingType::Array => (
                ui::code_area(&name, &list_in_lines(value)),
                "One on each line, or a list in JSON.",
            ),
            _ if self.is_bindable() => {
                (ui::input(&name, &variables.show_one(value)), "Or secret:KEY for a secret.")
            }
            SettingType::String
                if self.key.ends_with("Template") || plain(value).contains('\n') =>
            {
                (ui::code_area(&name, &plain(value)), "")
            }
            kind => {
                let mode = (kind != SettingType::String).then_some("decimal");
                (
                    html! {
                        input name=(name) value=(plain(value)) placeholder=[&default] inputmode=[mode]
                            required[required] autocomplete="off";
                    },
                    "",
                )
            }
        };
        ui::hinted(
            &self.label(),
            html! { (setting.description.as_deref().unwrap_or_default().replace('`', "")) " " (how) },
            control,
        )
    }

    pub fn read(&self, variables: &Variables, typed: &str) -> Result<Value, Refusal> {
        let name = self.name();
        let json = |shape: &str| {
            serde_json::from_str(typed)
                .map_err(|why| Refusal::invalid(name.clone(), format!("must be {shape} ({why})")))
        };
        match self.setting.kind {
            SettingType::Object if self.is_bindable() => {
                variables.read(&name, typed).map(Value::Object)
            }
            SettingType::Object => json("JSON"),
            SettingType::Array => Ok(list_from_lines(typed)),
            SettingType::String if self.is_bindable() => variables.read_one(&name, typed.trim()),
            SettingType::String if typed.contains('\n') => Ok(typed.into()),
            SettingType::String => Ok(typed.trim().into()),
            SettingType::Boolean => json("on or off"),
            SettingType::Integer | SettingType::Number => json("a number"),
        }
    }
}

/// As JSON, if lines would not give the same list back.
fn list_in_lines(list: &Value) -> String {
    let lines = list.as_array().into_iter().flatten().map(plain).collect::<Vec<_>>().join("\n");
    if list.is_null() || list_from_lines(&lines) == *list { lines } else { format!("{list:#}") }
}

fn list_from_lines(typed: &str) -> Value {
    let lines = || typed.lines().filter(|line| !line.trim().is_empty()).collect();
    serde_json::from_str(typed).ok().filter(Value::is_array).unwrap_or_else(lines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_list_of_arguments_comes_back_as_it_was(list in prop::collection::vec("[a\\[\\]\" \n\r1]{0,4}", 1..4)) {
            let list = Value::from(list);
            prop_assert_eq!(list_from_lines(&list_in_lines(&list)), list);
        }
    }
}
