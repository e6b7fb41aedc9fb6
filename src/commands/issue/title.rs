//! An issue's title, from a text of any length.

use bulldog_model::text;

use crate::error::{Error, Result};

/// The most characters in a title that is made from a task's text.
const TITLE_MAX: usize = 80;

/// A text that will not do as a title is kept whole at the head of the description.
pub fn title_and_description(
    task: String,
    more: Option<String>,
) -> Result<(String, Option<String>)> {
    let Some(first_line) = task.lines().find(|line| !line.trim().is_empty()) else {
        return Err(Error::new("the task is blank", "say what is to be done"));
    };
    let title = text::gist(first_line, TITLE_MAX);
    let whole = (title != task.trim()).then_some(task);
    let description =
        whole.into_iter().chain(more).reduce(|whole, more| format!("{whole}\n\n{more}"));
    Ok((title, description))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_that_is_no_title_is_kept_whole() {
        let split = |task: &str| title_and_description(task.to_owned(), None).unwrap();
        assert_eq!(split("Fix the test\n"), ("Fix the test".to_owned(), None));

        let lines = "\nFix the test\n\nIt fails on Mondays.";
        assert_eq!(split(lines), ("Fix the test".to_owned(), Some(lines.to_owned())));

        let long = "é".repeat(TITLE_MAX + 1);
        let (title, description) = split(&long);
        assert_eq!((title.chars().count(), description), (TITLE_MAX, Some(long)));
    }
}
