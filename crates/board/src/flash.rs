//! What a form leads to: the next page, a word on what happened, and the way to undo it.

use std::time::Duration;

use axum::response::Response;
use bulldog_model::text;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use crate::browser::{self, Browser, Jar};
use crate::failure::{Failure, Result};
use crate::{ui, view::Scene};

const LIFE: Duration = Duration::from_secs(60);
const MESSAGE_MAX: usize = 250;
/// A cookie holds 4,096 bytes, and encoding can triple a text.
const JSON_MAX: usize = 1_300;

/// By default the browser goes back to where it came from, and is told nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Done {
    to: Option<String>,
    message: Option<String>,
    undo: Option<(String, Vec<(String, String)>)>,
    conflict: Option<String>,
}

impl Done {
    pub fn saying(message: impl AsRef<str>) -> Self {
        Self { message: Some(text::gist(message.as_ref(), MESSAGE_MAX)), ..Self::default() }
    }

    pub fn to(self, path: String) -> Self {
        Self { to: Some(path), ..self }
    }

    /// Offers to post `fields` to `action`.
    pub fn undo<K: ToString, V: ToString>(
        self,
        action: String,
        fields: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let fields = fields.into_iter().map(|(name, it)| (name.to_string(), it.to_string()));
        Self { undo: Some((action, fields.collect())), ..self }
    }

    pub fn respond(mut self, browser: &Browser) -> Result {
        if let Some(theirs) = self.conflict {
            return Err(Failure::Conflict(theirs));
        }
        let to = self.to.take().or_else(|| browser.back()).unwrap_or_else(|| "/".to_owned());
        let mut response = browser.go_to(&to);
        self.to = to.split(['?', '#']).next().map(str::to_owned);
        if self.message.is_some() {
            let json = |it: &Self| serde_json::to_string(it).unwrap_or_default();
            self.undo = self.undo.clone().filter(|_| json(&self).len() <= JSON_MAX);
            browser.remember(&mut response, Jar::Flash, &json(&self), LIFE);
        }
        Ok(response)
    }

    /// The word that is waiting for this page.
    pub fn waiting(browser: &Browser) -> Option<Self> {
        let done: Self = serde_json::from_str(&browser.cookie(Jar::Flash)?).ok()?;
        (done.to.as_deref() == Some(browser.uri.path())).then_some(done)
    }

    pub fn mark_shown(browser: &Browser, response: &mut Response) {
        if Self::waiting(browser).is_some() {
            browser.forget(response, Jar::Flash);
        }
    }

    pub fn toast(&self, scene: &Scene) -> Markup {
        let undo = self.undo.as_ref().filter(|(action, _)| browser::local(action).is_some());
        html! {
            #flash.toast.cluster {
                span { (scene.sentence(self.message.as_deref().unwrap_or_default())) }
                @if let Some((action, fields)) = undo {
                    (scene.form(action).body(html! {
                        @for (name, value) in fields { (ui::hidden(name, value)) }
                        button.quiet.accent data-key="u" { "Undo" }
                    }))
                }
            }
        }
    }
}

/// What a text was when its edit began, as [`crate::ui::base`] put it in the form.
#[derive(Clone)]
pub struct Base(Option<String>);

impl Base {
    pub fn of(browser: &Browser) -> Self {
        Self(browser.submitted.get("_base").map(str::to_owned))
    }

    /// What to answer, in place of writing, if someone else has changed the text since.
    pub fn conflict(&self, current: &str) -> Option<Done> {
        let changed = self.0.as_ref().is_some_and(|base| *base != text::digest(current));
        changed.then(|| Done { conflict: Some(current.to_owned()), ..Done::default() })
    }
}
