//! Forms, and the buttons that open them. They work without the script.

use std::fmt::Display;

use bulldog_model::person::MemberRole;
use maud::{Markup, Render, html};

use super::{dialog, hidden};
use crate::view::Scene;

/// A form that runs a command. Whoever may not run it sees it disabled, with the reason.
pub struct PostForm<'a> {
    scene: &'a Scene,
    action: String,
    class: &'static str,
    id: Option<String>,
    needs: MemberRole,
    obstacle: Option<String>,
    has_file: bool,
    /// Fields that are sent and not shown.
    carried: Vec<(&'static str, String)>,
}

impl Scene {
    pub fn form(&self, action: impl Into<String>) -> PostForm<'_> {
        let (action, needs) = (action.into(), MemberRole::Member);
        let (id, obstacle, has_file, carried) = (None, None, false, Vec::new());
        PostForm { scene: self, action, class: "cluster", id, needs, obstacle, has_file, carried }
    }

    /// A button that opens a form in a dialog.
    pub fn opener(&self, needs: MemberRole, id: &str, label: &str, form: Markup) -> Markup {
        html! { (self.opens(needs, id, label)) (dialog(id, label, form)) }
    }

    /// A button for a dialog that is elsewhere on the page.
    pub fn opens(&self, needs: MemberRole, id: &str, label: &str) -> Markup {
        dialog_button(id, label, self.lacks(needs))
    }

    /// Text that is shown until its button turns it into a form.
    pub fn editable(&self, id: &str, what: &str, shown: Markup, form: Markup) -> Markup {
        html! {
            .editable id=(id) {
                @if self.may(MemberRole::Member) {
                    details data-closes {
                        summary.button.quiet aria-label={ "Edit " (what) } { "Edit" } (form)
                    }
                }
                (shown)
            }
        }
    }

    fn lacks(&self, needs: MemberRole) -> Option<String> {
        let (least, own) = (needs.with_article(), self.role.with_article());
        (!self.may(needs)).then(|| format!("This needs {least}, and you are {own}."))
    }
}

impl PostForm<'_> {
    /// Its fields stand one below the other.
    pub fn stacked(self) -> Self {
        self.class("stack")
    }

    pub fn class(self, class: &'static str) -> Self {
        Self { class, ..self }
    }

    pub fn id(self, id: impl ToString) -> Self {
        Self { id: Some(id.to_string()), ..self }
    }

    pub fn needs(self, role: MemberRole) -> Self {
        Self { needs: role, ..self }
    }

    /// Disables it, if there is a reason to.
    pub fn unless(self, reason: Option<impl ToString>) -> Self {
        Self { obstacle: self.obstacle.or(reason.map(|it| it.to_string())), ..self }
    }

    pub fn carrying(mut self, name: &'static str, value: impl ToString) -> Self {
        self.carried.push((name, value.to_string()));
        self
    }

    pub fn with_file(self) -> Self {
        Self { has_file: true, ..self }
    }

    fn reason(&self) -> Option<String> {
        self.scene.lacks(self.needs).or_else(|| self.obstacle.clone())
    }

    pub fn body(self, fields: Markup) -> Markup {
        let reason = self.reason();
        html! {
            form id=[&self.id] class=(self.class) method="post" action=(self.action) title=[&reason]
                enctype=[self.has_file.then_some("multipart/form-data")] {
                (hidden("_once", self.scene.once))
                @for (name, value) in &self.carried { (hidden(name, value)) }
                fieldset data-all disabled[reason.is_some()] { (fields) }
                @if let Some(reason) = &reason {
                    span.meta.unseen[self.class != "stack"] { (reason) }
                }
            }
        }
    }

    /// A form that is one button.
    pub fn button(self, label: impl Render) -> Markup {
        self.body(html! { button { (label) } })
    }

    /// A button for what cannot be undone. It asks first, saying what will follow.
    pub fn confirm(self, id: &str, label: &str, consequence: impl Render) -> Markup {
        let reason = self.reason();
        let form = self.stacked().body(html! {
            p { (consequence) }
            .cluster {
                button.filled.danger { (label) }
                button type="button" commandfor=(id) command="close" autofocus { "Cancel" }
            }
        });
        html! { (dialog_button(id, label, reason)) (dialog(id, &format!("{label}?"), form)) }
    }

    /// A button that shows the present choice, and opens a menu of them all. `key` opens it too.
    pub fn menu<V: Display, L: Render>(
        self,
        (id, name, key): (&str, &str, Option<&str>),
        (current, shown): (&str, impl Render),
        choices: impl IntoIterator<Item = (V, L)>,
    ) -> Markup {
        let reason = self.reason();
        let form = self.class("").body(html! {
            @for (value, label) in choices {
                @let value = value.to_string();
                button name=(name) value=(value) aria-current=[(value == current).then_some("true")] {
                    (label)
                }
            }
        });
        html! {
            button.quiet popovertarget=(id) data-shows-choice data-key=[key]
                disabled[reason.is_some()] title=[reason] { (shown) }
            .menu id=(id) popover { (form) }
        }
    }
}

/// It is disabled if there is a reason.
fn dialog_button(id: &str, label: &str, reason: Option<String>) -> Markup {
    html! {
        button commandfor=(id) command="show-modal" disabled[reason.is_some()] title=[reason] {
            (label)
        }
    }
}
