//! An issue, as other pages name it.

use bulldog_control::explain::NextPath;
use bulldog_model::issue::IssueSummary;
use maud::{Markup, html};

use super::State;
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

    /// The next path, for a place that has room for only its beginning.
    pub fn short_path(&self, path: &NextPath) -> Markup {
        html! {
            span.path.muted {
                (State::from(path.kind).mark())
                span.clip title=(path.summary) { (self.unlinked(&path.summary)) }
            }
        }
    }
}
