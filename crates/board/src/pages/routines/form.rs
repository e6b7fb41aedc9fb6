//! Making, editing and deleting a routine.

use bulldog_control::routine::{self, RoutineChange};
use bulldog_model::id::{AgentId, ProjectId, RoutineId};
use bulldog_model::routine::{CatchUp, Overlap, Routine};
use strum::VariantArray;

use super::{address, triggers};
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/routines/new", get(new_page).post(create))
        .route("/c/{company}/routines/{id}/edit", get(edit_page).post(update))
        .route("/c/{company}/routines/{id}/delete", post(delete))
}

fn fields(v: &View<'_>, own: Option<&Routine>) -> control::Result<Markup> {
    let overlaps = Overlap::VARIANTS.iter().map(|it| (it, ui::capital(it.in_words())));
    let catch_ups = CatchUp::VARIANTS.iter().map(|it| (it, ui::capital(&it.in_words())));
    let (overlap, catch_up) = own.map(|it| (it.overlap, it.catch_up)).unwrap_or_default();
    let agent = choices::value_of(own.and_then(|it| it.assignee_agent_id));
    Ok(html! {
        (ui::hinted(
            "Title",
            "Of each issue that it files. {{date}} becomes the day.",
            ui::required("title", own.map_or("", |it| &it.title)),
        ))
        (ui::description(own.and_then(|it| it.description.as_ref())))
        (ui::columns(html! {
            (ui::field("Agent", ui::select("agent", &agent, choices::agents(v.q)?)))
            (ui::record("Project", "project", own.and_then(|it| it.project_id), choices::projects(v.q)?))
            (ui::variant("Priority", "priority", own.map(|it| it.priority).unwrap_or_default()))
        }))
        (ui::field("While its last issue is open", ui::select("overlap", &overlap.to_string(), overlaps)))
        (ui::field("Runs that were missed", ui::select("catch_up", &catch_up.to_string(), catch_ups)))
    })
}

async fn new_page(visit: Visit) -> Result {
    let screen = |v: &View<'_>| {
        let form = v.form(v.links.to("routines/new")).stacked();
        let body = form.body(html! {
            (fields(v, None)?) (triggers::schedule_fields(v, false)) (ui::submit("Create the routine"))
        });
        Ok(Screen::new("New routine", body).under("Routines", v.links.to("routines")))
    };
    visit.page(Section::Routines, screen).await
}

async fn edit_page(visit: Visit, id: Ref<RoutineId>) -> Result {
    let screen = move |v: &View<'_>| {
        let own = routine::get(v.q, id.find(v.q)?)?.routine;
        let at = address(&v.links, own.id);
        let body = v
            .form(format!("{at}/edit"))
            .stacked()
            .body(html! { (fields(v, Some(&own))?) (ui::submit("Save")) });
        let delete = v.form(format!("{at}/delete")).confirm(
            "delete",
            "Delete",
            "Its schedules, webhooks and history go with it. Its issues stay.",
        );
        Ok(Screen::new("Edit", body)
            .under("Routines", v.links.to("routines"))
            .under(&own.title, at)
            .actions(delete))
    };
    visit.page(Section::Routines, screen).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    title: String,
    description: String,
    agent: Ref<AgentId>,
    project: Ref<ProjectId>,
    priority: String,
    overlap: String,
    catch_up: String,
}

impl Fields {
    fn change(self, q: &control::Query<'_>) -> control::Result<RoutineChange> {
        Ok(RoutineChange {
            title: Some(self.title),
            description: Some(filled(self.description)),
            assignee_agent_id: Some(self.agent.find_any(q)?),
            project_id: Some(self.project.find_any(q)?),
            priority: word("priority", &self.priority)?,
            overlap: word("overlap", &self.overlap)?,
            catch_up: word("catch_up", &self.catch_up)?,
            ..RoutineChange::default()
        })
    }
}

async fn create(
    visit: Visit,
    Form(fields): Form<Fields>,
    Form(when): Form<triggers::Typed>,
) -> Result {
    let created = visit.act(move |cx, links| {
        let view = routine::create(cx, fields.change(cx)?, Vec::from_iter(when.schedule()))?;
        Ok(Done::default().to(address(links, view.routine.id)))
    });
    created.await
}

async fn update(visit: Visit, id: Ref<RoutineId>, Form(fields): Form<Fields>) -> Result {
    let saved = visit.act(move |cx, links| {
        let view = routine::update(cx, id.find(cx)?, fields.change(cx)?)?;
        Ok(Done::saying("Saved.").to(address(links, view.routine.id)))
    });
    saved.await
}

async fn delete(visit: Visit, id: Ref<RoutineId>) -> Result {
    visit
        .act(move |cx, links| {
            routine::delete(cx, id.find(cx)?).map(|_| Done::default().to(links.to("routines")))
        })
        .await
}
