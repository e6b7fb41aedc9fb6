//! An adapter's form, made from its settings schema, and the test of what is typed in it.

use bulldog_adapters::{Check, CheckStatus, probe_opened};
use bulldog_control::agent::runtime::{self, Written};
use bulldog_control::{Query, plugin};
use bulldog_model::adapter::{AdapterConfig, AdapterKind, AdapterOptions};
use bulldog_model::adapter::{Setting, SettingType, Settings, SettingsSchema};
use bulldog_model::{id::AgentId, plugin::Plugin, refusal::Refusal};
use serde_json::Value;
use strum::VariantArray;

use crate::pages::prelude::*;
use crate::variables::{self, Variables};
use crate::{guard::Submitted, visit::blocking};

/// The settings that most agents need. Any that is required or set is shown with them.
const USUAL: [&str; 6] = ["command", "args", "url", "model", "cwd", "env"];
/// The objects whose values can be bound to secrets.
const BINDABLE: [&str; 2] = ["env", "headers"];
/// What the names of the adapter's own fields start with, and those of a plugin's.
const OWN: &str = "adapter_config.";
const OF_PLUGIN: &str = "adapter_config.settings.";

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/runtimes/test", post(test))
}

/// A built-in adapter, or one plugin.
#[derive(Clone)]
pub struct Runtime {
    pub kind: AdapterKind,
    plugin: Option<Plugin>,
}

impl Runtime {
    pub async fn all(visit: &Visit) -> Result<Vec<Self>> {
        let plugins = visit.person.read(plugin::list).await?.into_iter();
        let built_in = AdapterKind::VARIANTS.iter().filter(|it| **it != AdapterKind::Plugin);
        let built_in = built_in.map(|kind| Self { kind: *kind, plugin: None });
        Ok(built_in
            .chain(plugins.map(|it| Self { kind: AdapterKind::Plugin, plugin: Some(it) }))
            .collect())
    }

    /// The one that a posted form is for.
    pub async fn of_form(visit: &Visit) -> Result<Self> {
        let value = visit.person.browser.submitted.get("runtime").unwrap_or_default();
        let found = Self::all(visit).await?.into_iter().find(|it| it.value() == value);
        Ok(found.ok_or(Refusal::NotFound("adapter"))?)
    }

    pub fn value(&self) -> String {
        self.plugin
            .as_ref()
            .map_or_else(|| self.kind.to_string(), |it| format!("plugin:{}", it.manifest.name))
    }

    pub fn runs(&self, config: &AdapterConfig) -> bool {
        match (&config.options, &self.plugin) {
            (AdapterOptions::Plugin(own), Some(plugin)) => own.plugin == plugin.manifest.name,
            _ => config.kind() == self.kind,
        }
    }

    /// Links that put another runtime's form in place of this one's.
    pub fn chooser(&self, v: &Scene, all: &[Self]) -> Markup {
        html! {
            nav.cluster.chooser aria-label="Adapter" {
                @for it in all {
                    a.button href={ (v.with(&[("runtime", &it.value())])) "#runtime" }
                        aria-current=[(it.value() == self.value()).then_some("true")] {
                        (it.plugin.as_ref().map_or(it.kind.name(), |it| &it.manifest.name))
                    }
                }
            }
        }
    }

    /// Its own schema, and its plugin's, each with the beginning of its fields' names.
    fn schemas(&self) -> Vec<(&'static str, SettingsSchema)> {
        let mut own = self.kind.schema();
        own.properties
            .retain(|key, _| self.plugin.is_none() || !matches!(&**key, "plugin" | "settings"));
        let of_plugin = self.plugin.as_ref().map(|it| (OF_PLUGIN, it.manifest.settings.clone()));
        of_plugin.into_iter().chain([(OWN, own)]).collect()
    }

