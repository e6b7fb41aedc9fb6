//! Settings, a tab for each subject.

mod account;
mod audit;
mod company;
mod notifications;
mod package;
mod people;
mod secrets;
mod skills;

use bulldog_model::person::MemberRole::{self, Viewer};

use super::prelude::*;

/// Each tab's words, its address below the settings, and who may see it.
const TABS: [(&str, &str, MemberRole); 8] = [
    ("Company", "", Viewer),
    ("People", "/people", Viewer),
    ("Account and tokens", "/account", Viewer),
    ("Secrets", "/secrets", Owner),
    ("Skills", "/skills", Viewer),
    ("Notifications", "/notifications", Owner),
    ("Import and export", "/package", Owner),
    ("Audit log", "/audit", Viewer),
];

pub fn routes() -> Routes {
    let all = [
        account::routes(),
        audit::routes(),
        company::routes(),
        notifications::routes(),
        package::routes(),
        people::routes(),
        secrets::routes(),
        skills::routes(),
    ];
    all.into_iter().fold(Routes::new(), Routes::merge)
}

/// Shows the tab whose address ends in `path`.
async fn tab(
    visit: &Visit,
    path: &'static str,
    body: impl FnOnce(&View<'_>) -> control::Result<Markup> + Send + 'static,
) -> Result {
    let screen = move |v: &View<'_>| {
        let tabs = TABS
            .iter()
            .filter(|it| v.may(it.2))
            .map(|it| (it.0, v.links.to(format_args!("settings{}", it.1)), it.1 == path));
        Ok(Screen::new("Settings", html! { (ui::tabs("Settings", tabs)) (body(v)?) }))
    };
    visit.page(Section::Settings, screen).await
}
