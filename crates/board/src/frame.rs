//! What surrounds every page: the document, the sidebar, the bar and the palette.

use bulldog_control::{self as control, activity, attention};
use maud::{DOCTYPE, Markup, Render, html};
use strum::VariantArray;

use crate::browser::{Browser, Jar};
use crate::ui::{self, Icon};
use crate::{assets, flash::Done, view::View};

const FAVICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' \
    viewBox='0 0 16 16'%3E%3Crect width='16' height='16' rx='4' fill='%233556d4'/%3E%3Cpath \
    d='M5.5 4v8H9a2 2 0 0 0 0-4H5.5h3a2 2 0 0 0 0-4z' fill='none' stroke='white' \
    stroke-width='1.5'/%3E%3C/svg%3E";

const KEYS: &[(&str, &str)] = &[
    ("Ctrl K", "Search, and go anywhere"),
    ("c", "File an issue"),
    ("/", "Filter the list"),
    ("j k", "Move down or up"),
    ("x", "Select the row"),
    ("s a p", "Change the status, assignee or priority"),
    ("u", "Undo"),
    ("g h", "Go home; other letters go to other pages"),
    ("Ctrl Enter", "Send the form"),
    ("Esc", "Close a menu or leave a field"),
    ("?", "Show this list"),
];

#[derive(Clone, Copy, PartialEq, strum::Display, VariantArray)]
pub enum Section {
    Home,
    Issues,
    Projects,
    Goals,
    Agents,
    Runs,
    Timeline,
    Costs,
    Approvals,
    Routines,
    Settings,
}

impl Section {
    /// Its icon, and the key that follows `g`.
    pub fn marks(self) -> (Icon, char) {
        match self {
            Self::Home => (Icon::Home, 'h'),
            Self::Issues => (Icon::Issues, 'i'),
            Self::Projects => (Icon::Folder, 'p'),
            Self::Goals => (Icon::Flag, 'g'),
            Self::Agents => (Icon::Agent, 'a'),
            Self::Runs => (Icon::Terminal, 'r'),
            Self::Timeline => (Icon::Lanes, 't'),
            Self::Costs => (Icon::Money, 'c'),
            Self::Approvals => (Icon::Question, 'v'),
            Self::Routines => (Icon::Repeat, 'o'),
            Self::Settings => (Icon::Sliders, 's'),
        }
    }

    pub fn path(self) -> String {
        if self == Self::Home { String::new() } else { self.to_string().to_lowercase() }
    }

    /// Whether it has a tab of its own on a phone.
    fn is_main(self) -> bool {
        matches!(self, Self::Home | Self::Issues | Self::Agents | Self::Runs)
    }
}

/// A page's own part.
pub struct Screen {
    title: String,
    /// What the bar shows, when the body has the heading.
    label: Option<String>,
    trail: Vec<(String, String)>,
    actions: Markup,
    body: Markup,
    full: bool,
}

impl Screen {
    pub fn new(title: impl Into<String>, body: Markup) -> Self {
        let (title, trail) = (title.into(), Vec::new());
        Self { title, label: None, trail, actions: html! {}, body, full: false }
    }

    /// Adds a page above this one to the bar.
    pub fn under(mut self, name: impl ToString, href: String) -> Self {
        self.trail.push((name.to_string(), href));
        self
    }

    /// For a body with an `h1` of its own.
    pub fn labelled(self, label: impl ToString) -> Self {
        Self { label: Some(label.to_string()), ..self }
    }

    pub fn actions(self, actions: Markup) -> Self {
        Self { actions, ..self }
    }

    pub fn full_width(self) -> Self {
        Self { full: true, ..self }
    }
}

fn document(browser: Option<&Browser>, title: &str, body: Markup) -> Markup {
    html! {
        (DOCTYPE)
        html lang="en" data-theme=[browser.and_then(|it| it.cookie(Jar::Theme))] {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) }
                link rel="icon" href=(FAVICON);
                link rel="stylesheet" href=(assets::url("board.css"));
                script type="module" src=(assets::url("board.js")) {}
            }
            (body)
        }
    }
}

/// A page of no company, such as the one to sign in.
pub fn alone(browser: Option<&Browser>, title: &str, body: impl Render) -> Markup {
    let body = html! { body { main.alone { h1.title { (title) } (body) } } };
    document(browser, &format!("{title} · Bulldog"), body)
}

pub fn around(v: &View<'_>, section: Section, screen: Screen) -> control::Result<Markup> {
    let (needs, browser) = (attention::count(v.q)?, &v.person.browser);
    let badge = if needs > 0 { format!("({needs}) ") } else { String::new() };
    let title = format!("{badge}{} · {}", screen.title, v.company.name);
    let body = html! {
        body data-events=(v.links.to("events")) data-seq=(activity::last_seq(v.q)?)
            data-zone=[v.zone.iana_name()] data-no-keys[browser.cookie(Jar::NoKeys).is_some()] {
            a.button.skip.unseen href="#main" { "Skip to the page" }
            (sidebar(v, section, needs))
            #sheet data-live {
                (bar(&screen))
                main #main.full[screen.full] tabindex="-1" { (screen.body) }
            }
            #notes role="status" {
                #offline.toast.cluster { (ui::State::new(Icon::Clock, ui::Tone::Warn, "Reconnecting")) }
                @if let Some(done) = Done::waiting(browser) { (done.toast(v)) }
            }
            (palette(v))
            (help(v))
        }
    };
    Ok(document(Some(browser), &title, body))
}

