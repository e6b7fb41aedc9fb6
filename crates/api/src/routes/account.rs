//! Signing in, and the caller's own account.
//!
//! No request with a password is remembered under an idempotency key, and no reply with a token.

use axum::Extension;
use bulldog_control::Control;
use bulldog_control::people::{account, invitation, sign_in, token};
use bulldog_model::{id::KeyId, person::Door};

use super::prelude::*;
use crate::wire::{Account, AccountPatch, Acknowledged, InvitationOffer, Joining, LinkToken};
use crate::wire::{NewPersonalToken, OneTimeLink, PasswordChange, PasswordReset, PersonalToken};
use crate::wire::{RecoveryRequest, SignIn, SignedIn};
use crate::{access::PublicUrl, reply::Reply, reveal};

/// The routes that need no token.
pub fn open() -> Routes {
    Routes::new()
        .routes(routes!(sign_in_with_password))
        .routes(routes!(sign_in_with_link))
        .routes(routes!(reset_password))
        .routes(routes!(look_at_invitation))
        .routes(routes!(accept_invitation))
}

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(sign_out))
        .routes(routes!(create_sign_in_link))
        .routes(routes!(create_recovery_link))
        .routes(routes!(get_account, update_account))
        .routes(routes!(set_password))
        .routes(routes!(list_personal_tokens, create_personal_token))
        .routes(routes!(revoke_personal_token))
}

/// Start a session with an address and a password.
#[utoipa::path(post, path = "/auth/sign-in", security(()))]
async fn sign_in_with_password(
    Extension(control): Extension<Control>,
    Json(SignIn { email, password }): Json<SignIn>,
) -> Answer<One<SignedIn>> {
    Ok(Reply::of(sign_in::with_password(&control, &email, password).await?))
}

/// Start a session with a one-time sign-in link.
#[utoipa::path(post, path = "/auth/enter", security(()))]
async fn sign_in_with_link(
    Extension(control): Extension<Control>,
    Json(link): Json<LinkToken>,
) -> Answer<One<SignedIn>> {
    Ok(Reply::of(sign_in::with_link(&control, link.token).await?))
}

/// Set a new password with a recovery link. Every other session and token of the account ends.
#[utoipa::path(post, path = "/auth/reset", security(()))]
async fn reset_password(
    Extension(control): Extension<Control>,
    Json(reset): Json<PasswordReset>,
) -> Answer<One<SignedIn>> {
    Ok(Reply::of(sign_in::recover(&control, reset.token, reset.password).await?))
}

/// See what an invitation offers, without using it up.
#[utoipa::path(post, path = "/auth/invitation", security(()))]
async fn look_at_invitation(
    Extension(control): Extension<Control>,
    Json(link): Json<LinkToken>,
) -> Answer<One<InvitationOffer>> {
    Ok(Reply::of(invitation::look(&control, &link.token).await?))
}

/// Accept an invitation, with a new account or with the password of the present one.
#[utoipa::path(post, path = "/auth/join", security(()))]
async fn accept_invitation(
    Extension(control): Extension<Control>,
    Json(Joining { token, name, password }): Json<Joining>,
) -> Answer<One<SignedIn>> {
    Ok(Reply::of(invitation::accept(&control, &token, name, password).await?))
}

/// End the session or the personal token with which this request is made.
#[utoipa::path(post, path = "/auth/sign-out")]
async fn sign_out(call: Call) -> Answer<One<Acknowledged>> {
    call.instance_command(sign_in::sign_out).await
}

/// Make a link that signs you in elsewhere, once, within 15 minutes.
#[utoipa::path(post, path = "/auth/sign-in-links")]
async fn create_sign_in_link(
    call: Call,
    PublicUrl(server): PublicUrl,
) -> Answer<Created<OneTimeLink>> {
    let minted = call.control.register(call.credential, sign_in::link).await?;
    Ok(Reply::of(OneTimeLink::new(Door::Enter, &server, minted)))
}

/// Make a link with which a person sets a new password, once, within a day. For the operator.
#[utoipa::path(post, path = "/auth/recovery-links")]
async fn create_recovery_link(
    call: Call,
    PublicUrl(server): PublicUrl,
    Json(RecoveryRequest { email }): Json<RecoveryRequest>,
) -> Answer<Created<OneTimeLink>> {
    let minted =
        call.control.register(call.credential, move |it| sign_in::recovery_link(it, &email));
    Ok(Reply::of(OneTimeLink::new(Door::Reset, &server, minted.await?)))
}

/// Read your account, with your companies and your role in each.
#[utoipa::path(get, path = "/me")]
async fn get_account(call: Call) -> Answer<One<Account>> {
    call.instance_query(account::get).await
}

/// Change your name.
#[utoipa::path(patch, path = "/me")]
async fn update_account(call: Call, Json(patch): Json<AccountPatch>) -> Answer<One<Account>> {
    call.instance_command(|it| account::update(it, patch.into())).await
}

/// Set your password. Your other sessions end.
#[utoipa::path(put, path = "/me/password")]
async fn set_password(call: Call, Json(new): Json<PasswordChange>) -> Answer<One<Acknowledged>> {
    account::set_password(&call.control, call.credential, new.current_password, new.password)
        .await?;
    Ok(Reply::of(()))
}

/// List your personal tokens.
#[utoipa::path(get, path = "/me/tokens", params(PageQuery))]
async fn list_personal_tokens(call: Call, Paging(page): Paging) -> Answer<List<PersonalToken>> {
    call.instance_query(move |it| token::list(it, page)).await
}

/// Create a personal token, which acts as you until it is revoked.
#[utoipa::path(post, path = "/me/tokens")]
async fn create_personal_token(
    call: Call,
    Json(new): Json<NewPersonalToken>,
) -> Answer<Created<PersonalToken>> {
    let created = reveal::once(|door| {
        call.instance_command(|it| {
            let token::Minted { token, record } = token::create(it, new.name)?;
            let made = PersonalToken { token: Some(token), ..record.into() };
            Ok(door.pass(made, |it| it.token = None))
        })
    });
    created.await
}

/// Revoke a personal token.
#[utoipa::path(delete, path = "/me/tokens/{tokenId}")]
async fn revoke_personal_token(call: Call, At(id): At<KeyId>) -> Answer<One<Acknowledged>> {
    call.instance_command(move |it| token::revoke(it, id)).await
}
