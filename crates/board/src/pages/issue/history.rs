//! An issue's comments, runs and changes, in the order in which they came.

use bulldog_control::run::{self, RunView};
use bulldog_control::{ActivityFilter, RunFilter, activity, agent, comment};
use bulldog_model::event::{Action, EntityKind, Event};
use bulldog_model::{comment::Comment, id::UserId, issue::Issue, phrase, text};

use crate::pages::prelude::*;

/// How many of each kind of entry are shown at first, and at most.
const USUAL: u32 = 30;
const MOST: u32 = 1_000;
/// The most characters of a comment that are shown without asking.
const EXCERPT: usize = 8_000;

#[derive(Deserialize)]
pub struct Shown {
    history: Option<u32>,
    /// The number of the comment that is shown whole.
    whole: Option<u64>,
}

enum Entry {
    Comment(Comment),
    /// In a row, and all with the same result.
    Runs(Vec<RunView>),
    Change(Event, String),
}

pub fn section(v: &View<'_>, issue: &Issue, shown: &Shown) -> control::Result<Markup> {
    let page = Page::first(shown.history.unwrap_or(USUAL).clamp(1, MOST));
    let comments = comment::list(v.q, issue.id, true, None, page)?;
    let runs = run::list(
        v.q,
        &RunFilter { issue: Some(issue.id), jobs: true, ..Default::default() },
        page,
    )?;
    let own = ActivityFilter {
        entity_kind: Some(EntityKind::Issue),
        entity_id: Some(issue.id.0),
        agent: None,
    };
    let events = activity::list(v.q, &own, Page::first(4 * page.limit))?;
    // Before the oldest entry of a list that is cut, the others would tell half of the story.
    let horizon = [
        comments.next_offset.and(comments.items.last().map(|it| it.seq)),
        runs.next_offset.and(runs.items.last().map(|it| it.run.seq)),
        events.next_offset.and(events.items.last().map(|it| it.seq)),
    ];
    let horizon = horizon.into_iter().flatten().max();

    let mut all: Vec<_> =
        comments.items.into_iter().map(|it| (it.seq, Entry::Comment(it))).collect();
    // A live run stands last, however much has been said since it began.
    let place = |it: &RunView| if it.run.status.is_terminal() { it.run.seq } else { u64::MAX };
    all.extend(runs.items.into_iter().map(|it| (place(&it), Entry::Runs(vec![it]))));
    for event in events.items {
        all.extend(deed(v, &event)?.map(|words| (event.seq, Entry::Change(event, words))));
    }
    all.retain(|(seq, _)| Some(*seq) >= horizon);
    all.sort_by_key(|(seq, _)| *seq);

    let body = html! {
        @if horizon.is_some() && page.limit < MOST {
            p {
                a.muted href=(v.with(&[("history", &(4 * page.limit).to_string())])) {
                    "Show earlier entries"
                }
            }
        }
        ol.history {
            @for entry in folded(all.into_iter().map(|(_, entry)| entry)) {
                @match entry {
                    Entry::Comment(it) => (comment_entry(v, &it, shown.whole == Some(it.seq))?),
                    Entry::Runs(runs) => (runs_entry(v, &runs)),
                    Entry::Change(event, words) => li.change.muted id={ "event-" (event.seq) } {
                        (ui::capital(&comment::author_name(v.q, &event.actor)?))
                        " " (v.sentence(&words)) " · " (v.ago(event.created_at))
                    },
                }
            }
        }
    };
    Ok(ui::part("history", "Activity", body))
}

fn folded(entries: impl Iterator<Item = Entry>) -> Vec<Entry> {
    let result = |it: &RunView| (it.run.agent_id, State::from(&it.run), ui::run::upshot(it));
    let mut all = Vec::new();
    for entry in entries {
        match (all.last_mut(), entry) {
            (Some(Entry::Runs(earlier)), Entry::Runs(next))
                if result(&earlier[0]) == result(&next[0]) =>
            {
                earlier.extend(next)
            }
            (_, entry) => all.push(entry),
        }
    }
    all
}

