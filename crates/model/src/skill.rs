//! Skills: a company's library of `SKILL.md` folders.

use serde::{Deserialize, Serialize};

use crate::id::{CompanyId, SkillId};
use crate::{front_matter, refusal::Refusal, time::Timestamp};

pub const SKILL_FILE: &str = "SKILL.md";
/// The longest name that the `SKILL.md` format allows.
pub const SLUG_MAX: usize = 64;

/// Its files, and their history, are [`crate::bundle::Bundle`]s.
#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub id: SkillId,
    pub company_id: CompanyId,
    /// The name of its folder.
    pub slug: String,
    pub name: String,
    pub description: String,
    /// The folder or URL that it was imported from.
    pub source: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

impl Skill {
    pub fn key(&self) -> String {
        format!("company/{}/{}", self.company_id, self.slug)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FrontMatter {
    #[serde(alias = "Name")]
    pub name: String,
    #[serde(alias = "Description")]
    pub description: String,
}

/// Reads a `SKILL.md` as editors save it. Returns its front matter, and the text as tools need it:
/// with plain line ends, and the front matter on its very first line.
pub fn read(markdown: &str) -> Result<(FrontMatter, String), Refusal> {
    let refuse = |problem: String| Refusal::invalid("markdown", format!("{SKILL_FILE} {problem}"));
    let clean = front_matter::clean(markdown);
    let (yaml, _) = front_matter::split(&clean).ok_or_else(|| {
        refuse("must start with a `name` and a `description` between two lines of ---".to_owned())
    })?;
    let matter: FrontMatter = serde_saphyr::from_str(yaml)
        .map_err(|error| refuse(format!("has front matter that is not YAML: {error}")))?;
    let matter = FrontMatter {
        name: matter.name.trim().to_owned(),
        description: matter.description.trim().to_owned(),
    };
    if matter.name.is_empty() || matter.description.is_empty() {
        return Err(refuse("needs a `name` and a `description` in its front matter".to_owned()));
    }
    Ok((matter, clean))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "---\nname: knots\ndescription: >\n  Tie them\n  neatly.\nlicense: MIT\n---\n\nTrim the ends.\n---\n";

    #[test]
    fn a_file_as_editors_save_it_reads_as_a_clean_one() {
        let want =
            FrontMatter { name: "knots".to_owned(), description: "Tie them neatly.".to_owned() };
        for saved in [
            CLEAN.to_owned(),
            CLEAN.replace('\n', "\r\n"),
            format!("\u{feff}{CLEAN}"),
            format!("\n\n{CLEAN}"),
        ] {
            assert_eq!(read(&saved).unwrap(), (want.clone(), CLEAN.to_owned()), "{saved:?}");
        }
    }

    #[test]
    fn a_file_that_no_tool_would_load_is_refused_with_the_cause() {
        for (markdown, cause) in [
            ("# Knots", "must start with"),
            ("---\nname: knots\n", "must start with"),
            ("---\nname: knots\n---\n", "needs a `name` and a `description`"),
            ("---\nname: [knots\n---\n", "not YAML"),
        ] {
            let message = read(markdown).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
