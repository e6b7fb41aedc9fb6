//! `bulldog open`: the board, signed in.

use bulldog_api::wire;
use bulldog_model::notice::Landmark;
use clap::Args;

use super::Session;
use crate::client::{Client, IssueRef};
use crate::error::Result;
use crate::server::background;
use crate::terminal;

#[derive(Args)]
pub struct Open {
    /// The issue to show [default: Home]
    issue: Option<IssueRef>,

    /// Only print the link, for a browser elsewhere
    #[arg(long)]
    print: bool,
}

impl Open {
    pub fn run(self, Session { client, format }: &Session) -> Result {
        if let Some(home) = client.endpoint().own_home() {
            background::ensure(home)?;
        }
        let link = link(client, self.issue.as_ref())?;
        format.show(&link, |it| terminal::print(&it.link))?;
        if !self.print && webbrowser::open(&link.link).is_err() {
            terminal::remark(
                "No browser could be started. The link works once, within 15 minutes.",
            );
        }
        Ok(())
    }
}

/// A link that signs the caller in, and leads to the issue or else to Home.
pub fn link(client: &Client, issue: Option<&IssueRef>) -> Result<wire::OneTimeLink> {
    let page = match issue {
        Some(issue) => {
            let issue = client.issue(issue)?.issue;
            let company: wire::Company = client.get(&format!("/companies/{}", issue.company_id))?;
            Some(Landmark::Issue(issue.identifier).path(&company.issue_prefix))
        }
        // With no company, or several, the board chooses.
        None => client.company().ok().map(|it| Landmark::Home.path(&it.issue_prefix)),
    };
    let mut link: wire::OneTimeLink = client.act("/auth/sign-in-links")?;
    link.link.extend(page.map(|page| format!("?next={page}")));
    Ok(link)
}
