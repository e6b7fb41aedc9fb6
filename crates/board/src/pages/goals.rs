//! Goals, as a tree. Each reaches the briefing of the issues below it.

use bulldog_control::goal::{self, GoalChange};
use bulldog_control::{IssueFilter, issue};
use bulldog_model::goal::{Goal, GoalLevel, GoalStatus};
use bulldog_model::id::{AgentId, GoalId};
use bulldog_model::issue::IssueStatus;

use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/goals", get(list).post(create))
        .route("/c/{company}/goals/{id}", get(show).post(update))
        .route("/c/{company}/goals/{id}/delete", post(delete))
}

fn state(status: GoalStatus) -> State {
    let (icon, tone) = match status {
        GoalStatus::Planned => (Icon::DashedRing, Tone::Muted),
        GoalStatus::Active => (Icon::HalfDisc, Tone::Accent),
        GoalStatus::Achieved => (Icon::Check, Tone::Ok),
        GoalStatus::Cancelled => (Icon::Slash, Tone::Muted),
    };
    State::new(icon, tone, ui::spoken(status))
}

async fn list(visit: Visit) -> Result {
    let screen = |v: &View<'_>| {
        let all = goal::list(v.q, Page::ALL)?.items;
        let body = html! {
            @if all.is_empty() {
                (ui::empty(
                    "A goal tells every agent what its work is for.",
                    v.opens(Member, "new-goal", "New goal"),
                ))
            } @else { ul.rows.issues { (below(v, &all, None)?) } }
        };
        let form = form(v, v.links.to("goals"), None, all.is_empty())?;
        Ok(Screen::new("Goals", body).actions(v.opener(Member, "new-goal", "New goal", form)))
    };
    visit.page(Section::Goals, screen).await
}

fn below(v: &View<'_>, all: &[Goal], parent: Option<GoalId>) -> control::Result<Markup> {
    let count = |id, statuses| {
        issue::count(v.q, &IssueFilter { goal: Some(id), statuses, ..Default::default() })
    };
    Ok(html! {
        @for it in all.iter().filter(|it| it.parent_id == parent) {
            @let done = count(it.id, vec![IssueStatus::Done])?;
            @let total = count(it.id, Vec::new())? - count(it.id, vec![IssueStatus::Cancelled])?;
            li id={ "goal-" (it.id) } {
                .row data-row {
                    (state(it.status).mark())
                    a.grow.clip href=(v.links.to(format_args!("goals/{}", it.id))) data-opens { (it.title) }
                    @if let Some(owner) = it.owner_agent_id {
                        span.muted { (control::agent::name(v.q, owner)?) }
                    }
                    a.spend href=(v.links.to(format_args!("issues?status=all&goal={}", it.id))) {
                        (ui::progress(done, total))
                    }
                }
                @if all.iter().any(|child| child.parent_id == Some(it.id)) {
                    ul.nested { (below(v, all, Some(it.id))?) }
                }
            }
        }
    })
}

fn form(
    v: &View<'_>,
    action: String,
    goal: Option<&Goal>,
    is_first: bool,
) -> control::Result<Markup> {
    let level =
        goal.map_or(if is_first { GoalLevel::Company } else { GoalLevel::Team }, |it| it.level);
    let status = goal.map_or(GoalStatus::Active, |it| it.status);
    let mut others = choices::goals(v.q)?;
    others.retain(|(id, _)| goal.is_none_or(|it| it.id.to_string() != *id));

    Ok(v.form(action).stacked().body(html! {
        (ui::field("Title", ui::required("title", goal.map_or("", |it| &it.title))))
        (ui::description(goal.and_then(|it| it.description.as_ref())))
        (ui::columns(html! {
            (ui::variant("Status", "status", status))
            (ui::variant("Level", "level", level))
            (ui::record("Part of", "parent", goal.and_then(|it| it.parent_id), others))
            (ui::record("Owner", "owner", goal.and_then(|it| it.owner_agent_id), choices::agents(v.q)?))
        }))
        (ui::submit(if goal.is_some() { "Save" } else { "Create the goal" }))
    }))
}

async fn show(visit: Visit, id: Ref<GoalId>) -> Result {
    let screen = move |v: &View<'_>| {
        let goal = goal::get(v.q, id.find(v.q)?)?;
        let address = v.links.to(format_args!("goals/{}", goal.id));
        let delete = v.form(format!("{address}/delete")).confirm(
            "delete",
            "Delete",
            "Its issues and projects stay, without it.",
        );
        Ok(Screen::new(&goal.title, form(v, address, Some(&goal), false)?)
            .under("Goals", v.links.to("goals"))
            .actions(delete))
    };
    visit.page(Section::Goals, screen).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    title: String,
    description: String,
    status: String,
    level: String,
    parent: Ref<GoalId>,
    owner: Ref<AgentId>,
}

impl Fields {
    fn change(self, q: &control::Query<'_>) -> control::Result<GoalChange> {
        Ok(GoalChange {
            title: Some(self.title),
            description: Some(filled(self.description)),
            level: word("level", &self.level)?,
            status: word("status", &self.status)?,
            parent_id: Some(self.parent.find_any(q)?),
            owner_agent_id: Some(self.owner.find_any(q)?),
        })
    }
}

async fn create(visit: Visit, Form(fields): Form<Fields>) -> Result {
    visit.act(move |cx, _| goal::create(cx, fields.change(cx)?).map(|_| Done::default())).await
}

async fn update(visit: Visit, id: Ref<GoalId>, Form(fields): Form<Fields>) -> Result {
    let saved = visit.act(move |cx, links| {
        goal::update(cx, id.find(cx)?, fields.change(cx)?)?;
        Ok(Done::saying("Saved.").to(links.to("goals")))
    });
    saved.await
}

async fn delete(visit: Visit, id: Ref<GoalId>) -> Result {
    visit
        .act(move |cx, links| {
            goal::delete(cx, id.find(cx)?).map(|_| Done::default().to(links.to("goals")))
        })
        .await
}
