//! An adapter's form, made from its settings schema, and the test of what is typed in it.

use bulldog_adapters::{Check, CheckStatus, probe_opened};
use bulldog_control::agent::runtime::{self, Written};
use bulldog_control::{Query, plugin};
use bulldog_model::adapter::{AdapterConfig, AdapterKind, AdapterOptions};
use bulldog_model::adapter::{Settings, SettingsSchema};
use bulldog_model::{id::AgentId, plugin::Plugin, refusal::Refusal};
use serde_json::Value;
use strum::VariantArray;

use super::field::{Field, OF_PLUGIN, OWN};
use crate::pages::prelude::*;
use crate::{guard::Submitted, variables::Variables, visit::blocking};

/// The settings that most agents need. Any that is required or set is shown with them.
const USUAL: [&str; 6] = ["command", "args", "url", "model", "cwd", "env"];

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
