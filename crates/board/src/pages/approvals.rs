//! Approvals: all that waits for a decision, and what has been decided.

use bulldog_control::decision::{self, RequestView, Verdict};
use bulldog_control::interaction::{self, Response};
use bulldog_control::{Lookup, Query};
use bulldog_model::decision::{RequestStatus, Stance, Subject};
use bulldog_model::id::IssueId;
use bulldog_model::interaction::{Answer, Inquiry, ItemVerdict, Reply};

use super::prelude::*;
use crate::guard::Submitted;

/// Each open request is a whole form.
const OPEN: u32 = 20;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/approvals", get(show))
        .route("/c/{company}/decide", post(decide))
}

#[derive(Deserialize)]
struct Wanted {
    #[serde(default)]
    past: bool,
}

async fn show(
    visit: Visit,
    Params(Wanted { past }): Params<Wanted>,
    Paging(page): Paging,
) -> Result {
    let screen = move |v: &View<'_>| {
        let page = if past { page } else { Page { limit: OPEN, ..page } };
        let all = if past { decision::history(v.q, page) } else { decision::open(v.q, page) }?;
        let tabs = [
            ("Waiting", v.with(&[("past", "")]), !past),
            ("History", v.with(&[("past", "true")]), past),
        ];
        let body = html! {
            (ui::tabs("Requests", tabs))
            @if all.items.is_empty() {
                (ui::empty(if past { "Nobody has asked for a decision yet." } else { "Nothing waits for a decision." },
                    html! { a.button href=(v.links.home()) { "Go home" } }))
            } @else if past {
                ul.rows { @for it in &all.items { (settled(v, it)) } }
            } @else {
                @for it in &all.items {
                    article.box.stack id={ "request-" (it.subject.id()) } data-row {
                        div { h2 { (ui::capital(&it.title)) } p.muted { (origin(v, it)) } }
                        (v.decision(&it.name, it)?)
                    }
                }
            }
            (v.pager(page, all.next_offset))
        };
        Ok(Screen::new("Approvals", body))
    };
    visit.page(Section::Approvals, screen).await
}

fn origin(v: &Scene, request: &RequestView) -> Markup {
    html! {
        (ui::spoken(request.kind)) " from " (request.asked_by)
        @for key in &request.issues { " · " a href=(v.links.issue(key)) { (key) } }
        " · " (v.ago(request.since))
        @if request.status == RequestStatus::RevisionRequested { " · changes were requested" }
    }
}

fn settled(v: &Scene, request: &RequestView) -> Markup {
    let (icon, tone) = match request.status {
        RequestStatus::Pending => (Icon::Question, Tone::Warn),
        RequestStatus::RevisionRequested => (Icon::Clock, Tone::Muted),
        RequestStatus::Approved | RequestStatus::Answered => (Icon::Check, Tone::Ok),
        RequestStatus::Rejected | RequestStatus::Withdrawn => (Icon::Slash, Tone::Muted),
    };
    html! {
        li.row id={ "request-" (request.subject.id()) } {
            .grow {
                strong { (ui::capital(&request.title)) }
                p.meta { (origin(v, request)) }
                @for said in &request.outcome { p { (bulldog_model::text::gist(said, 500)) } }
            }
            (State::new(icon, tone, ui::spoken(request.status)))
            @if let Some(who) = &request.decided_by { span.muted { "by " (who) } }
        }
    }
}

#[derive(Deserialize)]
struct Decided {
    request: String,
    stance: Stance,
    #[serde(default)]
    note: String,
}

async fn decide(visit: Visit, Form(Decided { request, stance, note }): Form<Decided>) -> Result {
    let sent = visit.person.browser.submitted.clone();
    let made = visit.act(move |cx, _| {
        let subject = decision::find(cx, &request)?;
        match (subject, stance) {
            (Subject::Interaction(id), Stance::Answer | Stance::Approve) => {
                let answer =
                    Answer { reason: filled(note), ..answer(&inquiry(cx, subject)?, &sent) };
                interaction::resolve(cx, id, Response::Give(answer))?;
            }
            _ => drop(decision::make(
                cx,
                subject,
                Verdict { stance, words: vec![note], only: None },
            )?),
        }
        Ok(Done::saying("Your decision is sent."))
    });
    made.await
}

fn inquiry(q: &Query<'_>, subject: Subject) -> control::Result<Inquiry> {
    let key = decision::get(q, subject)?.issues.pop().map(|key| key.0).unwrap_or_default();
    Ok(interaction::get(q, IssueId::look_up(q, &key)?, subject.id().into())?.inquiry)
}

/// Reads the fields that [`View::decision`] shows.
fn answer(inquiry: &Inquiry, sent: &Submitted) -> Answer {
    let text = |place: usize| sent.get(&format!("text{place}")).map(str::to_owned).and_then(filled);
    let mut answer = Answer::default();
    match inquiry {
        Inquiry::AskUserQuestions { questions } => {
            for (place, question) in questions.iter().enumerate() {
                let option_ids = sent.all(&format!("option{place}"));
                answer.answers.push(Reply {
                    question_id: question.id.clone(),
                    option_ids,
                    other_text: text(place),
                });
            }
        }
        Inquiry::RequestItemVerdicts { items, .. } => {
            for (place, item) in items.iter().enumerate() {
                answer.verdicts.extend(text(place).map(|verdict| ItemVerdict {
                    id: item.id.clone(),
                    verdict,
                    reason: None,
                }));
            }
        }
        Inquiry::SuggestTasks { .. } => answer.selected_client_keys = Some(sent.all("only")),
        Inquiry::RequestCheckboxConfirmation { .. } => {
            answer.selected_option_ids = Some(sent.all("only"))
        }
        Inquiry::RequestConfirmation { .. } => {}
    }
    answer
}