    pub fn fields(&self, q: &Query<'_>, settings: Settings) -> control::Result<Markup> {
        let (variables, settings) = (Variables::of(q)?, Value::Object(settings));
        let (mut usual, mut rare) = (Vec::new(), Vec::new());
        for (prefix, schema) in self.schemas() {
            let values = if prefix == OWN { &settings } else { &settings["settings"] };
            for (key, setting) in &schema.properties {
                let required = schema.required.contains(key) && setting.default.is_none();
                let field = Field { prefix, key, setting }.show(&variables, &values[key], required);
                let rank =
                    USUAL.iter().position(|it| it == key).filter(|_| key != "command" || required);
                let is_usual =
                    rank.is_some() || required || prefix == OF_PLUGIN || !values[key].is_null();
                if is_usual { &mut usual } else { &mut rare }.push((
                    prefix == OWN,
                    rank.unwrap_or(USUAL.len()),
                    field,
                ));
            }
        }
        usual.sort_by_key(|(is_own, rank, _)| (*is_own, *rank));
        Ok(html! {
            (ui::hidden("runtime", self.value()))
            @for (_, _, field) in usual { (field) }
            details { summary.muted { "More settings" } .stack { @for (_, _, field) in rare { (field) } } }
        })
    }

    pub fn read(&self, q: &Query<'_>, sent: &Submitted) -> control::Result<Written> {
        let (variables, mut settings) = (Variables::of(q)?, Settings::new());
        for (prefix, schema) in self.schemas() {
            let mut values = Settings::new();
            for (key, setting) in &schema.properties {
                let field = Field { prefix, key, setting };
                let typed = sent.get(&field.name()).filter(|it| !it.trim().is_empty());
                values.extend(
                    typed
                        .map(|it| field.read(&variables, it))
                        .transpose()?
                        .map(|it| (key.clone(), it)),
                );
            }
            match &self.plugin {
                Some(plugin) if prefix == OF_PLUGIN => {
                    settings.insert("plugin".to_owned(), plugin.manifest.name.clone().into());
                    settings.insert("settings".to_owned(), values.into());
                }
                _ => settings.extend(values),
            }
        }
        Ok(Written { kind: self.kind, settings })
    }
}

struct Field<'a> {
    prefix: &'static str,
    key: &'a str,
    setting: &'a Setting,
}

/// A text as it is, and any other value as JSON.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

impl Field<'_> {
    fn name(&self) -> String {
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

    fn show(&self, variables: &Variables, value: &Value, required: bool) -> Markup {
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

    fn read(&self, variables: &Variables, typed: &str) -> Result<Value, Refusal> {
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

pub fn test_button(v: &Scene) -> Markup {
    html! {
        button formaction=(v.links.to("runtimes/test")) formnovalidate disabled[!v.may(Owner)]
            title="It spends nothing, and is for owners" {
            "Test"
        }
    }
}

pub fn check(check: &Check) -> Markup {
    let state = match check.status {
        CheckStatus::Pass => State::new(Icon::Check, Tone::Ok, "Passed"),
        CheckStatus::Warn => State::new(Icon::Triangle, Tone::Warn, "Unsure"),
        CheckStatus::Fail => State::new(Icon::Cross, Tone::Danger, "Failed"),
    };
    html! {
        p {
            (state.mark()) " " strong { (ui::capital(&check.name)) } " " (check.detail)
            @if let Some(hint) = &check.hint { span.muted { " — " (hint) } }
        }
    }
}

#[derive(Deserialize)]
struct Tested {
    /// Whose stored values the masks stand for.
    #[serde(default)]
    agent: Ref<AgentId>,
}

async fn test(visit: Visit, Form(tested): Form<Tested>) -> Result {
    let (chosen, browser) = (Runtime::of_form(&visit).await?, &visit.person.browser);
    let opened = visit.read(move |v| {
        runtime::opened_draft(
            v.q,
            &chosen.read(v.q, &v.person.browser.submitted)?,
            tested.agent.find_any(v.q)?,
        )
    });
    let (opened, home) = (opened.await?, visit.control().config().home.clone());
    let checks = blocking(move || Ok(probe_opened(&opened, &home))).await?;
    Ok(browser.report("The test", false, html! { @for it in &checks { (check(it)) } }))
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
