//! Text search. Words are split here, so that both databases' indexes give the same answers.

use std::collections::BTreeSet;

use bulldog_model::{id::IssueId, text};
use unicode_normalization::UnicodeNormalization;
use uuid::Uuid;

use crate::{Result, Tx, tx::Dialect};

/// Longer words are indexed, and looked for, by their beginning.
const WORD_MAX: usize = 40;
/// The most bytes of distinct words indexed for one text. A `tsvector` holds under 1 MB.
const INDEXED_MAX: usize = 400_000;
const QUERY_WORDS_MAX: usize = 32;
/// The most texts that wait outside SQLite's index, and the most bytes of words in one of them.
const RECENT_MAX: u32 = 128;
const RECENT_BYTES_MAX: usize = 2_000;

/// Lower case alone would keep the dot of an `İ`, and spell a last `Σ` unlike any other.
fn folded(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let fold = |letter| match letter {
        'İ' => 'i',
        'ς' => 'σ',
        other => other,
    };
    text.nfc().map(fold).flat_map(char::to_lowercase).collect()
}

/// Each word once, in order.
fn words(folded: &str) -> impl Iterator<Item = &str> {
    let mut seen = BTreeSet::new();
    folded
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| text::head(word, WORD_MAX))
        .filter(move |word| seen.insert(*word))
}

/// Matches text that has a word beginning with each of those typed. `None` if none was typed.
pub fn query(dialect: Dialect, typed: &str) -> Option<String> {
    let typed = folded(typed);
    let words: Vec<_> = words(&typed).take(QUERY_WORDS_MAX).collect();
    (!words.is_empty()).then(|| match dialect {
        Dialect::Sqlite => serde_json::Value::from(words).to_string(),
        Dialect::Postgres => format!("'{}':*", words.join("':* & '")),
    })
}

/// The condition on an issue that takes the result of [`query`].
pub fn condition(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Sqlite => {
            "id IN (SELECT s.issue_id FROM search_words w JOIN search_texts s ON s.id = w.rowid
                    WHERE search_words MATCH (
                        SELECT group_concat(json_quote(value) || '*', ' AND ') FROM json_each(?))
                    UNION ALL SELECT r.issue_id FROM search_recent r WHERE NOT EXISTS (
                        SELECT 1 FROM json_each(?) typed
                        WHERE instr(' ' || r.words, ' ' || typed.value) = 0))"
        }
        Dialect::Postgres => {
            "id IN (SELECT issue_id FROM search_texts WHERE words @@ CAST(CAST(? AS TEXT) AS TSQUERY))"
        }
    }
}

impl Tx {
    /// For an issue that is not in the index yet.
    pub fn index_issue(
        &self,
        issue: IssueId,
        title: &str,
        description: Option<&str>,
    ) -> Result<()> {
        self.index_text(issue.0, issue, &format!("{title} {}", description.unwrap_or("")))
    }

    /// Takes an issue's own text out of the index, and leaves its comments.
    pub fn unindex_issue(&self, issue: IssueId) -> Result<()> {
        if self.dialect() == Dialect::Sqlite {
            self.execute("DELETE FROM search_recent WHERE source_id = ?1", &[&issue])?;
        }
        self.execute("DELETE FROM search_texts WHERE source_id = ?1", &[&issue])
    }

    /// Indexes all the issues and comments that were copied from `source`.
    pub(crate) fn index_copy_of(&self, source: &Tx) -> Result<()> {
        source.stream("SELECT id, title, description FROM issues", |row| {
            let (id, title, description): (_, String, Option<String>) =
                (row.take()?, row.take()?, row.take()?);
            self.index_issue(id, &title, description.as_deref())
        })?;
        source.stream("SELECT id, issue_id, body FROM comments", |row| {
            self.index_text(row.take()?, row.take()?, &row.take::<String>()?)
        })
    }

    /// Makes `issue` findable by the text of `source`, which is the issue itself or a comment.
    /// For a source that is not in the index yet.
    pub fn index_text(&self, source: Uuid, issue: IssueId, text: &str) -> Result<()> {
        let mut room = INDEXED_MAX;
        let fits = |word: &&str| room.checked_sub(word.len() + 1).map(|left| room = left).is_some();
        let words = words(&folded(text)).take_while(fits).collect::<Vec<_>>().join(" ");
        if self.dialect() == Dialect::Postgres {
            let sql = "INSERT INTO search_texts (source_id, issue_id, words)
                       VALUES (?1, ?2, array_to_tsvector(string_to_array(?3, ' ')))";
            return self.execute(sql, &[&source, &issue, &words]);
        }
        let sql = "INSERT INTO search_recent (source_id, issue_id, words) VALUES (?1, ?2, ?3)";
        self.execute(sql, &[&source, &issue, &words])?;
        // Row ids start again from 1 once the table is empty, so the last is at least its size.
        let last_row: u32 = self.value("SELECT last_insert_rowid()", &[])?.unwrap_or_default();
        if last_row >= RECENT_MAX || words.len() > RECENT_BYTES_MAX {
            self.index_recent()?;
        }
        Ok(())
    }

    /// It runs inside whichever command comes by, so no row of another's may make it fail.
    fn index_recent(&self) -> Result<()> {
        let steps = [
            "INSERT OR IGNORE INTO search_texts (source_id, issue_id)
             SELECT source_id, issue_id FROM search_recent ORDER BY id",
            "REPLACE INTO search_words (rowid, words) SELECT s.id, r.words
             FROM search_recent r CROSS JOIN search_texts s USING (source_id) ORDER BY r.id",
            "DELETE FROM search_recent",
        ];
        steps.into_iter().try_for_each(|sql| self.execute(sql, &[]))
    }
}
