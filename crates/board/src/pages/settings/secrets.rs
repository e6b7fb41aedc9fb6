//! Secrets. They can be written and never read.

use bulldog_control::secret::{self, BindingHolder, SecretChange};
use bulldog_model::id::SecretId;

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/secrets", get(show).post(create))
        .route("/c/{company}/secrets/{id}", post(replace))
        .route("/c/{company}/secrets/{id}/delete", post(delete))
}

fn value_field() -> Markup {
    ui::hinted(
        "Value",
        "It is never shown again, and is masked in what agents print.",
        ui::code_area("secret", ""),
    )
}

async fn show(visit: Visit, Paging(page): Paging) -> Result {
    let body = move |v: &View<'_>| {
        let all = secret::list(v.q, page)?;
        let new = v.form(v.links.to("settings/secrets")).stacked().body(html! {
            (ui::field("Name", html! {
                input name="name" required autocomplete="off" placeholder="GITHUB_TOKEN";
            })) (value_field()) (ui::submit("Store it"))
        });
        let link = |holder: &BindingHolder| match holder {
            BindingHolder::Agent(id) => format!("{}/settings", v.links.agent(id)),
            BindingHolder::Project(id) => format!("{}/settings", v.links.project(id)),
            BindingHolder::Routine(id) => v.links.to(format_args!("routines/{id}")),
        };
        Ok(html! {
            .cluster {
                p.muted.grow {
                    "Give one to an agent or a project in its variables, as " code { "NAME=secret:KEY" }
                    "."
                }
                (v.opener(Owner, "new-secret", "New secret", new))
            }
            @if all.items.is_empty() {
                (ui::empty("There are no secrets yet.", v.opens(Owner, "new-secret", "Store one")))
            } @else {
                ul.rows {
                    @for it in &all.items {
                        @let (at, users) = (
                            v.links.to(format_args!("secrets/{}", it.id)),
                            secret::bindings(v.q, it.id)?,
                        );
                        li.row id={ "secret-" (it.id) } {
                            .grow {
                                strong { code { (it.key) } } @if it.name != it.key { " " (it.name) }
                                p.meta {
                                    "Version " (it.latest_version) ", " (v.ago(it.updated_at)) " · "
                                    @if users.is_empty() { "Not in use" } @else { "Used by " }
                                    @for (place, user) in users.iter().enumerate() {
                                        @if place > 0 { ", " }
                                        a href=(link(&user.holder)) { (user.holder_name) }
                                    }
                                }
                            }
                            (v.opener(
                                Owner,
                                &format!("replace-{}", it.id),
                                "Replace",
                                v.form(at.clone()).stacked().body(html! {
                                    (value_field()) (ui::submit("Replace"))
                                }),
                            ))
                            (v.form(format!("{at}/delete")).confirm(
                                &format!("delete-{}", it.id),
                                "Delete",
                                "Every version goes, and a run that still needs it fails.",
                            ))
                        }
                    }
                }
            }
            (v.pager(page, all.next_offset))
        })
    };
    super::tab(&visit, "/secrets", body).await
}

#[derive(Deserialize)]
struct Typed {
    name: Option<String>,
    secret: String,
}

impl Typed {
    /// A key that is pasted often brings a line end with it.
    fn value(&self) -> String {
        let line = self.secret.trim_end_matches('\n');
        if line.contains('\n') { &self.secret } else { line }.to_owned()
    }
}

async fn create(visit: Visit, Form(new): Form<Typed>) -> Result {
    let change = SecretChange { name: new.name.clone(), ..SecretChange::default() };
    visit.act(move |cx, _| secret::create(cx, change, new.value()).map(|_| Done::default())).await
}

async fn replace(visit: Visit, id: Ref<SecretId>, Form(new): Form<Typed>) -> Result {
    visit
        .act(move |cx, _| {
            secret::rotate(cx, id.find(cx)?, new.value())
                .map(|_| Done::saying("Runs get the new value from now on."))
        })
        .await
}

async fn delete(visit: Visit, id: Ref<SecretId>) -> Result {
    visit.act(move |cx, _| secret::delete(cx, id.find(cx)?).map(|()| Done::default())).await
}
