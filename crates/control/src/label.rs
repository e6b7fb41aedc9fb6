//! Labels.

use bulldog_model::label::{self, Label};
use bulldog_model::{event::Action, id::LabelId, refusal::Refusal, text};
use serde_json::json;

use crate::{Command, Page, Paged, Query, Result};

pub fn create(cx: &mut Command<'_>, name: String, color: String) -> Result<Label> {
    let name = text::line("name", name)?;
    if !label::is_color(&color) {
        return Err(Refusal::invalid("color", "must be written as #rrggbb").into());
    }
    let same = |other: &Label| other.name.to_lowercase() == name.to_lowercase();
    if list(cx, Page::ALL)?.items.iter().any(same) {
        return Err(Refusal::NameTaken(format!("the label name {name:?}")).into());
    }
    let label =
        Label { id: cx.new_id(), company_id: cx.company.id, name, color, created_at: cx.now };
    cx.tx.insert(&label)?;
    cx.record(Action::LabelCreated, label.id.0, json!({"name": label.name}))?;
    cx.get(label.id)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Label>> {
    Ok(q.tx.labels(q.company.id, page)?)
}

pub fn delete(cx: &mut Command<'_>, id: LabelId) -> Result<Label> {
    let label: Label = cx.get(id)?;
    cx.tx.delete::<Label>(id)?;
    cx.record(Action::LabelDeleted, id.0, json!({"name": label.name}))?;
    Ok(label)
}
