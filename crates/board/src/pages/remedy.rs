//! The form behind every remedy's button.

use bulldog_control::remedy::{self, Given};
use bulldog_model::{budget::Quantity, id::AgentId, remedy::Remedy};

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
        (Remedy::RaiseBudget { to, .. }, Some(typed)) => Some(Quantity::read_in(&typed, to.1)?),
        _ => None,
    };
    let applied = visit.act(move |cx, links| {
        let given =
            Given { text: chosen.text.and_then(filled), agent: chosen.agent.find_any(cx)?, amount };
        remedy::apply(cx, remedy.clone(), given)?;
        let Some(target) = remedy.issue() else {
            return Ok(Done::saying(format!("{}: done.", remedy.verb())));
        };
        let done = Done::saying(ui::what_follows(&control::issue::get(cx, target.id)?));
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
