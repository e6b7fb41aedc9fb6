//! Skills: a company's library of `SKILL.md` folders.

use serde::Deserialize;

use crate::id::{CompanyId, SkillId};
use crate::{front_matter, refusal::Refusal, time::Timestamp};

pub const SKILL_FILE: &str = "SKILL.md";
/// The longest name that the `SKILL.md` format allows.
pub const SLUG_MAX: usize = 64;
/// What the parser says of the commonest fault, as in `description: Use when: …`.
const STRAY_COLON: &str = "mapping values are not allowed in this context";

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

#[derive(Clone, Debug, PartialEq)]
pub struct FrontMatter {
    pub name: String,
    pub description: String,
}

#[derive(Default, Deserialize)]
struct Written {
    #[serde(alias = "Name")]
    name: Option<String>,
    #[serde(alias = "Description")]
    description: Option<String>,
}

/// Reads a `SKILL.md` as editors save it. Returns its front matter, and the text as tools need it:
/// with plain line ends, and the front matter between bare fences from its very first line.
pub fn read(markdown: &str) -> Result<(FrontMatter, String), Refusal> {
    let refuse = |problem: String| Refusal::invalid("markdown", format!("{SKILL_FILE} {problem}"));
    let clean = front_matter::clean(markdown);
    let (yaml, body) = front_matter::split(&clean).ok_or_else(|| {
        refuse("must start with a `name` and a `description` between two lines of ---".to_owned())
    })?;
    let options = serde_saphyr::options! { with_snippet: false };
    let matter: Option<Written> =
        serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
            let cause = error.to_string().replace(STRAY_COLON, "a value with `: ` needs quotes");
            let cause = front_matter::explained(cause, yaml);
            refuse(format!("has front matter that is not YAML: {cause}"))
        })?;
    let Written { name, description } = matter.unwrap_or_default();
    let [name, description] = [name, description].map(|it| it.unwrap_or_default().trim().into());
    let matter = FrontMatter { name, description };
    if matter.name.is_empty() || matter.description.is_empty() {
        return Err(refuse("needs a `name` and a `description` in its front matter".to_owned()));
    }
    Ok((matter, format!("---{yaml}---\n{body}")))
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
            CLEAN.replace('\n', "\r"),
            format!("\u{feff}{CLEAN}"),
            format!("\n\n{CLEAN}"),
            CLEAN.replacen("---\n", "--- \n", 2),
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
            ("---\nname: knots\ndescription:\n---\n", "needs a `name` and a `description`"),
            ("---\nname: knots\ndescription: Use: often\n---\n", "needs quotes"),
            ("---\nname: knots\ndescription:\u{a0}Tie\n---\n", "line 3 has a no-break space"),
            ("---\nname: [knots\n---\n", "not YAML"),
        ] {
            let message = read(markdown).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
