//! A request for a decision: who asks, for what, what a yes sets going, and the form that decides.

use bulldog_control::decision::RequestView;
use bulldog_control::{self as control, Lookup, approval, interaction};
use bulldog_model::decision::{RequestKind, Subject};
use bulldog_model::id::IssueId;
use bulldog_model::interaction::{Choice, Inquiry, Question, Selection};
use maud::{Markup, html};
use serde_json::Value;

use super::{Member, Owner, capital, field, hidden};
use crate::view::View;

impl View<'_> {
    /// `place` makes its ids unique on the page.
    pub fn decision(&self, place: &str, request: &RequestView) -> control::Result<Markup> {
        let asked = match (request.subject, request.issues.first()) {
            (Subject::Approval(id), _) => {
                self.payload(&approval::get(self.q, id)?.payload, request)
            }
            (Subject::Interaction(id), Some(key)) => {
                let issue = IssueId::look_up(self.q, &key.0)?;
                self.inquiry(&request.name, &interaction::get(self.q, issue, id)?.inquiry)
            }
            _ => html! { @for said in &request.details { (self.markdown(said)) } },
        };
        let stance = |value: &str, words: &str, filled: bool| {
            html! { button.filled[filled] name="stance" value=(value) { (words) } }
        };
        let form = self.form(self.links.to("decide")).stacked().id(format!("{place}-decision"));
        let needs = if request.kind == RequestKind::Hire { Owner } else { Member };
        Ok(form.needs(needs).body(html! {
            (hidden("request", request.subject.id()))
            (asked)
            p.muted { (self.sentence(&consequence(request))) }
            (field("Note (optional)", html! {
                textarea.short name="note" data-draft={ (request.name) " note" } {}
            }))
            .cluster {
                @match request.kind {
                    RequestKind::Question => (stance("answer", "Answer", true)),
                    _ => (stance("approve", "Approve", true)),
                }
                @if matches!(request.subject, Subject::Approval(_) | Subject::Review(_)) {
                    (stance("revise", "Request changes", false))
                }
                @if request.kind != RequestKind::Review { (stance("reject", "Reject", false)) }
            }
        }))
    }

    /// Every field of the request, such as its risks.
    fn payload(&self, payload: &Value, request: &RequestView) -> Markup {
        let is_news = |value: &Value| !value.is_null() && *value != request.title.as_str();
        let fields: Vec<_> =
            payload.as_object().into_iter().flatten().filter(|(_, it)| is_news(it)).collect();
        let shown = |value: &Value| match value {
            Value::String(text) => self.markdown(text),
            other => html! { code { (other.to_string()) } },
        };
        html! {
            @if !fields.is_empty() {
                dl.facts {
                    @for (name, value) in fields {
                        dt { (super::label_of(name)) }
                        dd {
                            @for part in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                                (shown(part))
                            }
                        }
                    }
                }
            }
        }
    }

    /// `name` tells its drafts from those of other requests.
    fn inquiry(&self, name: &str, inquiry: &Inquiry) -> Markup {
        let intro = |prompt: &str, details: &Option<String>| {
            html! { @for text in [prompt].into_iter().chain(details.as_deref()) { (self.markdown(text)) } }
        };
        html! {
            @match inquiry {
                Inquiry::AskUserQuestions { questions } => {
                    @for (place, it) in questions.iter().enumerate() { (question(name, place, it)) }
                }
                Inquiry::RequestConfirmation {
                    prompt, details_markdown, ..
                } => (intro(prompt, details_markdown)),
                Inquiry::SuggestTasks { tasks } => {
                    @for task in tasks {
                        (tick(
                            "checkbox",
                            "only",
                            (&task.client_key, &task.title, &task.description),
                            true,
                        ))
                    }
                }
                Inquiry::RequestCheckboxConfirmation { prompt, details_markdown, options } => {
                    (intro(prompt, details_markdown))
                    @for it in options { (tick("checkbox", "only", parts(it), true)) }
                }
                Inquiry::RequestItemVerdicts { prompt, details_markdown, items } => {
                    (intro(prompt, details_markdown))
                    @for (place, item) in items.iter().enumerate() {
                        (field(&item.label, html! {
                            input name={ "text" (place) } placeholder="Your verdict"
                                data-draft={ (name) " " (place) };
                        }))
                    }
                }
            }
        }
    }
}

fn question(request: &str, place: usize, question: &Question) -> Markup {
    let kind = if question.selection_mode == Selection::Multi { "checkbox" } else { "radio" };
    let other = if question.options.is_empty() { "Your answer" } else { "Or in your own words" };
    html! {
        fieldset {
            legend { strong { (question.prompt) } }
            @for it in &question.options { (tick(kind, &format!("option{place}"), parts(it), false)) }
            textarea.short name={ "text" (place) } aria-label=(other) placeholder=(other)
                data-draft={ (request) " " (place) } {}
        }
    }
}

type Parts<'a> = (&'a str, &'a str, &'a Option<String>);

fn parts(choice: &Choice) -> Parts<'_> {
    (&choice.id, &choice.label, &choice.description)
}

fn tick(kind: &str, name: &str, (value, label, about): Parts<'_>, checked: bool) -> Markup {
    html! {
        label.check {
            input type=(kind) name=(name) value=(value) checked[checked];
            span { (label) @if let Some(about) = about { " " span.muted { (about) } } }
        }
    }
}

fn consequence(request: &RequestView) -> String {
    let keys: Vec<_> = request.issues.iter().map(|key| key.0.as_str()).collect();
    let (who, keys) = (&request.asked_by, keys.join(", "));
    let then = if keys.is_empty() { String::new() } else { format!(", and {keys} can go on") };
    match request.kind {
        RequestKind::Hire => {
            "A yes puts the agent to work, with these settings. A no terminates it.".to_owned()
        }
        RequestKind::Review => format!(
            "A yes passes {keys} to its next stage, or finishes it. Changes go back to {who}."
        ),
        RequestKind::Question => format!("{} is told your answer{then}.", capital(who)),
        RequestKind::Approval | RequestKind::Confirmation => {
            format!("{} is told what you decide{then}.", capital(who))
        }
    }
}