fn bar(screen: &Screen) -> Markup {
    html! {
        header #bar {
            @for (name, href) in &screen.trail {
                a.muted.clip.wide-only href=(href) { (name) }
                span.muted.wide-only aria-hidden="true" { "/" }
            }
            @match &screen.label {
                Some(label) => span.here.grow.clip { (label) },
                None => h1.grow.clip { (screen.title) },
            }
            .cluster { (screen.actions) }
        }
    }
}

fn sidebar(v: &View<'_>, current: Section, needs: usize) -> Markup {
    let link = |section: Section, in_sidebar: bool| {
        let (icon, key) = section.marks();
        html! {
            a.wide-only[in_sidebar && !section.is_main()] href=(v.links.to(section.path()))
                aria-current=[(section == current).then_some("page")]
                data-key=[in_sidebar.then(|| format!("g {key}"))] {
                (icon) span.grow { (section) }
                @if section == Section::Home && needs > 0 {
                    span #needs.tag.warn { (needs) span.unseen { " need you" } }
                }
            }
        }
    };
    let sections = || Section::VARIANTS.iter().copied();
    let new_issue = v.links.to("issues/new");
    html! {
        nav #sidebar aria-label="Main" data-live {
            button.company.wide-only popovertarget="companies" {
                span.grow.clip { (v.company.name) } (Icon::Down)
            }
            #companies.menu popover { (companies(v)) }
            button.wide-only commandfor="palette" command="show-modal" data-key="palette"
                data-module="palette" {
                (Icon::Search) span.grow { "Search" } kbd { "Ctrl K" }
            }
            @if v.may(ui::Member) {
                a.wide-only href=(new_issue) data-key="c" {
                    (Icon::Plus) span.grow { "New issue" } kbd { "C" }
                }
            }
            @for section in sections() { (link(section, true)) }
            button.account.wide-only popovertarget="account" {
                (Icon::Person) span.grow.clip { (ui::capital(&v.person.account.name)) }
            }
            #account.menu popover { (account(v)) }
            button.narrow-only popovertarget="more" { (Icon::More) "More" }
            #more.menu popover {
                a href=(v.links.to("search")) { (Icon::Search) "Search" }
                @if v.may(ui::Member) { a href=(new_issue) { (Icon::Plus) "New issue" } }
                @for section in sections().filter(|it| !it.is_main()) { (link(section, false)) }
                hr; (companies(v)) hr; (account(v))
            }
        }
    }
}

fn companies(v: &View<'_>) -> Markup {
    html! {
        @for (company, _) in &v.person.account.companies {
            a href={ "/?company=" (crate::links::escaped(&company.issue_prefix)) }
                aria-current=[(company.id == v.company.id).then_some("true")] {
                span.grow.clip { (company.name) } span.key { (company.issue_prefix) }
            }
        }
        @if v.person.account.id.is_operator() { a href="/welcome" { (Icon::Plus) "New company" } }
    }
}

fn account(v: &View<'_>) -> Markup {
    let chosen = v.person.browser.cookie(Jar::Theme).unwrap_or_default();
    html! {
        form method="post" action="/preferences" data-plain {
            @for (theme, name) in [("", "System"), ("light", "Light"), ("dark", "Dark")] {
                button name="theme" value=(theme) aria-current=[(theme == chosen).then_some("true")] {
                    span.grow { (name) " theme" } @if theme == chosen { (Icon::Tick) }
                }
            }
        }
        hr;
        button.wide-only commandfor="help" command="show-modal" data-key="?" { "Keyboard shortcuts" }
        a href=(v.links.to("settings/account")) { "Your account" }
        form method="post" action="/sign-out" data-plain { button { "Sign out" } }
    }
}

fn palette(v: &View<'_>) -> Markup {
    html! {
        dialog #palette aria-label="Search" closedby="any" data-module="palette" {
            form action=(v.links.to("search")) role="search" {
                input name="q" role="combobox" aria-label="Search" aria-expanded="true"
                    aria-controls="palette-results" autocomplete="off"
                    placeholder="Search, or filter with status: and assignee:";
            }
            #palette-results role="listbox" aria-label="Results" {}
        }
    }
}

fn help(v: &View<'_>) -> Markup {
    let off = v.person.browser.cookie(Jar::NoKeys).is_some();
    let list = html! {
        dl.facts {
            @for (keys, meaning) in KEYS {
                dt { @for key in keys.split(' ') { kbd { (key) } " " } } dd { (meaning) }
            }
        }
        form method="post" action="/preferences" data-plain {
            button name="keys" value=(off) { "Turn single keys " (if off { "on" } else { "off" }) }
        }
    };
    ui::dialog("help", "Keyboard shortcuts", list)
}
