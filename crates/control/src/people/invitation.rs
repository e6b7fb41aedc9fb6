//! Invitations: a link that lets one address into a company, once.

use bulldog_model::id::{CompanyId, InvitationId, UserId};
use bulldog_model::person::{self, INVITATION_LIFE, Invitation, MemberRole, Membership, User};
use bulldog_model::{actor::Actor, event::Action, refusal::Refusal, text, time::Timestamp};
use serde_json::json;

use super::token::Minted;
use super::{DEED, password, sign_in, user};
use crate::access::{self, TokenKind};
use crate::{Command, Control, Credential, Instance, Page, Paged, Pending, Query, Result};

/// Returns the token too. It replaces an earlier invitation to the same address.
pub fn create(cx: &mut Command<'_>, email: &str, role: MemberRole) -> Result<(Invitation, String)> {
    let (invited_by, email) = (cx.require_owner(DEED)?, person::address(email)?);
    if let Some(user) = cx.tx.user_with_address(&email)?
        && access::role(cx.tx, cx.company.id, &user.id)?.is_some()
    {
        return Err(Refusal::AlreadyMember(email).into());
    }
    let token = TokenKind::Invitation.mint(cx.world());
    cx.tx.delete_invitation_to(cx.company.id, &email)?;
    let invitation = Invitation {
        id: cx.new_id(),
        company_id: cx.company.id,
        email,
        role,
        token_hash: text::digest(&token),
        invited_by,
        created_at: cx.now,
        expires_at: cx.now + INVITATION_LIFE,
    };
    cx.tx.insert(&invitation)?;
    // Agents read the history, so it holds no address.
    let details = json!({"invitationId": invitation.id, "role": role});
    cx.record(Action::PersonInvited, cx.company.id.0, details)?;
    Ok((invitation, token))
}

/// Those that can still be accepted, by address.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Invitation>> {
    q.require_owner(DEED)?;
    Ok(q.tx.invitations(q.company.id, q.now, page)?)
}

pub fn revoke(cx: &mut Command<'_>, id: InvitationId) -> Result<()> {
    cx.require_owner(DEED)?;
    cx.tx.delete::<Invitation>(cx.get::<Invitation>(id)?.id)?;
    cx.record(Action::InvitationRevoked, cx.company.id.0, json!({"invitationId": id})).map(drop)
}

/// What the holder of a link is shown.
#[derive(Clone, Debug)]
pub struct Offer {
    pub company_id: CompanyId,
    pub company_name: String,
    pub inviter_name: String,
    pub email: String,
    pub role: MemberRole,
    /// If so, joining takes that account's present password, and no name.
    pub has_account: bool,
    pub expires_at: Timestamp,
}

pub fn look(control: &Control, token: &str) -> Pending<Offer> {
    let hash = text::digest(token);
    control.instance_query(Credential::System, move |it| {
        let Invitation { company_id, email, role, invited_by, expires_at, .. } = open(it, &hash)?;
        let company = it.tx.find::<bulldog_model::company::Company>(company_id)?;
        Ok(Offer {
            company_id,
            company_name: company.ok_or(Refusal::DeadLink)?.name,
            inviter_name: user(it.tx, &invited_by)?.name,
            has_account: it.tx.user_with_address(&email)?.is_some(),
            email,
            role,
            expires_at,
        })
    })
}

/// Makes an account with this name and password, or takes the password of the one that the
/// address has. Gives a session.
pub async fn accept(
    control: &Control,
    token: &str,
    name: Option<String>,
    password: String,
) -> Result<Minted> {
    let (offer, hash) = (look(control, token).await?, text::digest(token));
    if offer.has_account {
        let proof = password::prove(control, offer.email, password).await?;
        return enter(control, hash, |it| proof.redeem(it.tx)).await;
    }
    let name = person::name(&name.unwrap_or_default())?;
    let password_hash = Some(password::hash(control, password).await?);
    let register = move |it: &Instance<'_>| {
        if it.tx.user_with_address(&offer.email)?.is_some() {
            return Err(Refusal::NameTaken(offer.email).into());
        }
        let id = UserId(it.shared.world.new_id().to_string());
        let user = User { id, name, email: Some(offer.email), password_hash };
        it.tx.insert(&user)?;
        Ok(user)
    };
    enter(control, hash, register).await
}

fn enter(
    control: &Control,
    hash: String,
    who: impl FnOnce(&Instance<'_>) -> Result<User> + Send + 'static,
) -> Pending<Minted> {
    control.register(Credential::System, move |it| {
        open(it, &hash)?;
        let user = who(it)?;
        admit(it, &hash, &user)?;
        sign_in::session(it, user.id)
    })
}

fn admit(instance: &Instance<'_>, hash: &str, user: &User) -> Result<CompanyId> {
    let company = instance.tx.lock_company(open(instance, hash)?.company_id)?;
    // The command that had the lock may have revoked it.
    let Invitation { id, company_id, email, role, .. } = open(instance, hash)?;
    if user.email.as_ref() != Some(&email) {
        return Err(Refusal::broken("token", format!("is an invitation to {email}")).into());
    } else if access::role(instance.tx, company_id, &user.id)?.is_some() {
        return Err(Refusal::AlreadyMember(email).into());
    }
    let (user_id, created_at) = (user.id.clone(), instance.now);
    instance.tx.delete::<Invitation>(id)?;
    instance.tx.insert(&Membership { company_id, user_id, role, created_at })?;
    instance.command_as(Actor::Person(user.id.clone()), company.ok_or(Refusal::DeadLink)?, |cx| {
        let details = json!({"userId": user.id, "name": user.name, "role": role});
        cx.record(Action::PersonJoined, company_id.0, details).map(|_| company_id)
    })
}

fn open(instance: &Instance<'_>, hash: &str) -> Result<Invitation> {
    Ok(instance.tx.invitation_with_token(hash, instance.now)?.ok_or(Refusal::DeadLink)?)
}