fn runs_entry(v: &Scene, runs: &[RunView]) -> Markup {
    let Some((last, earlier)) = runs.split_last() else { return html! {} };
    let glimpse = v.glimpse(&last.run, 3);
    html! {
        li.rows id={ "runs-" (runs[0].run.id) } {
            @if !earlier.is_empty() {
                details {
                    summary.row.muted {
                        (text::count(earlier.len() as u64, "earlier run")) " with the same result"
                    }
                    @for view in earlier { (v.run_row(view, false)) }
                }
            }
            (v.run_row(last, false))
            @if !glimpse.is_empty() { pre.glimpse { @for line in glimpse { span.clip { (line) } } } }
        }
    }
}

pub fn comment_entry(v: &View<'_>, comment: &Comment, whole: bool) -> control::Result<Markup> {
    let (id, body) = (format!("comment-{}", comment.seq), &comment.body);
    let shown = if whole { body } else { text::head(body, EXCERPT) };
    Ok(html! {
        li.comment id=(id) {
            p {
                strong { (ui::capital(&comment::author_name(v.q, &comment.author)?)) }
                " " span.meta { (v.ago(comment.created_at)) }
            }
            (v.markdown(shown))
            @if shown.len() < body.len() {
                p {
                    a.muted href={ (v.with(&[("whole", &comment.seq.to_string())])) "#" (id) } {
                        "Show all of it"
                    }
                }
            }
        }
    })
}

/// What the event's actor did. Absent for what a comment or a run shows already.
fn deed(v: &View<'_>, event: &Event) -> control::Result<Option<String>> {
    let detail = |name: &str| event.details[name].as_str().unwrap_or_default();
    Ok(Some(match event.action {
        Action::IssueCreated => "filed it".to_owned(),
        Action::IssueUpdated => return edits(v, event),
        Action::ChildCreated => format!("added the child {}", detail("identifier")),
        Action::IssueStopped => "stopped it".to_owned(),
        Action::IssueResumed => "resumed it".to_owned(),
        Action::WorkGivenUp => "gave up its work on another node".to_owned(),
        Action::Escalated => "gave it up to a person".to_owned(),
        Action::MergeRequested => "asked for it to be merged".to_owned(),
        Action::HoldCreated => "put it on hold".to_owned(),
        Action::HoldReleased => "released the hold".to_owned(),
        Action::ApprovalLinked => "asked for an approval".to_owned(),
        Action::InteractionCreated => "asked a question".to_owned(),
        Action::InteractionResolved => "settled the question".to_owned(),
        Action::ReviewRequested => "asked for a review".to_owned(),
        Action::DocumentCreated | Action::DocumentUpdated => {
            format!("wrote the document `{}`", detail("key"))
        }
        Action::AttachmentAdded => "attached a file".to_owned(),
        _ => return Ok(None),
    }))
}

fn edits(v: &View<'_>, event: &Event) -> control::Result<Option<String>> {
    let changes = &event.details["changes"];
    let to = |field: &str| changes[field]["to"].as_str();
    let agent = to("assigneeAgentId").and_then(|id| id.parse().ok()).map(|id| agent::name(v.q, id));
    let person = to("assigneeUserId").map(|id| v.q.person_name(&UserId(id.to_owned())));
    let reassigned = changes.get("assigneeAgentId").or(changes.get("assigneeUserId")).is_some();
    let assignee = agent.or(person).transpose()?.unwrap_or_else(|| "nobody".to_owned());
    let parts = [
        to("status").map(|it| format!("moved it to {}", phrase::spoken(it))),
        reassigned.then(|| format!("assigned it to {assignee}")),
        to("priority").map(|it| format!("made its priority {it}")),
        to("title").map(|_| "renamed it".to_owned()),
        (event.details["descriptionEdited"] == true).then(|| "edited the description".to_owned()),
    ];
    Ok(filled(parts.into_iter().flatten().collect::<Vec<_>>().join(" and ")))
}
