//! The handlers, one module for each kind of record.
//!
//! A handler's doc comment, arguments and return type are its entry in the OpenAPI document. Who
//! may call it is decided in `control`.

mod adapter;
mod agent;
mod attachment;
mod attention;
mod callback;
mod checkout;
mod comment;
mod company;
mod delivery;
mod document;
mod equipment;
mod goal;
mod instance;
mod issue;
mod key;
mod label;
mod price;
mod project;
mod run;
mod run_output;
mod secret;
mod session;
mod skill;
mod tree_hold;
mod work_product;

pub use self::instance::open;
use self::prelude::Routes;

/// What every module of handlers is written with.
mod prelude {
    pub use utoipa_axum::routes;

    pub use crate::extract::{At, Json, PageQuery, Paging, Query};
    pub use crate::reply::{Answer, Created, List, One};
    pub use crate::{call::Call, error::Result};

    pub type Routes = utoipa_axum::router::OpenApiRouter<crate::ApiConfig>;
}

/// The routes that need a caller.
pub fn guarded() -> Routes {
    let all = [
        adapter::routes(),
        agent::routes(),
        attachment::routes(),
        attention::routes(),
        callback::routes(),
        checkout::routes(),
        comment::routes(),
        company::routes(),
        delivery::routes(),
        document::routes(),
        equipment::routes(),
        goal::routes(),
        instance::routes(),
        issue::routes(),
        key::routes(),
        label::routes(),
        price::routes(),
        project::routes(),
        run::routes(),
        run_output::routes(),
        secret::routes(),
        session::routes(),
        skill::routes(),
        tree_hold::routes(),
        work_product::routes(),
    ];
    all.into_iter().fold(Routes::new(), Routes::merge)
}
