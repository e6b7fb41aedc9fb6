//! What waits for a person passes to an owner when that person can no longer act.

use bulldog_model::id::UserId;
use bulldog_model::issue::{Halt, Issue, Party};
use bulldog_model::{event::Action, person::MemberRole};
use serde_json::json;

use crate::issue::transition;
use crate::{Command, Result, access, company};

/// For a person whose role has changed or ended.
pub(super) fn step_down(cx: &mut Command<'_>, id: &UserId) -> Result<()> {
    let company = cx.company.id;
    if access::role(cx.tx, company, id)? != Some(MemberRole::Owner) {
        // Otherwise they could come back by a link that they had kept.
        cx.tx.delete_invitations_by(company, id)?;
    }
    if !cx.takes_part(id)? {
        cx.tx.pass_approvals(company, id, &company::owner(cx)?)?;
        for issue in cx.tx.open_issues(company)? {
            if awaited(&mut cx.get(issue)?).any(|person| person == id) {
                cx.touch([issue]);
            }
        }
    }
    Ok(())
}

/// A step of settling, so that it also meets an issue that is reopened later. True if it changed
/// the issue, which is then settled again.
pub(crate) fn pass_on(cx: &mut Command<'_>, issue: &mut Issue) -> Result<bool> {
    let mut gone = Vec::new();
    for person in awaited(issue) {
        if !cx.takes_part(person)? {
            gone.push(person.clone());
        }
    }
    if gone.is_empty() {
        return Ok(false);
    }
    let heir = company::owner(cx)?;
    for person in awaited(issue).filter(|person| gone.contains(person)) {
        person.clone_from(&heir);
    }
    let details = json!({"identifier": issue.key, "from": gone[0], "to": heir});
    cx.record(Action::PassedToOwner, issue.id.0, details)?;
    transition::save(cx, issue)?;
    Ok(true)
}

/// Every place in which an issue names a person who is to act on it.
fn awaited(issue: &mut Issue) -> impl Iterator<Item = &mut UserId> {
    let escalated = match &mut issue.halt {
        Some(Halt::Escalated(escalation)) => Some(&mut escalation.to),
        Some(Halt::Stopped { .. }) | None => None,
    };
    let reviewing = issue.review.iter_mut().flat_map(|review| {
        review.stages.iter_mut().flat_map(|stage| &mut stage.participants).chain(&mut review.author)
    });
    let parties = reviewing.chain(issue.unblock.iter_mut().flat_map(|it| &mut it.owner));
    let people = parties.filter_map(|party| match party {
        Party::Person(person) => Some(person),
        Party::Agent(_) => None,
    });
    people.chain(escalated).chain(&mut issue.assignee_user_id).chain([&mut issue.requester])
}
