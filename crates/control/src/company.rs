//! Companies.

use bulldog_model::company::{self, Company, CompanyStatus};
use bulldog_model::retention::FileKind;
use bulldog_model::usage::{Micros, Totals};
use bulldog_model::{budget::BudgetScope, hours::WorkingHours, id::UserId};
use bulldog_model::{event::Action, id::CompanyId, refusal::Refusal, run::StopCause, text};
use serde_json::json;

use crate::budget::{self, Caps, Funds};
use crate::{Clearable, Command, Instance, Page, Paged, Query, Result, run, set, set_checked};

#[derive(Clone, Debug)]
pub struct CompanyView {
    pub company: Company,
    pub month: Totals,
    pub funds: Funds,
}

#[derive(Clone, Debug, Default)]
pub struct CompanyChange {
    /// Required on creation.
    pub name: Option<String>,
    pub description: Clearable<String>,
    pub status: Option<CompanyStatus>,
    pub monthly_budget: Option<Micros>,
    pub working_hours: Clearable<WorkingHours>,
    pub hires_need_approval: Option<bool>,
    pub max_concurrent_runs: Option<u32>,
}

pub fn create(instance: &Instance<'_>, change: CompanyChange) -> Result<CompanyView> {
    instance.require_operator("create a company")?;
    let name = text::line("name", change.name.clone().unwrap_or_default())?;
    let mut company = Company {
        id: instance.shared.world.new_id().into(),
        issue_prefix: free_prefix(instance, &name)?,
        name,
        description: None,
        status: CompanyStatus::Active,
        last_issue_number: 0,
        working_hours: None,
        hires_need_approval: false,
        max_concurrent_runs: company::DEFAULT_MAX_CONCURRENT_RUNS,
        created_at: instance.now,
        updated_at: instance.now,
    };
    let caps = Caps { monthly: change.monthly_budget, ..Caps::default() };
    apply(&mut company, change)?;
    instance.tx.insert(&company)?;
    instance.command(company, |cx| {
        cx.record(Action::CompanyCreated, cx.company.id.0, json!({"name": cx.company.name}))?;
        budget::set_caps(cx, BudgetScope::Company, cx.company.id.0, caps)?;
        get(cx, cx.company.id)
    })
}

fn free_prefix(instance: &Instance<'_>, name: &str) -> Result<String> {
    for prefix in company::issue_prefixes(name) {
        if !instance.tx.is_prefix_taken(&prefix)? {
            return Ok(prefix);
        }
    }
    Err(Refusal::NameTaken(name.to_owned()).into())
}

/// The companies that a person is in, oldest first.
pub(crate) fn of(instance: &Instance<'_>, user: &UserId, page: Page) -> Result<Paged<Company>> {
    let tx = instance.tx;
    Ok(if user.is_operator() { tx.companies(page)? } else { tx.companies_of(user, page)? })
}

/// The caller's companies.
pub fn list(instance: &Instance<'_>, page: Page) -> Result<Paged<CompanyView>> {
    of(instance, &instance.require_person("list companies")?, page)?.try_map(|company| {
        let id = company.id;
        get(&instance.query(company), id)
    })
}

pub fn get(q: &Query<'_>, id: CompanyId) -> Result<CompanyView> {
    Ok(CompanyView {
        company: q.company.clone(),
        funds: budget::funds(q, id.0)?,
        month: q.tx.company_spend(id, q.now.start_of_month())?,
    })
}

/// Zero is no cap.
pub fn monthly_cap(q: &Query<'_>) -> Result<Micros> {
    Ok(budget::funds(q, q.company.id.0)?.monthly)
}

/// The person who answers for what is nobody else's: the first owner to have joined, or the operator.
pub(crate) fn owner(q: &Query<'_>) -> Result<UserId> {
    Ok(q.tx.first_owner(q.company.id)?.map_or_else(UserId::operator, |owner| owner.user_id))
}

/// Pausing or archiving stops the company's runs and holds its work until it is active again.
pub fn update(cx: &mut Command<'_>, id: CompanyId, change: CompanyChange) -> Result<CompanyView> {
    cx.require_owner_or_ceo("change the company")?;
    let caps = Caps { monthly: change.monthly_budget, ..Caps::default() };
    budget::set_caps(cx, BudgetScope::Company, id.0, caps)?;
    let mut company = Company { updated_at: cx.now, ..cx.company.clone() };
    apply(&mut company, change)?;
    let rules = |it: &Company| {
        (it.status, it.working_hours.clone(), it.hires_need_approval, it.max_concurrent_runs)
    };
    if rules(&company) != rules(&cx.company) {
        cx.require_owner("change the company's status, hours or limits")?;
    }
    let (before, status) = (cx.company.status, company.status);
    cx.tx.update(&company)?;
    cx.record(Action::CompanyUpdated, id.0, json!({"name": company.name, "status": status}))?;
    if company.working_hours != cx.company.working_hours {
        cx.tx.queued_runs(id)?.into_iter().try_for_each(|queued| run::let_start(cx, queued))?;
    }
    cx.query.company = company;
    if status != before {
        if status != CompanyStatus::Active {
            run::stop_all(cx, None, StopCause::CompanyPaused)?;
        }
        cx.touch_queued_issues()?;
    }
    get(cx, id)
}

fn apply(company: &mut Company, change: CompanyChange) -> Result<(), Refusal> {
    set_checked(&mut company.name, change.name, |name| text::line("name", name))?;
    set_checked(&mut company.description, change.description, |it| {
        text::optional_prose("description", it)
    })?;
    set(&mut company.status, change.status);
    set_checked(&mut company.working_hours, change.working_hours, |it| {
        it.map(WorkingHours::check).transpose()
    })?;
    set(&mut company.hires_need_approval, change.hires_need_approval);
    set_checked(&mut company.max_concurrent_runs, change.max_concurrent_runs, |runs| {
        (runs > 0)
            .then_some(runs)
            .ok_or(Refusal::invalid("max_concurrent_runs", "must be at least 1"))
    })
}

/// Removes its records, logs and attachments. Folders in which agents worked are kept.
pub fn delete(cx: &mut Command<'_>, id: CompanyId) -> Result<()> {
    cx.require_owner("delete a company")?;
    if cx.tx.running_count(id)? > 0 {
        return Err(Refusal::InUse { what: "company", holder: "live runs" }.into());
    }
    cx.discard(FileKind::Log, cx.tx.run_ids(id)?.into_iter().map(|run| run.0))?;
    cx.discard(FileKind::Attachment, cx.tx.attachment_ids(id)?.into_iter().map(|file| file.0))?;
    Ok(cx.tx.delete_company(id)?)
}
