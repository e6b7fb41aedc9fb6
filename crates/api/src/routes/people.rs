//! A company's people and invitations.

use bulldog_control::people::{self, invitation};
use bulldog_model::id::{CompanyId, InvitationId, UserId};
use bulldog_model::person::{Door, MemberRole};

use super::prelude::*;
use crate::wire::{Acknowledged, Invitation, LastLook, NewInvitation, Person, RoleChange};
use crate::{access::PublicUrl, reply::Reply, reveal};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_people))
        .routes(routes!(set_role, remove_person))
        .routes(routes!(list_invitations, invite))
        .routes(routes!(revoke_invitation))
        .routes(routes!(get_last_look, set_last_look))
}

/// List a company's people, the operator first.
#[utoipa::path(get, path = "/companies/{companyId}/people", params(PageQuery))]
async fn list_people(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Person>> {
    call.query(company, move |q, _| people::list(q, page)).await
}

/// Change a person's role. For owners.
#[utoipa::path(patch, path = "/companies/{companyId}/people/{person}")]
async fn set_role(
    call: Call,
    At((company, id)): At<(CompanyId, String)>,
    Json(change): Json<RoleChange>,
) -> Answer<One<Person>> {
    call.command(company, move |cx, _| people::set_role(cx, &UserId(id), change.role)).await
}

/// Remove a person. What waited for them passes to an owner. For owners.
#[utoipa::path(delete, path = "/companies/{companyId}/people/{person}")]
async fn remove_person(
    call: Call,
    At((company, id)): At<(CompanyId, String)>,
) -> Answer<One<Person>> {
    call.command(company, |cx, _| people::remove(cx, &UserId(id))).await
}

/// List the invitations that can still be accepted. For owners.
#[utoipa::path(get, path = "/companies/{companyId}/invitations", params(PageQuery))]
async fn list_invitations(
    call: Call,
    At(company): At<CompanyId>,
    Paging(page): Paging,
) -> Answer<List<Invitation>> {
    call.query(company, move |q, _| invitation::list(q, page)).await
}

/// Make an invitation link, in place of any earlier one for the address. For owners.
#[utoipa::path(post, path = "/companies/{companyId}/invitations")]
async fn invite(
    call: Call,
    At(company): At<CompanyId>,
    PublicUrl(server): PublicUrl,
    Json(new): Json<NewInvitation>,
) -> Answer<Created<Invitation>> {
    let role = new.role.unwrap_or(MemberRole::Member);
    let created = reveal::once(|door| {
        call.command(company, move |cx, _| {
            let (made, token) = invitation::create(cx, &new.email, role)?;
            let link = Some(Door::Join.link(&server, &token));
            Ok(door.pass(Invitation { link, ..made.into() }, |it| it.link = None))
        })
    });
    created.await
}

/// Revoke an invitation. For owners.
#[utoipa::path(delete, path = "/companies/{companyId}/invitations/{invitationId}")]
async fn revoke_invitation(
    call: Call,
    At((company, id)): At<(CompanyId, InvitationId)>,
) -> Answer<One<Acknowledged>> {
    call.command(company, move |cx, _| invitation::revoke(cx, id)).await
}

/// Read how far you have read the company's history.
#[utoipa::path(get, path = "/companies/{companyId}/last-look")]
async fn get_last_look(call: Call, At(company): At<CompanyId>) -> Answer<One<LastLook>> {
    call.query(company, |q, _| Ok(LastLook { seq: people::last_look(q)?.unwrap_or(0) })).await
}

/// Say how far you have read the company's history.
#[utoipa::path(put, path = "/companies/{companyId}/last-look")]
async fn set_last_look(
    call: Call,
    At(company): At<CompanyId>,
    Json(look): Json<LastLook>,
) -> Answer<One<LastLook>> {
    let seq = people::set_last_look(&call.control, call.credential, company, look.seq).await?;
    Ok(Reply::of(LastLook { seq }))
}
