//! Remedies, as buttons that apply them.

use bulldog_control::{self as control, Page, RunFilter, decision, run, run::RunView};
use bulldog_model::{decision::Subject, id::IssueId, remedy::Remedy, text};
use maud::{Markup, html};

use super::{Member, Owner, budget, choices, dialog, field, hidden, select};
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

    /// The issue's last run, if what it needs is another.
    pub fn stuck_run(
        &self,
        issue: IssueId,
        remedies: &[Remedy],
    ) -> control::Result<Option<RunView>> {
        if !matches!(remedies.first(), Some(Remedy::Resume(_) | Remedy::Retry(_))) {
            return Ok(None);
        }
        let filter = RunFilter { issue: Some(issue), jobs: true, ..RunFilter::default() };
        Ok(run::list(self.q, &filter, Page::first(1))?.items.pop())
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
        let named = serde_json::to_string(remedy).unwrap_or_default();
        let which = hidden("_remedy", &named);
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
        // Words that are begun on Home are there on the issue too.
        let draft = text::digest(&named);
        let words = |label: &str, required: bool| {
            field(
                label,
                html! {
                    textarea name="text" data-draft=(draft) autofocus required[required] {}
                },
            )
        };
        let plain = || {
            let button = html! { (which) button.filled[filled] title=(remedy.label()) { (label) } };
            form().needs(remedy.role()).body(button)
        };
        let in_full = |subject, label: &str, filled: bool| -> control::Result<Markup> {
            let request = decision::get(self.q, subject)?;
            Ok(html! {
                button.filled[filled] commandfor=(id) command="show-modal" { (label) }
                (dialog(&id, &super::capital(&request.title), self.decision(&id, &request)?))
            })
        };
        Ok(match remedy {
            Remedy::Reply(_) => asking(words("Your reply", true)),
            Remedy::SendBack(_) => asking(words("What should change", true)),
            Remedy::Reject(_) | Remedy::Decline { .. } => {
                asking(words("Why not (optional)", false))
            }
            Remedy::Answer { interaction, .. } => {
                in_full(Subject::Interaction(*interaction), &label, filled)?
            }
            Remedy::Accept { interaction, .. } => html! {
                (plain()) (in_full(Subject::Interaction(*interaction), "Details", false)?)
            },
            Remedy::Approve(approval) => html! {
                (plain()) (in_full(Subject::Approval(*approval), "Details", false)?)
            },
            Remedy::Assign(_) => {
                asking(field("Agent", select("agent", "", choices::agents(self.q)?)))
            }
            Remedy::RaiseBudget { to, .. } => form().needs(Owner).body(html! {
                (which)
                input.amount name="amount" required aria-label="New cap"
                    value=(budget::typed(*to));
                button.filled[filled] { (label) }
            }),
            Remedy::Merge(issue) => html! {
                a.button.filled[filled] href={ (self.links.issue(&issue.key)) "/changes" } {
                    "Review and merge"
                }
            },
            _ => plain(),
        })
    }
}
