//! The channels on which people are told what needs them.

use bulldog_control::channel::{self, ChannelView, NewChannel};
use bulldog_control::{RealWorld, World};
use bulldog_model::channel::{Access, ChannelKind, ChannelStatus};
use bulldog_model::{id::ChannelId, notice::Topic, signature};
use strum::VariantArray;

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/notifications", get(show).post(add))
        .route("/c/{company}/channels/{id}/test", post(test))
        .route("/c/{company}/channels/{id}/delete", post(delete))
}

/// Its name, and an example of its address.
fn described(kind: ChannelKind) -> (&'static str, &'static str) {
    match kind {
        ChannelKind::Webhook => ("Webhook", "https://example.com/bulldog"),
        ChannelKind::Slack => ("Slack", "https://hooks.slack.com/services/…"),
        ChannelKind::Discord => ("Discord", "https://discord.com/api/webhooks/…"),
        ChannelKind::Ntfy => ("ntfy", "https://ntfy.sh/my-topic"),
        ChannelKind::Email => ("E-mail", "smtps://smtp.example.com"),
    }
}

fn form(v: &Scene, kind: ChannelKind) -> Markup {
    let topics = [
        (Topic::Attention, "What needs a person"),
        (Topic::Done, "Finished issues"),
        (Topic::All, "Every event"),
    ];
    v.form(v.links.to("settings/notifications")).stacked().carrying("kind", kind).body(html! {
        (ui::field("Address", html! {
            input name="url" required autocomplete="off" placeholder=(described(kind).1);
        }))
        @if kind == ChannelKind::Email {
            (ui::columns(html! {
                (ui::field("From", ui::required("from", "")))
                (ui::field("To, with commas between", ui::required("to", "")))
            }))
        }
        @if matches!(kind, ChannelKind::Email | ChannelKind::Ntfy) {
            (ui::columns(html! {
                (ui::field("User name (optional)", ui::input("username", "")))
                (ui::field("Password or token (optional)", html! {
                    input type="password" name="secret" autocomplete="new-password";
                }))
            }))
        }
        div {
            @for (topic, words) in topics.into_iter().filter(|it| it.0 != Topic::All || kind == ChannelKind::Webhook) {
                label.check {
                    input type="checkbox" name="topics" value=(topic)
                        checked[topic == Topic::Attention];
                    (words)
                }
            }
        }
        (ui::submit("Add"))
    })
}

fn row(v: &Scene, ChannelView { channel, waiting, .. }: &ChannelView) -> Markup {
    let state = match channel.status() {
        _ if channel.test_seq.is_some() => State::new(Icon::Clock, Tone::Muted, "Testing"),
        ChannelStatus::Ok if channel.delivered_at.is_none() => {
            State::new(Icon::Ring, Tone::Muted, "Nothing sent yet")
        }
        ChannelStatus::Ok => State::new(Icon::Check, Tone::Ok, "Working"),
        ChannelStatus::Retrying => State::new(Icon::Clock, Tone::Warn, "Retrying"),
        ChannelStatus::Failing => State::new(Icon::Cross, Tone::Danger, "Failing"),
    };
    let at = v.links.to(format_args!("channels/{}", channel.id));
    html! {
        li.row id={ "channel-" (channel.id) } {
            .grow {
                strong { (channel.name) } " " span.muted { (described(channel.kind).0) }
                p.meta {
                    (channel.topics.iter().map(ui::spoken).collect::<Vec<_>>().join(", "))
                    @if let Some(moment) = channel.delivered_at { " · last delivered " (v.ago(moment)) }
                    @if *waiting > 0 { " · " (waiting) " waiting" }
                    @if let Some(error) = channel.last_error.as_ref().filter(|_| channel.failures > 0) {
                        " · " (error)
                    }
                }
            }
            (state)
            (v.form(format!("{at}/test")).button("Test"))
            (v.form(format!("{at}/delete")).confirm(
                &format!("remove-{}", channel.id),
                "Remove",
                "What it is still owed is not sent.",
            ))
        }
    }
}

async fn show(visit: Visit) -> Result {
    let body = |v: &View<'_>| {
        let all = channel::list(v.q, Page::ALL)?.items;
        let add = html! {
            .cluster {
                @for kind in ChannelKind::VARIANTS {
                    (v.opener(
                        Owner,
                        &format!("add-{kind}"),
                        &format!("Add {}", described(*kind).0),
                        form(v, *kind),
                    ))
                }
            }
        };
        Ok(html! {
            #channels {
                @if all.is_empty() {
                    p.muted { "Add a channel, to be told there when something needs you." }
                } @else { ul.rows { @for it in &all { (row(v, it)) } } }
            }
            (add)
        })
    };
    super::tab(&visit, "/notifications", body).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Typed {
    kind: Option<ChannelKind>,
    url: String,
    username: String,
    secret: String,
    from: String,
    to: String,
    topics: Vec<Topic>,
}

async fn add(visit: Visit, Form(typed): Form<Typed>) -> Result {
    let kind = typed.kind.ok_or(Failure::bad("Choose a kind of channel."))?;
    let signing =
        (kind == ChannelKind::Webhook).then(|| signature::secret(&RealWorld::default().random()));
    let new = NewChannel {
        kind,
        name: None,
        topics: typed.topics,
        access: Access {
            url: typed.url,
            username: filled(typed.username),
            secret: signing.clone().or(filled(typed.secret)),
        },
        from: filled(typed.from),
        to: typed.to.split(',').filter_map(|it| filled(it.trim().to_owned())).collect(),
    };
    let Some(signing) = signing else {
        return visit.act(move |cx, _| channel::add(cx, new).map(|_| Done::default())).await;
    };
    visit.command(move |cx| channel::add(cx, new)).await?;
    Ok(visit.person.browser.report(
        "The new webhook",
        true,
        ui::shown_once("Copy its signing secret now. It is not shown again.", &signing),
    ))
}

async fn test(visit: Visit, id: Ref<ChannelId>) -> Result {
    visit.act(move |cx, _| channel::test(cx, id.find(cx)?).map(|()| Done::default())).await
}

async fn delete(visit: Visit, id: Ref<ChannelId>) -> Result {
    visit.act(move |cx, _| channel::remove(cx, id.find(cx)?).map(|()| Done::default())).await
}
