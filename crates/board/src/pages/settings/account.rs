//! The person's own name, password and tokens, which are the same in every company.

use bulldog_control::people::account::{self, AccountChange};
use bulldog_control::people::token;
use bulldog_model::id::KeyId;

use crate::pages::{door, prelude::*};
use crate::visit::Person;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/account", get(show))
        .route("/account", post(rename))
        .route("/account/password", post(set_password))
        .route("/account/tokens", post(change_tokens))
}

async fn show(visit: Visit) -> Result {
    let tokens = visit.person.read(|instance| token::list(instance, Page::ALL)).await?.items;
    let body = move |v: &View<'_>| {
        let (me, form) = (&v.person.account, |path| v.form(path).needs(super::Viewer));
        let tokens = html! {
            .stack {
                p.muted { "A token lets a script or the command line act as you." }
                @if !tokens.is_empty() {
                    ul.rows {
                        @for it in &tokens {
                            li.row id={ "token-" (it.id) } {
                                span.grow.clip { (it.name.as_deref().unwrap_or_default()) }
                                span.muted { (v.ago(it.created_at)) }
                                (form("/account/tokens").carrying("revoke", it.id).confirm(
                                    &format!("revoke-{}", it.id),
                                    "Revoke",
                                    "Whatever uses this token stops working.",
                                ))
                            }
                        }
                    }
                }
                (form("/account/tokens").id("new-token").body(html! {
                    input name="name" aria-label="Name of the token" placeholder="What it is for"
                        required;
                    button { "Make a token" }
                }))
            }
        };
        let unnamed = me.email.is_none().then_some("Give your e-mail address first.");
        Ok(html! {
            (form("/account").stacked().id("profile").body(html! {
                (ui::columns(html! {
                    (ui::field("Your name", ui::required("name", &me.name)))
                    (ui::field("E-mail address", html! {
                        input type="email" name="email" value=[&me.email]
                            disabled[!me.id.is_operator()];
                    }))
                }))
                (ui::submit("Save"))
            }))
            (ui::part("password", "Password", form("/account/password").stacked().unless(unnamed).body(html! {
                (ui::columns(html! {
                    @if me.has_password {
                        (door::password_field("Present password", "present_password"))
                    }
                    (door::new_password())
                }))
                .cluster { button { "Set the password" } }
            })))
            (ui::part("tokens", "Personal tokens", tokens))
        })
    };
    super::tab(&visit, "/account", body).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    email: String,
    present_password: Option<String>,
    password: String,
    revoke: Option<KeyId>,
}

async fn rename(person: Person, Form(new): Form<Fields>) -> Result {
    let change = AccountChange { name: Some(new.name), email: filled(new.email) };
    person.act(|instance| account::update(instance, change).map(|_| Done::saying("Saved."))).await
}

async fn set_password(person: Person, Form(new): Form<Fields>) -> Result {
    account::set_password(
        person.browser.control(),
        person.credential.clone(),
        new.present_password,
        new.password,
    )
    .await?;
    Done::saying("The password is set, and your other sessions are ended.").respond(&person.browser)
}

async fn change_tokens(person: Person, Form(new): Form<Fields>) -> Result {
    if let Some(id) = new.revoke {
        return person
            .act(move |instance| token::revoke(instance, id).map(|()| Done::default()))
            .await;
    }
    let minted = person
        .browser
        .control()
        .register(person.credential.clone(), |it| token::create(it, new.name))
        .await?;
    Ok(person.browser.report(
        "The new token",
        true,
        ui::shown_once("Copy the token now. It is not shown again.", &minted.token),
    ))
}
