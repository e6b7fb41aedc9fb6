//! Requests for a decision.

use bulldog_api::wire;
use bulldog_model::decision::{RequestKind, RequestStatus};
use bulldog_model::text;

use crate::error::Result;
use crate::terminal::{self, Fields, Table, phrase};

const TITLE_WIDTH: usize = 70;

pub fn table(requests: &[wire::DecisionRequest]) -> Table<6> {
    let row = |request: &wire::DecisionRequest| {
        [
            request.name.clone(),
            request.kind.to_string(),
            request.status.to_string(),
            request.asked_by.clone(),
            request.issues.first().map_or("-".to_owned(), ToString::to_string),
            text::gist(&request.title, TITLE_WIDTH),
        ]
    };
    Table::new(["ID", "KIND", "STATUS", "FROM", "ISSUE", "ASKS"], requests.iter().map(row))
}

pub fn print(request: &wire::DecisionRequest, comments: &[wire::ApprovalComment]) -> Result {
    let fields = Fields::new()
        .with("Kind", request.kind)
        .with("Status", request.status)
        .with("From", format!("{}, {}", request.asked_by, phrase::ago(request.since)))
        .with("To", &request.asked_of)
        .with_each("Issues", &request.issues)
        .with_some("Decided by", request.decided_by.as_ref());
    fields.print_under(format!("{} {}", request.name, request.title))?;
    terminal::section("Asked", request.details.join("\n"))?;
    terminal::section("Decision", request.outcome.join("\n"))?;
    let line = |it: &wire::ApprovalComment| {
        format!("{}: {}", it.author_name, text::gist(&it.body, usize::MAX))
    };
    terminal::section("Comments", comments.iter().map(line).collect::<Vec<_>>().join("\n"))?;
    if request.status == RequestStatus::Pending {
        let name = &request.name;
        let yes = match request.kind {
            RequestKind::Question => format!("answer {name} TEXT"),
            _ => format!("approve {name}"),
        };
        terminal::remark(format!(
            "\nDecide it with `bulldog {yes}` or `bulldog reject {name} TEXT`."
        ));
    }
    Ok(())
}
