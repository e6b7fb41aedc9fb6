//! Issues, many at a time: as a list, a tree or a kanban.

mod edit;
mod filter;
mod kanban;
mod list;
mod new;

use bulldog_control::{IssueFilter, issue};
use bulldog_model::issue::{IssueStatus, Priority};
use bulldog_model::text;
use strum::VariantArray;

use self::filter::Layout;
pub use self::filter::Wanted;
use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/issues", get(show)).merge(edit::routes()).merge(new::routes())
}

async fn show(visit: Visit, Params(wanted): Params<Wanted>, Paging(page): Paging) -> Result {
    let screen = move |v: &View<'_>| {
        let body = browser(v, &wanted, IssueFilter::default(), page)?;
        Ok(Screen::new("Issues", body).actions(new_button(v, "")).full_width())
    };
    visit.page(Section::Issues, screen).await
}

/// `query` fills in some of the new issue's fields.
pub fn new_button(v: &Scene, query: &str) -> Markup {
    html! {
        @if v.may(Member) {
            a.button href={ (v.links.to("issues/new")) (query) } { (Icon::Plus) "New issue" }
        }
    }
}

/// The issues within `scope` that are wanted, with the controls that choose and change them.
pub fn browser(
    v: &View<'_>,
    wanted: &Wanted,
    scope: IssueFilter,
    page: Page,
) -> control::Result<Markup> {
    let roster = Roster::of(v.q)?;
    let in_project = scope.project.map(|id| format!("?project={id}")).unwrap_or_default();
    let clear = html! { a.button href=(wanted.cleared(v)) { "Clear filters" } };
    let (count, rows) = match wanted.filter(v.q, scope.clone()) {
        Err(control::Error::Refused(why)) => (0, ui::empty(&Failure::from(why).in_words(), clear)),
        Err(failure) => return Err(failure),
        Ok(filter) => match (issue::count(v.q, &filter)?, wanted.layout()) {
            (0, _) if wanted.narrows() => (0, ui::empty("No issue matches.", clear)),
            (0, _) if issue::count(v.q, &scope)? > 0 => {
                let all =
                    html! { a.button href=(v.with(&[("status", "all")])) { "Show closed issues" } };
                (0, ui::empty("No issue is open.", all))
            }
            (0, _) => (0, ui::empty("There are no issues yet.", new_button(v, &in_project))),
            (count, Layout::Kanban) => (count, kanban::columns(v, &roster, &filter)?),
            (count, Layout::Tree) => (count, list::tree(v, &roster, &filter, page)?),
            (count, Layout::List) => (count, list::groups(v, &roster, &filter, page)?),
        },
    };
    let layouts = Layout::VARIANTS.iter().map(|it| {
        let name = if *it == Layout::default() { String::new() } else { it.to_string() };
        (ui::spoken(it), v.with(&[("view", &name)]), *it == wanted.layout())
    });
    Ok(html! {
        #issue-tabs.tabbed { (ui::tabs("Layout", layouts)) span.muted { (text::count(count, "issue")) } }
        (wanted.form(v, &roster, scope.project.is_none())?)
        #issues.stack data-module=[v.may(Member).then_some("drag")] {
            (rows)
            (v.form(v.links.to("issues/edit")).id("drop").class("drop").body(html! {}))
        }
        (bulk(v, &roster))
    })
}

/// It is seen once a row is selected.
fn bulk(v: &Scene, roster: &Roster) -> Markup {
    let menu = |name: &str, key: &str, choices: Vec<(String, Markup)>| {
        html! {
            button type="button" popovertarget={ "bulk-" (name) } data-key=(key) { (ui::capital(name)) }
            .menu id={ "bulk-" (name) } popover {
                @for (value, label) in choices { button name=(name) value=(value) { (label) } }
            }
        }
    };
    let people = roster.choices().into_iter().map(|(value, name)| (value, html! { (name) }));
    v.form(v.links.to("issues/edit")).id("bulk").class("toast cluster").body(html! {
        span.muted.selected { " selected" }
        (menu("status", "s", states::<IssueStatus>()))
        (menu("assignee", "a", people.collect()))
        (menu("priority", "p", states::<Priority>()))
        button.quiet type="reset" aria-label="Clear the selection" { (Icon::Close) }
    })
}

/// Every value of an enum, with its icon.
pub fn states<T: VariantArray + ToString + Copy + Into<State>>() -> Vec<(String, Markup)> {
    T::VARIANTS
        .iter()
        .map(|it| (it.to_string(), maud::Render::render(&Into::<State>::into(*it))))
        .collect()
}
