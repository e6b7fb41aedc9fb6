//! Remedies, as buttons that apply them.

use bulldog_control::{self as control, Page, agent};
use bulldog_model::{agent::Standing, budget::Unit, id::IssueId, remedy::Remedy};
use maud::{Markup, html};

use super::{Member, Owner, dialog, field, hidden, select, text_area};
use crate::view::View;

impl View<'_> {
    /// `place` makes their ids unique on the page. `about` is the issue that needs no naming there.
    /// With `lead`, the first is the region's filled button.
    pub fn remedies(
        &self,
        (place, about): (&str, Option<IssueId>),
        remedies: &[Remedy],
        lead: bool,
    ) -> control::Result<Markup> {
        Ok(html! {
            .cluster.remedies {
                @for (position, remedy) in remedies.iter().enumerate() {
                    (self.remedy(place, about, remedy, lead && position == 0)?)
                }
            }
        })
    }

    fn remedy(
        &self,
        place: &str,
        about: Option<IssueId>,
        remedy: &Remedy,
        filled: bool,
    ) -> control::Result<Markup> {
        let id = format!("{place}-{}", remedy.action());
        let elsewhere = remedy.issue().is_some_and(|issue| Some(issue.id) != about);
        let label = if elsewhere { remedy.label() } else { remedy.verb().to_owned() };
        let which = hidden("_remedy", serde_json::to_string(remedy).unwrap_or_default());
        let form = || self.form(self.links.to("remedy")).id(format!("{id}-form"));
        let asking = |fields: Markup| {
            let fields = html! { (which) (fields) .cluster { button.filled { (remedy.verb()) } } };
            let dialog = dialog(&id, &remedy.label(), form().stacked().body(fields));
            let reason = (!self.may(Member)).then_some("A viewer changes nothing.");
            html! {
                button.filled[filled] commandfor=(id) command="show-modal"
                    disabled[reason.is_some()] title=[reason] { (label) }
                (dialog)
            }
        };
        let words = |label: &str, required: bool| {
            field(
                label,
                html! { textarea id={ (id) "-text" } name="text" data-draft autofocus required[required] {} },
            )
        };
        Ok(match remedy {
            Remedy::Reply(_) => asking(words("Your reply", true)),
            Remedy::SendBack(_) => asking(words("What should change", true)),
            Remedy::Reject(_) | Remedy::Decline { .. } => {
                asking(words("Why not (optional)", false))
            }
            Remedy::Answer { .. } => asking(field("Your answer", text_area("text", ""))),
            Remedy::Assign(_) => {
                let agents = agent::list(self.q, Page::ALL)?.items.into_iter().map(|it| it.agent);
                let agents = agents.filter(|it| it.standing != Standing::Terminated);
                asking(field(
                    "Agent",
                    select("agent", "", agents.map(|it| (it.id, it.config.name))),
                ))
            }
            Remedy::RaiseBudget { to, .. } => form().needs(Owner).body(html! {
                (which)
                @let dollars = to.1 == Unit::Money;
                input.amount name="amount" inputmode="decimal" required aria-label="New cap"
                    value={ @if dollars { "$" } (to.figure()) };
                button.filled[filled] { (label) }
            }),
            Remedy::Merge(issue) => html! {
                a.button.filled[filled] href={ (self.links.issue(&issue.key)) "/changes" } { "Review changes" }
                (form().body(html! { (which) button { (label) } }))
            },
            _ => form()
                .needs(remedy.role())
                .body(html! { (which) button.filled[filled] title=(remedy.label()) { (label) } }),
        })
    }
}
