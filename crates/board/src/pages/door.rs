//! The ways in and out: signing in, links from an invitation or the command line, and preferences.

use std::time::Duration;

use axum::extract::Path;
use axum::response::IntoResponse;
use bulldog_control::people::{invitation, sign_in, token::Minted};
use bulldog_model::person::{PASSWORD_MIN, TokenPurpose};

use super::prelude::*;
use crate::browser::{Browser, Jar};
use crate::{frame, links::Links, visit::Person};

const YEAR: Duration = Duration::from_hours(24 * 365);

pub fn routes() -> Routes {
    Routes::new()
        .route("/", get(choose_company))
        .route("/sign-in", get(sign_in_page).post(sign_in))
        .route("/sign-out", post(sign_out))
        .route("/enter/{token}", get(enter))
        .route("/join/{token}", get(invitation_page).post(join))
        .route("/reset/{token}", get(reset_page).post(reset))
        .route("/preferences", post(prefer))
}

#[derive(Deserialize)]
struct Choice {
    company: Option<String>,
}

async fn choose_company(person: Person, Params(choice): Params<Choice>) -> Result {
    let Person { browser, account, .. } = &person;
    let wanted = choice.company.or_else(|| browser.cookie(Jar::Company));
    let prefixes = || account.companies.iter().map(|(it, _)| &it.issue_prefix);
    let Some(prefix) = prefixes().find(|it| Some(*it) == wanted.as_ref()).or(prefixes().next())
    else {
        let body = html! {
            p { "Ask an owner for an invitation." }
            form method="post" action="/sign-out" data-plain { button { "Sign out" } }
        };
        return Ok(match account.id.is_operator() {
            true => browser.go_to("/welcome"),
            false => frame::alone(Some(browser), "You are in no company", body).into_response(),
        });
    };
    let mut response = browser.go_to(&Links::new(prefix).home());
    browser.remember(&mut response, Jar::Company, prefix, YEAR);
    Ok(response)
}

#[derive(Deserialize)]
struct Onward {
    next: Option<String>,
}

fn let_in(browser: &Browser, session: &Minted, next: Option<String>) -> Result {
    let mut response = browser.go_to(next.as_deref().unwrap_or("/"));
    let life = TokenPurpose::Session.life().unwrap_or(YEAR);
    browser.remember(&mut response, Jar::Session, &session.token, life);
    Ok(response)
}

/// A form that posts to the page's own address.
fn door(browser: &Browser, title: &str, fields: Markup, below: Markup) -> Result {
    let body =
        html! { form.stack method="post" action=(browser.uri.to_string()) { (fields) } (below) };
    Ok(frame::alone(Some(browser), title, body).into_response())
}

pub fn password_field(label: &str, name: &str) -> Markup {
    ui::field(
        label,
        html! { input type="password" name=(name) autocomplete="current-password" required; },
    )
}

pub fn new_password() -> Markup {
    let input = html! {
        input type="password" name="password" autocomplete="new-password" minlength=(PASSWORD_MIN) required;
    };
    ui::hinted("New password", format!("At least {PASSWORD_MIN} characters."), input)
}

async fn sign_in_page(browser: Browser) -> Result {
    let fields = html! {
        (ui::field("E-mail address", html! {
            input type="email" name="email" autocomplete="username" required autofocus;
        }))
        (password_field("Password", "password"))
        button.filled { "Sign in" }
    };
    let other_ways = html! {
        p.muted {
            "On the server's own machine, " code { "bulldog open" } " signs you in without a password. "
            "If you have forgotten yours, ask its operator for a link that resets it."
        }
    };
    door(&browser, "Sign in to Bulldog", fields, other_ways)
}

#[derive(Deserialize)]
struct Claim {
    #[serde(default)]
    email: String,
    name: Option<String>,
    password: String,
}

async fn sign_in(
    browser: Browser,
    Params(onward): Params<Onward>,
    Form(claim): Form<Claim>,
) -> Result {
    let session = sign_in::with_password(browser.control(), &claim.email, claim.password).await?;
    let_in(&browser, &session, onward.next)
}

async fn sign_out(browser: Browser) -> Result {
    if let Some(credential) = browser.credential() {
        match browser.control().instance_command(credential, None, sign_in::sign_out).await {
            Ok(_) | Err(control::Error::Refused(_)) => {}
            Err(failure) => return Err(failure.into()),
        }
    }
    let mut response = browser.go_to("/sign-in");
    browser.forget(&mut response, Jar::Session);
    Ok(response)
}

async fn enter(
    browser: Browser,
    Path(token): Path<String>,
    Params(onward): Params<Onward>,
) -> Result {
    let_in(&browser, &sign_in::with_link(browser.control(), token).await?, onward.next)
}

async fn invitation_page(browser: Browser, Path(token): Path<String>) -> Result {
    let offer = invitation::look(browser.control(), &token).await?;
    let fields = html! {
        p.muted { (ui::capital(&offer.inviter_name)) " invites you to be " (offer.role.with_article()) "." }
        (ui::field("E-mail address", html! { input autocomplete="username" value=(offer.email) readonly; }))
        @if offer.has_account { (password_field("Password", "password")) } @else {
            (ui::field("Your name", html! { input name="name" autocomplete="name" required autofocus; }))
            (new_password())
        }
        button.filled { "Join" }
    };
    door(&browser, &format!("Join {}", offer.company_name), fields, html! {})
}

async fn join(browser: Browser, Path(token): Path<String>, Form(claim): Form<Claim>) -> Result {
    let control = browser.control();
    let company = invitation::look(control, &token).await?.company_id;
    let session = invitation::accept(control, &token, claim.name, claim.password).await?;
    let credential = control::Credential::Bearer { token: session.token.clone(), run: None };
    let joined = control.query(credential, company, control::company::get).await?.company;
    let_in(&browser, &session, Some(Links::new(&joined.issue_prefix).home()))
}

async fn reset_page(browser: Browser) -> Result {
    let fields = html! { (new_password()) button.filled { "Set it and sign in" } };
    door(&browser, "Choose a new password", fields, html! {})
}

async fn reset(browser: Browser, Path(token): Path<String>, Form(claim): Form<Claim>) -> Result {
    let_in(&browser, &sign_in::recover(browser.control(), token, claim.password).await?, None)
}

async fn prefer(browser: Browser) -> Result {
    let mut response = Done::default().respond(&browser)?;
    match browser.submitted.get("theme") {
        Some(theme @ ("light" | "dark")) => {
            browser.remember(&mut response, Jar::Theme, theme, YEAR)
        }
        Some(_) => browser.forget(&mut response, Jar::Theme),
        None => {}
    }
    match browser.submitted.get("keys") {
        Some("false") => browser.remember(&mut response, Jar::NoKeys, "1", YEAR),
        Some(_) => browser.forget(&mut response, Jar::NoKeys),
        None => {}
    }
    Ok(response)
}
