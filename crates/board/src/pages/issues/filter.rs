//! Which issues are wanted, and in what order. It is all in the address.

use bulldog_control::{IssueFilter, IssueGroup, IssueOrder, Query, label};
use bulldog_model::id::{GoalId, IssueId, LabelId, ProjectId};
use bulldog_model::issue::{IssueStatus, Party, Priority};
use strum::VariantArray;

use crate::pages::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, strum::Display, strum::EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Layout {
    #[default]
    Tree,
    List,
    Kanban,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    /// Words to look for, with any of `status:`, `assignee:`, `priority:` and `project:`.
    q: String,
    status: String,
    assignee: String,
    priority: String,
    project: Ref<ProjectId>,
    label: Ref<LabelId>,
    goal: Ref<GoalId>,
    parent: Ref<IssueId>,
    group: String,
    sort: String,
    view: String,
}

impl Wanted {
    /// Open and closed issues alike, the latest first.
    pub fn searching(q: &str) -> Self {
        Self { q: q.to_owned(), status: "all".into(), sort: "updated".into(), ..Self::default() }
    }

    pub fn layout(&self) -> Layout {
        self.view.parse().unwrap_or_default()
    }

    pub fn narrows(&self) -> bool {
        let Self { q, status, assignee, priority, project, label, goal, parent, .. } = self;
        let all = [q, assignee, priority, &project.0, &label.0, &goal.0, &parent.0];
        all.iter().any(|it| !it.trim().is_empty()) || !matches!(&**status, "" | "all")
    }

    pub fn cleared(&self, v: &Scene) -> String {
        let names = ["q", "status", "assignee", "priority", "project", "label", "goal", "parent"];
        v.with(&names.map(|name| (name, "")))
    }

    /// With what was typed as `name:value` in the field of that name.
    fn spelt_out(&self) -> Self {
        let (mut all, mut words) = (self.clone(), Vec::new());
        for word in self.q.split_whitespace() {
            let (name, value) = word.split_once(':').unwrap_or_default();
            match &*name.to_lowercase() {
                "status" => all.status = value.to_lowercase(),
                "assignee" => all.assignee = value.trim_start_matches('@').to_owned(),
                "priority" => all.priority = value.to_owned(),
                "project" => all.project.0 = value.to_owned(),
                _ => words.push(word),
            }
        }
        Self { q: words.join(" "), ..all }
    }

    pub fn filter(&self, q: &Query<'_>, scope: IssueFilter) -> control::Result<IssueFilter> {
        let all = self.spelt_out();
        let among = |closed| {
            IssueStatus::VARIANTS.iter().copied().filter(move |it| it.is_closed() == closed)
        };
        let party = Roster::party(q, &all.assignee)?;
        Ok(IssueFilter {
            statuses: match &*all.status {
                "all" => Vec::new(),
                "" if self.layout() == Layout::Kanban => Vec::new(),
                "" | "open" => among(false).collect(),
                "closed" => among(true).collect(),
                one => Vec::from_iter(word("status", one)?),
            },
            assignee_agent: if let Some(Party::Agent(id)) = party { Some(Some(id)) } else { None },
            assignee_user: if let Some(Party::Person(id)) = party { Some(id) } else { None },
            unassigned: all.assignee == choices::NONE,
            priority: word("priority", &all.priority)?,
            project: scope.project.or(all.project.find_any(q)?),
            label: all.label.find_any(q)?,
            goal: all.goal.find_any(q)?,
            parent: all.parent.find_any(q)?,
            group: match &*all.group {
                _ if self.layout() == Layout::Kanban => None,
                "status" => Some(IssueGroup::Status),
                "priority" => Some(IssueGroup::Priority),
                "assignee" => Some(IssueGroup::Assignee),
                "project" => Some(IssueGroup::Project),
                _ => None,
            },
            order: match &*all.sort {
                "updated" => IssueOrder::Updated { descending: true },
                "newest" => IssueOrder::Id { descending: true },
                "oldest" => IssueOrder::Id { descending: false },
                _ => IssueOrder::Priority,
            },
            text: filled(all.q),
            ..scope
        })
    }

    pub fn form(
        &self,
        v: &View<'_>,
        roster: &Roster,
        any_project: bool,
    ) -> control::Result<Markup> {
        let choose = |name: &str, current: &str, usual: &str, rest: Choices| {
            html! {
                @if !rest.is_empty() {
                    select name=(name) aria-label=(ui::capital(name)) data-submits {
                        (ui::options(current, choices::with_first("", usual, rest)))
                    }
                }
            }
        };
        let pairs = |all: &[(&str, &str)]| {
            all.iter().map(|(a, b)| ((*a).to_owned(), (*b).to_owned())).collect::<Choices>()
        };
        let kanban = self.layout() == Layout::Kanban;
        let breadth = pairs(&[
            if kanban { ("open", "Open") } else { ("all", "Any status") },
            ("closed", "Closed"),
        ]);
        let statuses = [breadth, choices::variants::<IssueStatus>()].concat();
        let labels = label::list(v.q, Page::first(500))?.items.into_iter();
        let groups = ["status", "priority", "assignee", "project"]
            .map(|it| (it.to_owned(), format!("Group by {it}")));
        let sorts = [("updated", "Latest activity"), ("newest", "Newest"), ("oldest", "Oldest")];
        let kept = [("view", &self.view), ("goal", &self.goal.0), ("parent", &self.parent.0)];
        Ok(html! {
            form #filters.cluster role="search" aria-label="Filters" data-patches {
                @for (name, value) in kept { @if !value.is_empty() { (ui::hidden(name, value)) } }
                input.grow type="search" name="q" value=(self.q) aria-label="Filter" data-key="/"
                    placeholder="Filter" autocomplete="off" data-submits;
                (choose("status", &self.status, if kanban { "Any status" } else { "Open" }, statuses))
                (choose("assignee", &self.assignee, "Anyone", roster.choices()))
                (choose("priority", &self.priority, "Any priority", choices::variants::<Priority>()))
                @if any_project {
                    (choose("project", &self.project.0, "Any project", choices::projects(v.q)?))
                }
                (choose("label", &self.label.0, "Any label", labels.map(|it| (it.id.to_string(), it.name)).collect()))
                @if !kanban { (choose("group", &self.group, "No groups", groups.into())) }
                (choose("sort", &self.sort, "Most urgent", pairs(&sorts)))
                button.scriptless { "Apply" }
                @if !self.goal.0.is_empty() || !self.parent.0.is_empty() {
                    a.button.quiet href=(self.cleared(v)) {
                        (Icon::Close) "Of one " (if self.goal.0.is_empty() { "parent" } else { "goal" })
                    }
                }
            }
        })
    }
}
