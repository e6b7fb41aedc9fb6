//! People, their roles, and invitations.

use bulldog_control::people::{self, invitation};
use bulldog_model::id::{InvitationId, UserId};
use bulldog_model::person::{Door, MemberRole};

use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/people", get(show).post(change))
        .route("/c/{company}/invitations", post(invite))
        .route("/c/{company}/invitations/revoke", post(revoke))
}

async fn show(visit: Visit) -> Result {
    let body = |v: &View<'_>| {
        let roles = choices::variants::<MemberRole>;
        Ok(html! {
            ul #people.rows {
                @for it in people::list(v.q, Page::ALL)?.items {
                    @let fixed = it.id.is_operator().then_some(
                        "The server's operator is an owner of every company.",
                    );
                    @let form = || v.form(
                        v.links.to("settings/people"),
                    ).needs(Owner).unless(fixed).carrying("person", &it.id);
                    li.row id={ "person-" (it.id) } {
                        span.grow.clip {
                            strong { (ui::capital(&it.name)) }
                            " " span.muted { (it.email.as_deref().unwrap_or_default()) }
                        }
                        (form().menu(
                            (&format!("role-{}", it.id), "role", None),
                            (&it.role.to_string(), html! { (ui::spoken(it.role)) (Icon::Down) }),
                            roles(),
                        ))
                        (form().confirm(&format!("remove-{}", it.id), "Remove", html! {
                            (it.name)
                            " loses access to this company, and an owner takes over their issues."
                        }))
                    }
                }
            }
            p.muted {
                "A viewer reads. A member files, steers and decides. "
                "An owner also sets commands, budgets, secrets and roles."
            }
            @if v.may(Owner) {
                @let open = invitation::list(v.q, Page::ALL)?.items;
                (ui::part("invitations", "Invitations", html! {
                    .stack {
                        @if !open.is_empty() {
                            ul.rows {
                                @for it in &open {
                                    li.row id={ "invitation-" (it.id) } {
                                        span.grow.clip { (it.email) }
                                        span.muted {
                                            (ui::spoken(it.role)) ", until " (v.clock(it.expires_at))
                                        }
                                        (v.form(v.links.to("invitations/revoke"))
                                            .carrying("id", it.id).button("Revoke"))
                                    }
                                }
                            }
                        }
                        (v.form(v.links.to("invitations")).id("invite").body(html! {
                            input type="email" name="email" aria-label="E-mail address"
                                placeholder="E-mail address" required;
                            select name="role" aria-label="Role" {
                                (ui::options(&Member.to_string(), roles()))
                            }
                            button.filled { "Make a link" }
                        }))
                    }
                }))
            }
        })
    };
    super::tab(&visit, "/people", body).await
}

#[derive(Deserialize)]
struct Change {
    person: UserId,
    /// Without one, the person is removed.
    role: Option<MemberRole>,
}

async fn change(visit: Visit, Form(Change { person, role }): Form<Change>) -> Result {
    let changed = visit.act(move |cx, links| {
        let before = people::get(cx, &person)?;
        let Some(role) = role else { return people::remove(cx, &person).map(|_| Done::default()) };
        people::set_role(cx, &person, role)?;
        let undo = [("person", person.0), ("role", before.role.to_string())];
        Ok(Done::saying(format!("{} is now {}.", before.name, role.with_article()))
            .undo(links.to("settings/people"), undo))
    });
    changed.await
}

#[derive(Deserialize)]
struct Invited {
    email: String,
    role: MemberRole,
}

async fn invite(visit: Visit, Form(new): Form<Invited>) -> Result {
    let (made, token) =
        visit.command(move |cx| invitation::create(cx, &new.email, new.role)).await?;
    let (browser, about) = (
        &visit.person.browser,
        format!("Send this link to {}. It is not shown again.", made.email),
    );
    Ok(browser.report(
        "The invitation",
        true,
        ui::shown_once(&about, &Door::Join.link(&browser.server(), &token)),
    ))
}

#[derive(Deserialize)]
struct Revoked {
    id: InvitationId,
}

async fn revoke(visit: Visit, Form(revoked): Form<Revoked>) -> Result {
    visit.act(move |cx, _| invitation::revoke(cx, revoked.id).map(|()| Done::default())).await
}
