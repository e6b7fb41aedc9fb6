//! Columns without borders, so that they read well and can be cut and searched.

use std::fmt;

use bulldog_model::text;
use comfy_table::{ColumnConstraint, ContentArrangement, presets};

use super::{Style, inert};
use crate::error::Result;

/// The most characters in a cell. The command that shows one record gives the rest.
const CELL_MAX: usize = 200;

/// One record a row.
pub struct Table<const COLUMNS: usize>(comfy_table::Table);

impl<const COLUMNS: usize> Table<COLUMNS> {
    pub fn new(header: [&str; COLUMNS], rows: impl IntoIterator<Item = [String; COLUMNS]>) -> Self {
        let mut table = borderless();
        let cell = |cell: String| text::gist(&inert(&cell), CELL_MAX);
        table.set_header(header).add_rows(rows.into_iter().map(|row| row.map(cell)));
        Self(table)
    }

    /// Prints the table, or remarks that there is nothing in it.
    pub fn print_or(&self, nothing: &str) -> Result {
        if self.0.is_empty() {
            super::remark(nothing);
            return Ok(());
        }
        super::print(self.to_string())
    }
}

impl<const COLUMNS: usize> fmt::Display for Table<COLUMNS> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        lay_out(self.0.clone(), f)
    }
}

/// One record's facts, a name and a value on each row.
pub struct Fields(comfy_table::Table);

impl Fields {
    pub fn new() -> Self {
        Self(borderless())
    }

    /// An empty value leaves the row out.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let value = inert(&value.to_string());
        if !value.is_empty() {
            self.0.add_row([inert(name), value]);
        }
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl ToString>) -> Self {
        self.with_each(name, value)
    }

    pub fn with_each(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        let lines: Vec<_> = values.into_iter().map(|value| value.to_string()).collect();
        self.with(name, lines.join("\n"))
    }

    /// For values that are to be copied, and so must not be broken across lines.
    pub fn unwrapped(mut self) -> Self {
        self.0.set_content_arrangement(ContentArrangement::Disabled);
        self
    }

    pub fn print_under(&self, heading: impl AsRef<str>) -> Result {
        super::print_in(Style::Heading, heading)?;
        super::print(super::indent(&self.to_string()))
    }
}

impl fmt::Display for Fields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        lay_out(self.0.clone(), f)
    }
}

fn borderless() -> comfy_table::Table {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table
}

/// On a terminal that is too narrow, only the last column is wrapped.
fn lay_out(mut table: comfy_table::Table, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if table.is_empty() {
        return Ok(());
    }
    let last = table.column_count() - 1;
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        if column.index < last {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    // A section indents the table, and must not push it past the edge.
    if let Some(width) = table.width() {
        table.set_width(width.saturating_sub(2));
    }
    f.write_str(&table.trim_fmt())
}
