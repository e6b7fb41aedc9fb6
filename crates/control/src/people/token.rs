//! A person's tokens. Only hashes are stored, so a token must not go into a remembered reply.

use bulldog_model::id::{KeyId, UserId};
use bulldog_model::person::{TokenPurpose, UserToken};
use bulldog_model::{refusal::Refusal, text};

use crate::access::TokenKind;
use crate::{Instance, Page, Paged, Result};

const DEED: &str = "have personal tokens";

/// A token at the one moment at which it can be read.
#[derive(Clone)]
pub struct Minted {
    pub token: String,
    pub record: UserToken,
}

pub fn create(instance: &Instance<'_>, name: String) -> Result<Minted> {
    let user = instance.require_person(DEED)?;
    mint(instance, user, TokenPurpose::Personal, Some(text::line("name", name)?))
}

/// The caller's personal tokens, oldest first.
pub fn list(instance: &Instance<'_>, page: Page) -> Result<Paged<UserToken>> {
    Ok(instance.tx.tokens_of(&instance.require_person(DEED)?, TokenPurpose::Personal, page)?)
}

pub fn revoke(instance: &Instance<'_>, id: KeyId) -> Result<()> {
    let user = instance.require_person(DEED)?;
    let token = instance.tx.find::<UserToken>(id)?.filter(|it| it.user_id == user);
    instance.tx.delete::<UserToken>(token.ok_or(Refusal::NotFound("token"))?.id)?;
    recheck_streams(instance, &user)
}

pub(super) fn mint(
    instance: &Instance<'_>,
    user_id: UserId,
    purpose: TokenPurpose,
    name: Option<String>,
) -> Result<Minted> {
    let (world, now) = (instance.shared.world.as_ref(), instance.now);
    let token = TokenKind::Person.mint(world);
    instance.tx.forget_expired_tokens(&user_id, now)?;
    let record = UserToken {
        id: world.new_id().into(),
        user_id,
        purpose,
        name,
        token_hash: text::digest(&token),
        created_at: now,
        expires_at: purpose.life().map(|life| now + life),
    };
    instance.tx.insert(&record)?;
    Ok(Minted { token, record })
}

/// The token of a link that is still good.
pub(super) fn of_link(
    instance: &Instance<'_>,
    token: &str,
    purpose: TokenPurpose,
) -> Result<UserToken> {
    let found = instance.tx.user_token(&text::digest(token), instance.now)?;
    Ok(found.filter(|it| it.purpose == purpose).ok_or(Refusal::DeadLink)?)
}

/// Spares the token with which the request was made.
pub(super) fn revoke_all(
    instance: &Instance<'_>,
    user: &UserId,
    purposes: &[TokenPurpose],
) -> Result<()> {
    for purpose in purposes {
        let tokens = instance.tx.tokens_of(user, *purpose, Page::ALL)?.items;
        for token in tokens.iter().filter(|it| Some(it.id) != instance.caller.token) {
            instance.tx.delete::<UserToken>(token.id)?;
        }
    }
    recheck_streams(instance, user)
}

/// A live stream checks its token whenever it looks for events.
fn recheck_streams(instance: &Instance<'_>, user: &UserId) -> Result<()> {
    for company in crate::company::of(instance, user, Page::ALL)?.items {
        instance.signal(crate::signals::Signal::Events(company.id));
    }
    Ok(())
}
