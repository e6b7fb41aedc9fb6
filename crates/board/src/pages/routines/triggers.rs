//! A routine's schedules and webhooks.

use bulldog_control::routine::{RoutineView, TriggerChange, trigger};
use bulldog_model::id::{RoutineId, TriggerId};
use bulldog_model::routine::{Signing, TriggerKind, webhook_path};
use strum::VariantArray;

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/routines/{id}/triggers", post(add))
        .route("/c/{company}/triggers/{id}/delete", post(delete))
}

pub fn schedule_fields(v: &Scene, required: bool) -> Markup {
    let hint = "Cron: minute, hour, day, month and weekday. 0 9 * * 1-5 is 09:00 on weekdays.";
    ui::columns(html! {
        (ui::hinted("Schedule", hint, html! {
            input name="cron_expression" placeholder="0 9 * * 1-5" required[required]
                autocomplete="off";
        }))
        (ui::field("Time zone", ui::input("timezone", v.zone.iana_name().unwrap_or("UTC"))))
    })
}

pub fn section(v: &Scene, view: &RoutineView) -> Markup {
    let form =
        || v.form(format!("{}/triggers", super::address(&v.links, view.routine.id))).stacked();
    let signings = Signing::VARIANTS.iter().map(|it| (it, ui::capital(it.in_words())));
    let add = html! {
        (v.opener(
            Member,
            "add-schedule",
            "Add a schedule",
            form().body(html! { (schedule_fields(v, true)) (ui::submit("Add")) }),
        ))
        (v.opener(Member, "add-webhook", "Add a webhook", form().body(html! {
            (ui::field("How a caller proves itself", ui::select("signing", "", signings)))
            (ui::submit("Add"))
        })))
    };
    let body = html! {
        @if view.triggers.is_empty() { p.muted { "It fires only by hand." } } @else {
            ul.rows {
                @for it in view.triggers.iter().map(|it| &it.trigger) {
                    li.row id={ "trigger-" (it.id) } {
                        .grow {
                            (ui::capital(&it.in_words()))
                            @if let Some(id) = &it.public_id {
                                p.clip {
                                    code.muted.copy { (v.person.browser.server()) (webhook_path(id)) }
                                }
                            }
                        }
                        (v.form(v.links.to(format_args!("triggers/{}/delete", it.id)))
                            .confirm(
                                &format!("remove-{}", it.id),
                                "Remove",
                                "It fires the routine no more.",
                            ))
                    }
                }
            }
        }
    };
    ui::section("triggers", "When it fires", add, body)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Typed {
    cron_expression: String,
    timezone: String,
    signing: Option<Signing>,
}

impl Typed {
    pub fn schedule(self) -> Option<TriggerChange> {
        let (cron_expression, timezone) =
            (Some(filled(self.cron_expression)?), filled(self.timezone));
        Some(TriggerChange {
            kind: Some(TriggerKind::Schedule),
            cron_expression,
            timezone,
            ..Default::default()
        })
    }
}

async fn add(visit: Visit, id: Ref<RoutineId>, Form(typed): Form<Typed>) -> Result {
    let Some(signing) = typed.signing else {
        let schedule = typed.schedule().ok_or(Failure::bad("Give a schedule."))?;
        return visit
            .act(move |cx, _| trigger::add(cx, id.find(cx)?, schedule).map(|_| Done::default()))
            .await;
    };
    let webhook = TriggerChange {
        kind: Some(TriggerKind::Webhook),
        signing_mode: Some(signing),
        ..Default::default()
    };
    let (made, browser) = (
        visit.command(move |cx| trigger::add(cx, id.find(cx)?, webhook)).await?,
        &visit.person.browser,
    );
    let address = browser.server() + &webhook_path(&made.trigger.public_id.unwrap_or_default());
    let body = html! {
        (ui::shown_once("Its address:", &address))
        @if let Some(secret) = &made.secret {
            (ui::shown_once("Copy its secret now. It is not shown again.", secret))
        }
    };
    Ok(browser.report("The new webhook", true, body))
}

async fn delete(visit: Visit, id: Ref<TriggerId>) -> Result {
    visit.act(move |cx, _| trigger::delete(cx, id.find(cx)?).map(|()| Done::default())).await
}
