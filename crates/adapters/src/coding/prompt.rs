//! The prompt: the briefing, and what an agent's own templates add to it.

use crate::RunContext;

/// The `bootstrap` template is for a new session only.
pub fn compose(context: &RunContext, bootstrap: Option<&str>, every_run: Option<&str>) -> String {
    let templates = bootstrap.filter(|_| context.session.is_none()).into_iter().chain(every_run);
    let mut parts: Vec<_> =
        templates.map(|template| fill(template, |name| value(context, name))).collect();
    parts.push(context.briefing.clone());
    parts.join("\n\n")
}

fn value(context: &RunContext, name: &str) -> Option<String> {
    Some(match name {
        "agent.name" => context.agent_name.clone(),
        "agent.id" | "agentId" => context.agent.to_string(),
        "company.id" | "companyId" | "agent.companyId" => context.company.to_string(),
        "run.id" | "runId" => context.run.to_string(),
        "context.issueId" | "context.taskId" => {
            context.issue.map(|id| id.to_string()).unwrap_or_default()
        }
        _ => return None,
    })
}

/// Replaces each `{{name}}` that has a value, in one pass, so that a value is never expanded.
fn fill(template: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let fill_one = |piece: &str| {
        let (before, name) = piece.strip_suffix("}}")?.rsplit_once("{{")?;
        Some(before.to_owned() + &value(name.trim())?)
    };
    let pieces = template.split_inclusive("}}");
    pieces.map(|piece| fill_one(piece).unwrap_or_else(|| piece.to_owned())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_names_are_filled_once_and_the_rest_stays_text() {
        let value = |name: &str| (name == "a").then(|| "{{a}}!".to_owned());
        assert_eq!(fill("{{a}} {{ a }} {{b}} }} {{", value), "{{a}}! {{a}}! {{b}} }} {{");
    }
}
