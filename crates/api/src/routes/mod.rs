//! The handlers, one module for each kind of record.
//!
//! A handler's doc comment, arguments and return type are its entry in the OpenAPI document. Who
//! may call it is decided in `control`.

mod account;
mod adapter;
mod agent;
mod approval;
mod attachment;
mod attention;
mod budget;
mod callback;
mod channel;
mod checkout;
mod comment;
mod company;
mod cost;
mod decision;
mod delivery;
mod document;
mod equipment;
mod goal;
mod instance;
mod interaction;
mod issue;
mod key;
mod label;
mod node;
mod package;
mod people;
mod price;
mod project;
mod routine;
mod run;
mod run_output;
mod secret;
mod session;
mod skill;
mod tree_hold;
mod webhook;
mod work_product;

use self::prelude::Routes;

/// What every module of handlers is written with.
mod prelude {
    pub use crate::extract::{At, Json, PageQuery, Paging, Query};
    pub use crate::reply::{Answer, Created, List, One};
    pub use crate::{call::Call, error::Result};

    pub(crate) use crate::routing::{Routes, routes};
}

/// The routes that need no token.
pub fn open() -> Routes {
    instance::open().merge(account::open()).merge(webhook::open())
}

/// The routes that need a caller.
pub fn guarded() -> Routes {
    let all = [
        account::routes(),
        adapter::routes(),
        agent::routes(),
        approval::routes(),
        attachment::routes(),
        attention::routes(),
        budget::routes(),
        callback::routes(),
        channel::routes(),
        checkout::routes(),
        comment::routes(),
        company::routes(),
        cost::routes(),
        decision::routes(),
        delivery::routes(),
        document::routes(),
        equipment::routes(),
        goal::routes(),
        instance::routes(),
        interaction::routes(),
        issue::routes(),
        key::routes(),
        label::routes(),
        node::routes(),
        people::routes(),
        package::routes(),
        price::routes(),
        project::routes(),
        routine::routes(),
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
