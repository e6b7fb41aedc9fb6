//! The pages and their forms, one module for each kind of record.

mod agents;
mod approvals;
mod costs;
mod door;
mod goals;
mod home;
mod issue;
mod issues;
mod projects;
mod remedy;
mod routines;
mod runs;
mod search;
mod settings;
mod timeline;
mod welcome;

use bulldog_model::refusal::Refusal;

use self::prelude::*;

/// What every module of pages is written with.
mod prelude {
    pub use axum::routing::{get, post};
    pub use bulldog_control::{self as control, Page, Paged};
    pub use maud::{Markup, html};
    pub use serde::Deserialize;

    pub(crate) use crate::Routes;
    pub use crate::failure::{Failure, Result};
    pub use crate::flash::Done;
    pub use crate::frame::{Screen, Section};
    pub use crate::input::{Form, Paging, Params, Ref, filled, word};
    pub(crate) use crate::ui;
    pub use crate::ui::choices::{self, Choices, Roster};
    pub use crate::ui::{Icon, Member, Owner, State, Tone};
    pub use crate::view::{Scene, View};
    pub use crate::visit::Visit;
}

pub fn routes() -> Routes {
    let all = [
        agents::routes(),
        approvals::routes(),
        costs::routes(),
        door::routes(),
        goals::routes(),
        home::routes(),
        issue::routes(),
        issues::routes(),
        projects::routes(),
        remedy::routes(),
        routines::routes(),
        runs::routes(),
        search::routes(),
        settings::routes(),
        timeline::routes(),
        welcome::routes(),
    ];
    all.into_iter().fold(Routes::new(), Routes::merge).route("/c/{company}/{*rest}", get(missing))
}

async fn missing(visit: Visit) -> Result {
    visit.page(Section::Home, |_| Err(Refusal::NotFound("page").into())).await
}
