//! Work products.

use crate::secret::binding::scrub_some;
use bulldog_model::id::{IssueId, WorkProductId};
use bulldog_model::work_product::{ReviewState, WorkProduct, WorkProductKind, WorkProductStatus};
use bulldog_model::{event::Action, progress::EffectKind, refusal::Refusal, text};
use serde_json::{Value, json};

use crate::{Clearable, Command, Page, Paged, Query, Result, lock, set, set_checked};

/// `kind`, `provider` and `title` are required on creation.
#[derive(Clone, Debug, Default)]
pub struct WorkProductChange {
    pub kind: Option<WorkProductKind>,
    pub provider: Option<String>,
    pub title: Option<String>,
    pub url: Clearable<String>,
    pub status: Option<WorkProductStatus>,
    pub review_state: Option<ReviewState>,
    /// An issue has at most one primary product of each kind.
    pub is_primary: Option<bool>,
    pub summary: Clearable<String>,
    pub metadata: Clearable<Value>,
}

pub fn create(
    cx: &mut Command<'_>,
    issue: IssueId,
    change: WorkProductChange,
) -> Result<WorkProduct> {
    lock::writable(cx, issue)?;
    let mut product = WorkProduct {
        id: cx.new_id(),
        company_id: cx.company.id,
        issue_id: issue,
        kind: change.kind.ok_or(Refusal::invalid("type", "is required"))?,
        provider: text::line("provider", change.provider.clone().unwrap_or_default())?,
        title: text::line("title", change.title.clone().unwrap_or_default())?,
        url: None,
        status: WorkProductStatus::default(),
        review_state: ReviewState::default(),
        is_primary: false,
        summary: None,
        metadata: None,
        created_by: cx.actor.clone(),
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(cx, &mut product, change)?;
    cx.tx.insert(&product)?;
    announce(cx, Action::WorkProductCreated, &product)?;
    cx.note_effect(issue, EffectKind::WorkProductRecorded)?;
    cx.get(product.id)
}

pub fn list(q: &Query<'_>, issue: IssueId, page: Page) -> Result<Paged<WorkProduct>> {
    Ok(q.tx.work_products(issue, page)?)
}

pub fn update(
    cx: &mut Command<'_>,
    id: WorkProductId,
    change: WorkProductChange,
) -> Result<WorkProduct> {
    let before: WorkProduct = cx.get(id)?;
    lock::writable(cx, before.issue_id)?;
    let mut product = WorkProduct { updated_at: cx.now, ..before.clone() };
    apply(cx, &mut product, change)?;
    cx.tx.update(&product)?;
    announce(cx, Action::WorkProductUpdated, &product)?;
    if (product.status, &product.url) != (before.status, &before.url) {
        cx.note_effect(product.issue_id, EffectKind::WorkProductRecorded)?;
    }
    cx.get(id)
}

pub fn delete(cx: &mut Command<'_>, id: WorkProductId) -> Result<WorkProduct> {
    let product: WorkProduct = cx.get(id)?;
    lock::writable(cx, product.issue_id)?;
    cx.tx.delete::<WorkProduct>(id)?;
    announce(cx, Action::WorkProductDeleted, &product)?;
    Ok(product)
}

fn apply(cx: &Command<'_>, product: &mut WorkProduct, change: WorkProductChange) -> Result<()> {
    set(&mut product.kind, change.kind);
    set_checked(&mut product.provider, change.provider, |it| text::line("provider", it))?;
    let clean = |text: Clearable<String>| text.map(|it| scrub_some(cx, it)).transpose();
    set_checked(&mut product.title, scrub_some(cx, change.title)?, |it| text::line("title", it))?;
    set_checked(&mut product.url, clean(change.url)?, |it| text::optional_prose("url", it))?;
    set(&mut product.status, change.status);
    set(&mut product.review_state, change.review_state);
    set(&mut product.is_primary, change.is_primary);
    set_checked(&mut product.summary, clean(change.summary)?, |it| {
        text::optional_prose("summary", it)
    })?;
    set(&mut product.metadata, change.metadata);
    if product.is_primary {
        let rivals = |other: &WorkProduct| {
            other.is_primary && other.kind == product.kind && other.id != product.id
        };
        for rival in list(cx, product.issue_id, Page::ALL)?.items.into_iter().filter(rivals) {
            cx.tx.update(&WorkProduct { is_primary: false, ..rival })?;
        }
    }
    Ok(())
}

fn announce(cx: &mut Command<'_>, action: Action, product: &WorkProduct) -> Result<()> {
    let details =
        json!({"workProductId": product.id, "type": product.kind, "title": product.title});
    cx.record(action, product.issue_id.0, details).map(drop)
}
