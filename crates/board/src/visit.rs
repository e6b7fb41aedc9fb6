//! A handler's way into `control`, as the person who is signed in.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::{StatusCode, request::Parts};
use axum::response::IntoResponse;
use bulldog_control::people::account::{self, Account};
use bulldog_control::{self as control, Command, Credential, Idempotency, Instance, Query};
use bulldog_model::{refusal::Refusal, text};
use maud::html;

use crate::failure::{Failure, Result};
use crate::flash::{Base, Done};
use crate::frame::{self, Screen, Section};
use crate::view::{Scene, View};
use crate::{Board, browser::Browser, input, links::Links, ui};

/// Someone who is signed in, in no one company.
#[derive(Clone)]
pub struct Person {
    pub browser: Browser,
    pub credential: Credential,
    pub account: Account,
}

impl FromRequestParts<Arc<Board>> for Person {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, board: &Arc<Board>) -> Result<Self> {
        let Ok(browser) = Browser::from_request_parts(parts, board).await;
        let credential = browser.credential().ok_or(Refusal::Unauthenticated)?;
        let account = board.control.instance_query(credential.clone(), account::get).await?;
        Ok(Self { browser, credential, account })
    }
}

impl Person {
    /// The same form of the same page, sent twice, acts once. The page's own random part is not
    /// stored, so the digest tells nothing of a secret in the form.
    pub fn idempotency(&self) -> Option<Idempotency> {
        let submitted = &self.browser.submitted;
        let key = text::digest(format!("{} {}", self.browser.uri, submitted.encoded()));
        submitted.get("_once").map(|_| Idempotency { fingerprint: key.clone(), key })
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Instance<'_>) -> control::Result<T> + Send + 'static,
    ) -> Result<T> {
        Ok(self.browser.control().instance_query(self.credential.clone(), query).await?)
    }

    /// Runs a command that belongs to no one company.
    pub async fn act(
        &self,
        command: impl FnOnce(&Instance<'_>) -> control::Result<Done> + Send + 'static,
    ) -> Result {
        let (control, credential) = (self.browser.control(), self.credential.clone());
        let done = control.instance_command(credential, self.idempotency(), command).await?;
        done.value.respond(&self.browser)
    }
}

/// A request under `/c/{company}/`.
#[derive(Clone)]
pub struct Visit(Arc<Scene>);

impl std::ops::Deref for Visit {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.0
    }
}

impl FromRequestParts<Arc<Board>> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, board: &Arc<Board>) -> Result<Self> {
        let person = Person::from_request_parts(parts, board).await?;
        let prefix = input::path_part(parts, "company").await?;
        Ok(Self(Arc::new(Scene::new(person, &prefix).ok_or(Refusal::NotFound("company"))?)))
    }
}

impl Visit {
    /// Reads from one snapshot of the company.
    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&View<'_>) -> control::Result<T> + Send + 'static,
    ) -> Result<T> {
        let (scene, credential) = (Arc::clone(&self.0), self.person.credential.clone());
        let query = move |q: &Query<'_>, _| query(&View { q, scene: &scene });
        Ok(self.control().query(credential, self.company.id, query).await?)
    }

    /// Shows a screen inside the frame. So is a refusal to show it.
    pub async fn page(
        &self,
        section: Section,
        screen: impl FnOnce(&View<'_>) -> control::Result<Screen> + Send + 'static,
    ) -> Result {
        let page = self.read(move |v| {
            let (status, screen) = match screen(v).map_err(Failure::from) {
                Ok(screen) => (StatusCode::OK, screen),
                Err(failure) => {
                    let home = html! { a.button href=(v.links.home()) { "Go home" } };
                    let body = ui::empty(&failure.in_words(), home);
                    (failure.status(), Screen::new("Nothing to show", body))
                }
            };
            Ok((status, frame::around(v, section, screen)?))
        });
        let mut response = page.await?.into_response();
        Done::mark_shown(&self.person.browser, &mut response);
        Ok(response)
    }

    /// Runs a form's command, once however often the form is sent.
    pub async fn act(
        &self,
        command: impl FnOnce(&mut Command<'_>, &Links) -> control::Result<Done> + Send + 'static,
    ) -> Result {
        let (links, Person { credential, browser, .. }) = (self.links.clone(), &self.person);
        let (once, company) = (self.person.idempotency(), self.company.id);
        let done = self
            .control()
            .command_once(credential.clone(), company, once, move |cx, _| command(cx, &links));
        done.await?.value.respond(browser)
    }

    /// Runs a command whose result must not be stored, such as a new token.
    pub async fn command<T: Send + 'static>(
        &self,
        command: impl FnOnce(&mut Command<'_>) -> control::Result<T> + Send + 'static,
    ) -> Result<T> {
        let credential = self.person.credential.clone();
        Ok(self.control().command(credential, self.company.id, |cx, _| command(cx)).await?)
    }

    pub fn base(&self) -> Base {
        Base::of(&self.person.browser)
    }
}

/// Runs file or git work off the async threads.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Failure::unavailable)?
}
