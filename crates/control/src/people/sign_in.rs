//! The ways to a session: a password, a one-time link, and the link that resets a password.

use bulldog_model::id::UserId;
use bulldog_model::person::{self, TokenPurpose, User, UserToken};
use bulldog_model::refusal::Refusal;

use super::token::{self, Minted};
use super::{password, user};
use crate::{Control, Credential, Instance, Result};

pub async fn with_password(control: &Control, email: &str, password: String) -> Result<Minted> {
    let proof = password::prove(control, person::address(email)?, password).await?;
    control.register(Credential::System, |it| session(it, proof.redeem(it.tx)?.id)).await
}

/// A token for a link that signs the caller in elsewhere, once.
pub fn link(instance: &Instance<'_>) -> Result<Minted> {
    token::mint(instance, instance.require_person("sign in")?, TokenPurpose::SignIn, None)
}

pub async fn with_link(control: &Control, token: String) -> Result<Minted> {
    let enter = move |it: &Instance<'_>| {
        let link = token::of_link(it, &token, TokenPurpose::SignIn)?;
        it.tx.delete::<UserToken>(link.id)?;
        session(it, link.user_id)
    };
    control.register(Credential::System, enter).await
}

/// Ends the session or the personal token with which the request is made.
pub fn sign_out(instance: &Instance<'_>) -> Result<()> {
    instance.require_person("sign out")?;
    let none = Refusal::NothingToDo("this request was made with no session or personal token");
    token::revoke(instance, instance.caller.token.ok_or(none)?)
}

/// A token for a link that sets a new password. An account may reach companies that an owner does
/// not, so only the operator makes one.
pub fn recovery_link(instance: &Instance<'_>, email: &str) -> Result<Minted> {
    instance.require_operator("let a person reset their password")?;
    let user = instance.tx.user_with_address(&person::address(email)?)?;
    let id = user.ok_or(Refusal::NotFound("person"))?.id;
    token::revoke_all(instance, &id, &[TokenPurpose::Recovery])?;
    token::mint(instance, id, TokenPurpose::Recovery, None)
}

/// Sets the password, and ends every session and token that the account had.
pub async fn recover(control: &Control, token: String, password: String) -> Result<Minted> {
    let link = move |it: &Instance<'_>| token::of_link(it, &token, TokenPurpose::Recovery);
    control.instance_query(Credential::System, link.clone()).await?;
    let password_hash = Some(password::hash(control, password).await?);
    let reset = move |it: &Instance<'_>| {
        use TokenPurpose::{Personal, Recovery, Session, SignIn};
        let user = User { password_hash, ..user(it.tx, &link(it)?.user_id)? };
        it.tx.update(&user)?;
        password::forgive(it.tx, &user)?;
        token::revoke_all(it, &user.id, &[Personal, Session, SignIn, Recovery])?;
        session(it, user.id)
    };
    control.register(Credential::System, reset).await
}

pub(super) fn session(instance: &Instance<'_>, user: UserId) -> Result<Minted> {
    token::mint(instance, user, TokenPurpose::Session, None)
}
