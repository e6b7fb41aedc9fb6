//! The fields of forms.

use std::fmt::Display;

use bulldog_model::text;
use maud::{Markup, Render, html};
use strum::VariantArray;

use super::choices::{self, Choices};

pub fn field(label: &str, control: impl Render) -> Markup {
    html! { label.field { span { (label) } (control) } }
}

pub fn hinted(label: &str, hint: impl Render, control: impl Render) -> Markup {
    html! { label.field { span { (label) } (control) span.meta { (hint) } } }
}

pub fn input(name: &str, value: &str) -> Markup {
    html! { input name=(name) value=(value) autocomplete="off"; }
}

pub fn required(name: &str, value: &str) -> Markup {
    html! { input name=(name) value=(value) autocomplete="off" required; }
}

/// For text that may hold a secret, and so is kept nowhere.
pub fn code_area(name: &str, text: &str) -> Markup {
    html! { textarea.code name=(name) spellcheck="false" autocomplete="off" { "\n" (text) } }
}

/// Fields that stand side by side where there is room.
pub fn columns(fields: Markup) -> Markup {
    html! { .columns { (fields) } }
}

/// The last line of a stacked form.
pub fn submit(label: &str) -> Markup {
    html! { .cluster { button.filled { (label) } } }
}

pub fn save_or_cancel() -> Markup {
    html! { .cluster { button.filled { "Save" } button type="reset" { "Cancel" } } }
}

/// What is typed in it survives a reload, so it is not for secrets.
pub fn text_area(name: &str, text: &str) -> Markup {
    // A browser drops a line end that follows the tag.
    html! { textarea name=(name) data-draft { "\n" (text) } }
}

pub fn select<V: Display, L: Render>(
    name: &str,
    current: &str,
    choices: impl IntoIterator<Item = (V, L)>,
) -> Markup {
    html! { select name=(name) { (options(current, choices)) } }
}

/// A choice among all of an enum's values.
pub fn variant<T: VariantArray + ToString>(label: &str, name: &str, current: T) -> Markup {
    field(label, select(name, &current.to_string(), choices::variants::<T>()))
}

/// A choice of one record, or of none.
pub fn record(label: &str, name: &str, current: Option<impl ToString>, all: Choices) -> Markup {
    let all = choices::with_first(choices::NONE, "None", all);
    field(label, select(name, &choices::value_of(current), all))
}

pub fn description(text: Option<&String>) -> Markup {
    field("Description", text_area("description", text.map_or("", String::as_str)))
}

pub fn options<V: Display, L: Render>(
    current: &str,
    choices: impl IntoIterator<Item = (V, L)>,
) -> Markup {
    html! {
        @for (value, label) in choices {
            @let value = value.to_string();
            option value=(value) selected[value == current] { (label) }
        }
    }
}

/// It is sent as `true`, or not at all.
pub fn checkbox(name: &str, checked: bool, label: impl Render) -> Markup {
    html! { label.check { input type="checkbox" name=(name) value="true" checked[checked]; (label) } }
}

pub fn hidden(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value.to_string()); }
}

/// Lets the handler tell, by [`crate::flash::Base`], whether `text` has changed meanwhile.
pub fn base(text: &str) -> Markup {
    hidden("_base", text::digest(text))
}
