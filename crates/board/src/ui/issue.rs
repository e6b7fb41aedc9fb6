//! An issue, as other pages name it.

use bulldog_control::issue::IssueView;
use bulldog_model::issue::IssueSummary;
use maud::{Markup, html};

use super::{State, capital};
use crate::view::Scene;

impl Scene {
    pub fn issue_link(&self, issue: &IssueSummary) -> Markup {
        html! {
            a.issue href=(self.links.issue(&issue.key)) title=(issue.title) data-opens {
                (State::from(issue.status).mark())
                span.key { (issue.key) } span.clip { (issue.title) }
            }
        }
    }

    /// The next path, beside the issue's key and with room for only its beginning.
    pub fn short_path(&self, view: &IssueView) -> Markup {
        let Some(path) = &view.next_path else { return html! { span.path {} } };
        let rest = path.summary.strip_prefix(&format!("{} ", view.issue.key));
        let rest = rest.map(|it| capital(it.strip_prefix("is ").unwrap_or(it)));
        html! {
            span.path.muted {
                (State::from(path.kind).mark())
                span.clip title=(path.summary) { (self.unlinked(rest.as_ref().unwrap_or(&path.summary))) }
            }
        }
    }
}
