//! Reads a company from a running Paperclip, as a package. It changes nothing there.
//!
//! Paperclip's own export drops goals, budgets, folders, settings that are `false` and all but the
//! start of a long description. So the records come from its other routes, and the export is asked
//! only for what those hide.

mod agents;
mod company;
mod issues;
mod projects;
mod source;
mod translation;

use std::io::{self, IsTerminal};

use bulldog_model::bundle::Files;
use reqwest::Url;
use serde_json::Value;

use self::source::{Source, is_paperclip};
use self::{company::Company, translation::Translation};
use crate::client::Client;
use crate::error::{Error, Explain, Result};

const TOKEN_VARIABLE: &str = "BULLDOG_PAPERCLIP_TOKEN";

#[derive(clap::Args)]
pub struct FromPaperclip {
    /// Pull a company from the Paperclip at this address. If that needs a board token, it is read
    /// from BULLDOG_PAPERCLIP_TOKEN, or asked for
    #[arg(long, value_name = "URL", value_parser = source::address)]
    from_paperclip: Option<Url>,

    /// Which of Paperclip's companies to pull, by its name, issue prefix or id
    #[arg(long, value_name = "NAME", requires = "from_paperclip")]
    from_company: Option<String>,
}

impl FromPaperclip {
    /// The package and a report of what is not in it, or `None` if no Paperclip was named.
    pub fn pull(&self, bulldog: &Client) -> Result<Option<(Files, Vec<String>)>> {
        let Some(address) = &self.from_paperclip else { return Ok(None) };
        // A Paperclip user's shell may well point this command at Paperclip, which takes imports too.
        let is_elsewhere = bulldog.endpoint().own_home().is_none();
        if is_elsewhere && is_paperclip(&bulldog.get::<Value>("/health")?) {
            return Err(Error::new(
                "PAPERCLIP_API_URL names a Paperclip, so the company would be imported there",
                "unset PAPERCLIP_API_URL and PAPERCLIP_API_KEY, or set them to Bulldog's",
            ));
        }
        let (source, companies) = sign_in(address)?;
        let company = choose(companies, self.from_company.as_deref())?;
        let (package, notes) = Translation::of(&source, company)?;
        let files = bulldog_package::write(&package);
        Ok(Some((
            files.explain("cannot make a package", "change that record in Paperclip")?,
            notes,
        )))
    }
}

fn sign_in(address: &Url) -> Result<(Source, Vec<Company>)> {
    let token = std::env::var(TOKEN_VARIABLE).ok().filter(|token| !token.trim().is_empty());
    let may_ask = token.is_none() && io::stdin().is_terminal();
    let mut source = Source::find(address)?;
    if source.needs_token() && may_ask {
        let typed = rpassword::prompt_password("A board token of that Paperclip (hidden): ");
        source.use_token(&typed.explain("cannot read the token", format!("set {TOKEN_VARIABLE}"))?);
    } else if let Some(token) = token {
        source.use_token(&token);
    }
    let companies = source.get("/companies")?;
    Ok((source, companies))
}

fn choose(companies: Vec<Company>, wanted: Option<&str>) -> Result<Company> {
    let all: Vec<_> = companies.iter().map(Company::label).collect();
    let mut fitting = companies;
    fitting.retain(|company| wanted.is_none_or(|name| company.answers_to(name)));
    let problem = match (<[Company; 1]>::try_from(fitting), wanted) {
        (Ok([company]), _) => return Ok(company),
        _ if all.is_empty() => {
            let hint = "check the address, and that the token's user is a member of the company";
            return Err(Error::new("that Paperclip shows no company", hint));
        }
        (Err(none), Some(name)) if none.is_empty() => format!("has no company called {name}"),
        (Err(_), Some(name)) => format!("has several companies called {name}"),
        (Err(_), None) => "has several companies".to_owned(),
    };
    Err(Error::new(
        format!("that Paperclip {problem}"),
        format!("give `--from-company` the name or prefix of one of these: {}", all.join(", ")),
    ))
}
