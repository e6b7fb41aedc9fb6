//! The company's own settings, and its budgets, skills, goals and labels.

use bulldog_model::budget::BudgetScope;
use bulldog_model::{bundle::Files, refusal::Refusal};
use bulldog_package::report::{Kind, Outcome};
use bulldog_package::{BULLDOG_FILE, Budget, Company, Goal, Label, PAPERCLIP_FILE, Skill};
use uuid::Uuid;

use super::{Blame, Collision, Importer, Place, Plan, namesake_key};
use crate::budget::{self, BudgetChange};
use crate::company::{self, CompanyChange};
use crate::goal::{self, GoalChange};
use crate::skill::{self, NewSkill};
use crate::{Result, label, relation};

impl Importer<'_, '_> {
    /// A company that was there keeps its name, and its settings too unless they are to be replaced.
    pub(super) fn company(&mut self, company: Company) -> Result<()> {
        let Company { description, setup, extra, .. } = company;
        let (place, id) = (Place::company(), self.cx.company.id);
        let replaces = self.options.collision == Collision::Replace && self.options.include.company;
        let outcome = match (self.is_new, replaces) {
            (true, _) => Outcome::Created,
            (false, true) => Outcome::Updated,
            (false, false) => Outcome::Skipped,
        };
        self.done(&place, id.0, self.cx.company.name.clone(), outcome);
        if outcome == Outcome::Skipped {
            if !extra.budgets.is_empty() || extra.working_hours.is_some() {
                let kept = "The company keeps its own budgets and working hours, not the package's";
                self.report.warnings.push(kept.to_owned());
            }
            return Ok(());
        }
        let change = CompanyChange {
            description: description.map(Some),
            working_hours: extra.working_hours.map(Some),
            hires_need_approval: setup.require_board_approval_for_new_agents,
            max_concurrent_runs: extra.max_concurrent_runs,
            ..Default::default()
        };
        company::update(self.cx, id, change).blame(&place)?;
        self.budgets(&place, BudgetScope::Company, id.0, &extra.budgets).blame(&place)
    }

    /// An import never takes a budget away: those that the package does not name stay.
    pub(super) fn budgets(
        &mut self,
        place: &Place,
        scope: BudgetScope,
        scope_id: Uuid,
        all: &[Budget],
    ) -> Result<()> {
        for written in all {
            let unit = written.unit.unwrap_or_default();
            let count = |field, figure: f64| match (figure * Budget::scale(unit)).round() {
                whole if whole >= 1.0 => Ok(whole as u64),
                _ => Err(Refusal::invalid(field, "a budget needs one above zero")),
            };
            let change = BudgetChange {
                scope,
                scope_id,
                unit,
                period: written.period.unwrap_or_default(),
                amount: count("amount", written.amount)?,
                warn_percent: written.warn_percent,
                hard_stop: written.hard_stop,
                allowance: Some(written.allowance.map(|it| count("allowance", it)).transpose()?),
            };
            if let Some(set) = budget::put(self.cx, change)? {
                self.expose(place, "budget", set.budget.in_words());
            }
        }
        Ok(())
    }

    pub(super) fn skill(&mut self, skill: Skill) -> Result<()> {
        let place = Place::new(Kind::Skill, &skill.slug, skill.path());
        if let Some((id, name)) = self.namesake(&namesake_key(Kind::Skill, &skill.slug))
            && skill::get(self.cx, id.into(), None)?.bundle.files == skill.files
        {
            self.done(&place, id, name, Outcome::Skipped);
            return Ok(());
        }
        let Some(plan) = self.plan::<Uuid>(&place, &skill.slug) else { return Ok(()) };
        let replace = matches!(plan, Plan::Replace(_));
        let taken = |slug: &str| {
            Ok(!replace && self.cx.tx.skill_named(self.cx.company.id, slug)?.is_some())
        };
        let (_, slug) = relation::free_name(skill.slug, taken).blame(&place)?;
        self.expose_scripts(&place, &skill.files);
        let new = NewSkill {
            name: skill.extra.name,
            slug: Some(slug),
            files: skill.files,
            source: None,
            replace,
        };
        let made = skill::create(self.cx, new).blame(&place)?.skill;
        self.done(&place, made.id.0, made.slug, plan.outcome());
        Ok(())
    }

    pub(super) fn expose_scripts(&mut self, place: &Place, files: &Files) {
        for (path, _) in
            files.iter().filter(|(_, it)| it.executable || it.content.starts_with("#!"))
        {
            self.expose(place, "script", path);
        }
    }

    pub(super) fn goals(&mut self, goals: Vec<Goal>) -> Result<()> {
        let mut children = Vec::new();
        for goal in goals {
            let place = Place::new(Kind::Goal, &goal.slug, BULLDOG_FILE);
            let Some(plan) = self.plan(&place, &goal.title) else { continue };
            let change = GoalChange {
                title: Some(goal.title),
                description: Some(goal.description),
                level: goal.level,
                status: goal.status,
                parent_id: Some(None),
                owner_agent_id: Some(self.find_some(&place, Kind::Agent, &goal.owner)),
            };
            let made = match plan {
                Plan::Create => goal::create(self.cx, change),
                Plan::Replace(id) => goal::update(self.cx, id, change),
            };
            let made = made.blame(&place)?;
            self.done(&place, made.id.0, made.title, plan.outcome());
            children.push((place, made.id, goal.parent));
        }
        for (place, id, parent) in children {
            if let Some(parent) = self.find_some(&place, Kind::Goal, &parent) {
                let change = GoalChange { parent_id: Some(Some(parent)), ..Default::default() };
                goal::update(self.cx, id, change).blame(&place)?;
            }
        }
        Ok(())
    }

    pub(super) fn label(&mut self, Label { name, color }: Label) -> Result<()> {
        let place = Place::new(Kind::Label, &namesake_key(Kind::Label, &name).1, PAPERCLIP_FILE);
        if self.plan::<Uuid>(&place, &name).is_some() {
            let made = label::create(self.cx, name, color).blame(&place)?;
            self.done(&place, made.id.0, made.name, Outcome::Created);
        }
        Ok(())
    }
}
