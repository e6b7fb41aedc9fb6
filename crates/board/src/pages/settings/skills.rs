//! Skills: their text, their history, and the agents that have them.

use bulldog_control::skill::{self, NewSkill, SkillView};
use bulldog_control::{agent, comment};
use bulldog_model::{bundle::File, id::SkillId, skill::SKILL_FILE, text};

use crate::links::Links;
use crate::pages::prelude::*;

pub fn routes() -> Routes {
    Routes::new()
        .route("/c/{company}/settings/skills", get(list).post(create))
        .route("/c/{company}/settings/skills/{id}", get(show).post(save))
        .route("/c/{company}/settings/skills/{id}/delete", post(delete))
}

fn address(links: &Links, id: SkillId) -> String {
    links.to(format_args!("settings/skills/{id}"))
}

fn text_of(view: &SkillView) -> &str {
    view.bundle.files.get(SKILL_FILE).map_or("", |it| &it.content)
}

async fn list(visit: Visit, Paging(page): Paging) -> Result {
    let body = move |v: &View<'_>| {
        let all = skill::list(v.q, page)?;
        let new = v.form(v.links.to("settings/skills")).id("new-skill").body(html! {
            input name="name" aria-label="Name of the skill" placeholder="Name" required;
            button { "New skill" }
        });
        Ok(html! {
            @if all.items.is_empty() {
                (ui::empty("A skill is know-how that agents read when they need it.", new))
            } @else {
                ul.rows {
                    @for it in &all.items {
                        li.row id={ "skill-" (it.skill.id) } data-row {
                            a.grow.clip href=(address(&v.links, it.skill.id)) data-opens {
                                strong { (it.skill.name) }
                                " " span.muted { (text::gist(&it.skill.description, 200)) }
                            }
                            span.muted { "Version " (it.bundle.version) }
                        }
                    }
                }
                (v.pager(page, all.next_offset))
                (new)
            }
        })
    };
    super::tab(&visit, "/skills", body).await
}

#[derive(Deserialize)]
struct Wanted {
    version: Option<u32>,
}

async fn show(visit: Visit, id: Ref<SkillId>, Params(wanted): Params<Wanted>) -> Result {
    let body = move |v: &View<'_>| {
        let id = id.find(v.q)?;
        let (latest, shown) = (skill::get(v.q, id, None)?, skill::get(v.q, id, wanted.version)?);
        let (at, is_old) = (address(&v.links, id), shown.bundle.version != latest.bundle.version);
        let others: Vec<_> =
            shown.bundle.files.keys().filter(|it| *it != SKILL_FILE).map(String::as_str).collect();
        let mut agents = agent::list(v.q, Page::ALL)?.items;
        agents.retain(|it| it.agent.config.skills.contains(&id));
        let editor = v.form(at.clone()).stacked().id("editor").body(html! {
            (ui::base(text_of(&latest)))
            (ui::field(SKILL_FILE, html! {
                textarea.code.tall id={ "version-" (wanted.version.unwrap_or(0)) } name="text"
                    data-draft {
                    "\n" (text_of(&shown))
                }
            }))
            @if !others.is_empty() { p.muted { "Beside it: " (others.join(", ")) } }
            (ui::submit(
                &if is_old {
                    format!("Go back to version {}", shown.bundle.version)
                } else { "Save".to_owned() },
            ))
        });
        let delete = v.form(format!("{at}/delete")).confirm(
            "delete",
            "Delete",
            "Every version of the skill goes.",
        );
        Ok(html! {
            (ui::section("skill", &latest.skill.name, delete, editor))
            (ui::part("agents", "Agents that have it", html! {
                p.cluster {
                    @if agents.is_empty() {
                        span.muted { "None. Give it to one on the agent's Instructions tab." }
                    }
                    @for it in &agents {
                        a.button href={ (v.links.agent(&it.agent.url_key)) "/instructions" } {
                            (it.agent.name())
                        }
                    }
                }
            }))
            (ui::part("versions", "History", html! {
                ul.rows {
                    @for it in skill::versions(v.q, id, Page::first(20))?.items {
                        li.row {
                            a.grow href={ (at) "?version=" (it.version) } { "Version " (it.version) }
                            span.muted {
                                (ui::capital(&comment::author_name(v.q, &it.author)?))
                                ", " (v.ago(it.created_at))
                            }
                        }
                    }
                }
            }))
        })
    };
    super::tab(&visit, "/skills", body).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Typed {
    name: String,
    text: String,
}

async fn create(visit: Visit, Form(new): Form<Typed>) -> Result {
    let new = NewSkill { name: Some(new.name), ..NewSkill::default() };
    visit
        .act(move |cx, links| {
            Ok(Done::default().to(address(links, skill::create(cx, new)?.skill.id)))
        })
        .await
}

async fn save(visit: Visit, id: Ref<SkillId>, Form(new): Form<Typed>) -> Result {
    let base = visit.base();
    let saved = visit.act(move |cx, links| {
        let id = id.find(cx)?;
        if let Some(conflict) = base.conflict(text_of(&skill::get(cx, id, None)?)) {
            return Ok(conflict);
        }
        let version =
            skill::put_file(cx, id, SKILL_FILE.to_owned(), File::text(new.text))?.bundle.version;
        Ok(Done::saying(format!("This is version {version}.")).to(address(links, id)))
    });
    saved.await
}

async fn delete(visit: Visit, id: Ref<SkillId>) -> Result {
    visit
        .act(move |cx, links| {
            skill::delete(cx, id.find(cx)?).map(|_| Done::default().to(links.to("settings/skills")))
        })
        .await
}
