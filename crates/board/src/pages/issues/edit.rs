//! The form behind every menu and every drop: one field of one issue or of many, with its undoing.

use bulldog_control::issue::{self, IssueChange, IssueUpdate, Updated};
use bulldog_control::{Command, Query};
use bulldog_model::id::{GoalId, IssueId, ProjectId};
use bulldog_model::issue::{Issue, IssueStatus, Party};
use bulldog_model::{refusal::Refusal, text};

use crate::pages::prelude::*;

const AT_ONCE_MAX: usize = 500;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/issues/edit", post(edit))
}

#[derive(Clone, Copy, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Field {
    Status,
    Priority,
    Assignee,
    Project,
    Goal,
    Parent,
}

impl Field {
    fn change(self, q: &Query<'_>, value: &str) -> control::Result<IssueChange> {
        let mut change = IssueChange::default();
        match self {
            Self::Status => change.status = word("status", value)?,
            Self::Priority => change.priority = word("priority", value)?,
            Self::Assignee => assign(&mut change, Roster::party(q, value)?),
            Self::Project => {
                change.project_id = Some(Ref::<ProjectId>::from(value.to_owned()).find_any(q)?)
            }
            Self::Goal => change.goal_id = Some(Ref::<GoalId>::from(value.to_owned()).find_any(q)?),
            Self::Parent => {
                change.parent_id = Some(Ref::<IssueId>::from(value.to_owned()).find_any(q)?)
            }
        }
        Ok(change)
    }

    fn value(self, q: &Query<'_>, roster: &Roster, issue: &Issue) -> control::Result<String> {
        Ok(match self {
            Self::Status => issue.status.to_string(),
            Self::Priority => issue.priority.to_string(),
            Self::Assignee => roster.assignee(q, issue)?.0,
            Self::Project => choices::value_of(issue.project_id),
            Self::Goal => choices::value_of(issue.goal_id),
            Self::Parent => choices::value_of(issue.parent_id),
        })
    }
}

pub fn assign(change: &mut IssueChange, party: Option<Party>) {
    let (agent, person) = match party {
        Some(Party::Agent(id)) => (Some(id), None),
        Some(Party::Person(id)) => (None, Some(id)),
        None => (None, None),
    };
    (change.assignee_agent_id, change.assignee_user_id) = (Some(agent), Some(person));
}

fn apply(cx: &mut Command<'_>, id: IssueId, change: IssueChange) -> control::Result<Updated> {
    // Whoever drags a card to Done means to accept its work, which this would leave unmerged.
    if change.status == Some(IssueStatus::Done) && issue::get(cx, id)?.issue.delivery.is_some() {
        let why = "its changes are not merged. Merge them on its Changes tab, or cancel it";
        return Err(Refusal::NothingToDo(why).into());
    }
    issue::update(cx, id, IssueUpdate { change, ..IssueUpdate::default() })
}

/// The field has one value for all of the issues, or one for each.
async fn edit(visit: Visit) -> Result {
    let sent = visit.person.browser.submitted.clone();
    let field = sent.0.iter().find_map(|(name, _)| name.parse::<Field>().ok());
    let field = field.ok_or(Failure::bad("Choose what to change."))?;
    let (keys, values) = (sent.all("issue"), sent.all(&field.to_string()));
    if !(1..=AT_ONCE_MAX).contains(&keys.len()) {
        return Err(Failure::bad(format!("Select from 1 to {AT_ONCE_MAX} issues.")));
    }
    let edited = visit.act(move |cx, links| {
        let (roster, mut undo, mut said) = (Roster::of(cx)?, Vec::new(), String::new());
        let mut can_undo = true;
        for (key, value) in keys.iter().zip(values.iter().cycle()) {
            let id = Ref::<IssueId>::from(key.clone()).find(cx)?;
            let updated = apply(cx, id, field.change(cx, value)?).map_err(|why| match why {
                control::Error::Refused(why) if keys.len() > 1 => {
                    let why = Failure::from(why).in_words();
                    Refusal::invalid(
                        "",
                        format!("{key} stays as it is, and so do the others. {why}"),
                    )
                    .into()
                }
                other => other,
            })?;
            let was = &updated.before.issue;
            // Putting the value back would start the work again, not bring its review back.
            can_undo &= was.is_under_review() == updated.issue.issue.is_under_review()
                && was.delivery.is_some() == updated.issue.issue.delivery.is_some();
            let before = field.value(cx, &roster, was)?;
            undo.extend([("issue".to_owned(), key.clone()), (field.to_string(), before)]);
            said = ui::what_follows(&updated.issue);
        }
        if keys.len() > 1 {
            said = format!("Changed the {field} of {}.", text::count(keys.len() as u64, "issue"));
        }
        let done = Done::saying(said);
        Ok(if can_undo { done.undo(links.to("issues/edit"), undo) } else { done })
    });
    edited.await
}
