//! The people of a company, and their roles.

pub mod account;
pub mod invitation;
mod password;
pub mod sign_in;
pub(crate) mod succession;
pub mod token;

use bulldog_model::id::{CompanyId, UserId};
use bulldog_model::person::{MemberRole, User};
use bulldog_model::{event::Action, refusal::Refusal, time::Timestamp};
use bulldog_store::Tx;
use serde_json::json;

pub(crate) use self::password::Hasher;
use crate::{Command, Control, Credential, Page, Paged, Pending, Query, Result, access, company};

const DEED: &str = "manage people";

#[derive(Clone, Debug)]
pub struct Member {
    pub id: UserId,
    pub name: String,
    /// Agents are not shown it.
    pub email: Option<String>,
    pub role: MemberRole,
    pub since: Timestamp,
}

/// An account is never deleted, so that what a person did keeps their name.
fn user(tx: &Tx, id: &UserId) -> Result<User> {
    Ok(tx.find(id.clone())?.ok_or(Refusal::NotFound("person"))?)
}

impl Query<'_> {
    /// What others call a person, also one who has left.
    pub fn person_name(&self, id: &UserId) -> Result<String> {
        Ok(self.tx.find::<User>(id.clone())?.map_or_else(|| id.to_string(), |user| user.name))
    }

    /// What a sentence for the caller calls a person.
    pub(crate) fn name_or_you(&self, id: &UserId) -> Result<String> {
        if self.actor.person() == Some(id) { Ok("you".to_owned()) } else { self.person_name(id) }
    }

    /// Whether work and decisions can be given to a person.
    pub(crate) fn takes_part(&self, id: &UserId) -> Result<bool> {
        Ok(access::role(self.tx, self.company.id, id)? >= Some(MemberRole::Member))
    }

    /// Checks a person whom the caller named in `field`.
    pub(crate) fn require_participant(&self, field: &'static str, id: &UserId) -> Result<()> {
        match access::role(self.tx, self.company.id, id)? {
            None => Err(Refusal::UnknownReference { field }.into()),
            Some(MemberRole::Viewer) => {
                Err(Refusal::broken(field, "is a viewer, who can take no work").into())
            }
            Some(MemberRole::Member | MemberRole::Owner) => Ok(()),
        }
    }

    pub(crate) fn person_or_owner(&self, id: Option<&UserId>) -> Result<UserId> {
        match id {
            Some(id) if self.takes_part(id)? => Ok(id.clone()),
            _ => company::owner(self),
        }
    }
}

/// The operator, then the others in the order in which they joined.
pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Member>> {
    let joined = q.tx.memberships(q.company.id)?.into_iter().map(|it| it.user_id);
    Paged::slice([UserId::operator()].into_iter().chain(joined), page).try_map(|id| get(q, &id))
}

pub fn get(q: &Query<'_>, id: &UserId) -> Result<Member> {
    let (role, since) = match q.tx.membership(q.company.id, id)? {
        Some(membership) => (membership.role, membership.created_at),
        None if id.is_operator() => (MemberRole::Owner, q.company.created_at),
        None => return Err(Refusal::NotFound("person").into()),
    };
    let User { id, name, email, .. } = user(q.tx, id)?;
    Ok(Member { id, name, email: email.filter(|_| !q.actor.is_agent()), role, since })
}

pub fn set_role(cx: &mut Command<'_>, id: &UserId, role: MemberRole) -> Result<Member> {
    let member = changeable(cx, id)?;
    if role != member.role {
        cx.tx.set_role(cx.company.id, id, role)?;
        let details = json!({"userId": id, "name": member.name, "role": role, "was": member.role});
        cx.record(Action::RoleChanged, cx.company.id.0, details)?;
        succession::step_down(cx, id)?;
    }
    Ok(Member { role, ..member })
}

/// Their account stays, with whatever other companies it has.
pub fn remove(cx: &mut Command<'_>, id: &UserId) -> Result<Member> {
    let member = changeable(cx, id)?;
    cx.tx.end_membership(cx.company.id, id)?;
    cx.record(Action::PersonRemoved, cx.company.id.0, json!({"userId": id, "name": member.name}))?;
    succession::step_down(cx, id)?;
    Ok(member)
}

/// The operator's place is fixed, which is why no company can lose its last owner.
fn changeable(q: &Query<'_>, id: &UserId) -> Result<Member> {
    q.require_owner(DEED)?;
    if id.is_operator() {
        return Err(Refusal::OperatorStays.into());
    }
    get(q, id)
}

const LOOK: &str = "keep a place in the company's history";

/// The number of the last event that the caller has seen, if they have ever looked.
pub fn last_look(q: &Query<'_>) -> Result<Option<u64>> {
    Ok(q.tx.last_look(q.company.id, &q.require_person(LOOK)?)?)
}

/// Gives the number that was stored, which is at most that of the last event. It is no change to
/// the company, so viewers may set it too.
pub fn set_last_look(
    control: &Control,
    credential: Credential,
    company: CompanyId,
    seq: u64,
) -> Pending<u64> {
    control.write(credential, move |it| {
        it.lock(&company)??;
        let seq = seq.min(it.tx.last_event_seq(company)?);
        it.tx.set_last_look(company, &it.require_person(LOOK)?, seq)?;
        Ok(seq)
    })
}
