//! The company's own settings, and its labels.

use bulldog_control::company::{self, CompanyChange};
use bulldog_control::label;
use bulldog_model::id::LabelId;

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings", get(show).post(save))
        .route("/c/{company}/settings/delete", post(delete))
        .route("/c/{company}/labels", post(add_label))
        .route("/c/{company}/labels/{id}/delete", post(delete_label))
}

async fn show(visit: Visit) -> Result {
    let body = |v: &View<'_>| {
        let own = &v.company;
        let hours = own.working_hours.as_ref().map(ToString::to_string).unwrap_or_default();
        let form = v.form(v.links.to("settings")).stacked().needs(Owner).id("company").body(html! {
            (ui::hinted(
                "Name",
                format!("Its issues keep the prefix {}.", own.issue_prefix),
                ui::required("name", &own.name),
            ))
            (ui::description(own.description.as_ref()))
            (ui::columns(html! {
                (ui::hinted(
                    "Working hours",
                    "Such as mon-fri 09:00-17:00 Europe/Oslo. Blank is all hours.",
                    ui::input("working_hours", &hours),
                ))
                (ui::field("Runs at once", html! {
                    input type="number" name="at_once" min="1" required value=(own.max_concurrent_runs);
                }))
            }))
            (ui::checkbox("approve_hires", own.hires_need_approval, "An owner approves every hire"))
            (ui::submit("Save"))
        });
        let labels = label::list(v.q, Page::ALL)?.items;
        let labels = html! {
            .stack {
                @if !labels.is_empty() {
                    ul.rows {
                        @for it in &labels {
                            li.row id={ "label-" (it.id) } {
                                span.grow { (ui::label(it)) }
                                (v.form(v.links.to(format_args!("labels/{}/delete", it.id))).confirm(
                                    &format!("delete-{}", it.id),
                                    "Delete",
                                    "It is taken off every issue.",
                                ))
                            }
                        }
                    }
                }
                (v.form(v.links.to("labels")).id("new-label").body(html! {
                    input name="name" aria-label="Name of the label" placeholder="Name" required;
                    input type="color" name="color" aria-label="Colour" value="#3556d4";
                    button { "Add a label" }
                }))
            }
        };
        let delete = v.form(v.links.to("settings/delete")).needs(Owner).confirm(
            "delete-company",
            "Delete the company",
            html! {
                "Every issue, run, log and secret of " strong { (own.name) }
                " is deleted for good. Its working folders stay."
            },
        );
        Ok(html! { (form) (ui::part("labels", "Labels", labels)) .cluster { (delete) } })
    };
    super::tab(&visit, "", body).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    name: String,
    description: String,
    working_hours: String,
    at_once: u32,
    approve_hires: bool,
}

async fn save(visit: Visit, Form(new): Form<Fields>) -> Result {
    let change = CompanyChange {
        name: Some(new.name),
        description: Some(filled(new.description)),
        working_hours: Some(filled(new.working_hours).map(|it| it.parse()).transpose()?),
        max_concurrent_runs: Some(new.at_once),
        hires_need_approval: Some(new.approve_hires),
        ..CompanyChange::default()
    };
    visit
        .act(move |cx, _| {
            company::update(cx, cx.company_id(), change).map(|_| Done::saying("Saved."))
        })
        .await
}

async fn delete(visit: Visit) -> Result {
    visit.command(|cx| company::delete(cx, cx.company_id())).await?;
    Ok(visit.person.browser.go_to("/"))
}

#[derive(Deserialize)]
struct NewLabel {
    name: String,
    color: String,
}

async fn add_label(visit: Visit, Form(new): Form<NewLabel>) -> Result {
    visit.act(move |cx, _| label::create(cx, new.name, new.color).map(|_| Done::default())).await
}

async fn delete_label(visit: Visit, id: Ref<LabelId>) -> Result {
    visit.act(move |cx, _| label::delete(cx, id.find(cx)?).map(|_| Done::default())).await
}
