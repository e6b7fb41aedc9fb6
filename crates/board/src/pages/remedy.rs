//! The form behind every remedy's button.

use bulldog_control::remedy::{self, Given};
use bulldog_model::{budget::Quantity, id::AgentId, refusal::Refusal, remedy::Remedy};

use super::prelude::*;

pub fn routes() -> Routes {
    Routes::new().route("/c/{company}/remedy", post(apply))
}

#[derive(Deserialize)]
struct Chosen {
    #[serde(rename = "_remedy")]
    remedy: String,
    text: Option<String>,
    #[serde(default)]
    agent: Ref<AgentId>,
    amount: Option<String>,
}

async fn apply(visit: Visit, Form(chosen): Form<Chosen>) -> Result {
    let stale = |_| Failure::bad("This button is from an older version. Reload the page.");
    let remedy: Remedy = serde_json::from_str(&chosen.remedy).map_err(stale)?;
    let amount = match (&remedy, chosen.amount) {
        (Remedy::RaiseBudget { to, .. }, Some(typed)) => Some(amount_like(*to, &typed)?),
        _ => None,
    };
    let applied = visit.act(move |cx, links| {
        let text = chosen.text.filter(|text| !text.trim().is_empty());
        let given = Given { text, agent: chosen.agent.find_any(cx)?, amount, ..Given::default() };
        remedy::apply(cx, remedy.clone(), given)?;
        let Some(target) = remedy.issue() else { return Ok(Done::saying("Done.")) };
        let now = control::issue::get(cx, target.id)?;
        let closed = || format!("{} is {}.", target.key, now.issue.status);
        let done =
            Done::saying(now.next_path.as_ref().map_or_else(closed, |it| it.summary.clone()));
        Ok(match remedy {
            Remedy::Stop(target) => {
                let resume = serde_json::json!(Remedy::Resume(target));
                done.undo(links.to("remedy"), [("_remedy", resume)])
            }
            _ => done,
        })
    });
    applied.await
}

fn amount_like(offered: Quantity, typed: &str) -> Result<Quantity> {
    let amount = typed.parse::<Quantity>().ok().filter(|it| it.1 == offered.1);
    Ok(amount.ok_or(Refusal::invalid("amount", format!("must be like {}", offered.in_words())))?)
}
