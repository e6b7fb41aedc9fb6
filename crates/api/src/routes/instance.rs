//! The server as a whole.

use axum::extract::State;
use bulldog_control::audit;

use super::prelude::*;
use crate::wire::{Acknowledged, Audit, DeploymentMode, Health, HealthStatus};
use crate::{ApiConfig, reply::Reply};

/// The routes that need no token.
pub fn open() -> Routes {
    Routes::new().routes(routes!(get_health))
}

pub fn routes() -> Routes {
    Routes::new().routes(routes!(run_audit)).routes(routes!(shut_down))
}

/// Ask whether the server is up.
#[utoipa::path(get, path = "/health", security(()))]
async fn get_health(State(config): State<ApiConfig>) -> Reply<One<Health>> {
    Reply::of(Health {
        status: HealthStatus::Ok,
        version: env!("CARGO_PKG_VERSION").to_owned(),
        deployment_mode: if config.trust_local {
            DeploymentMode::LocalTrusted
        } else {
            DeploymentMode::Authenticated
        },
    })
}

/// Check every company's records against the invariants. For the operator.
#[utoipa::path(get, path = "/audit")]
async fn run_audit(call: Call) -> Answer<One<Audit>> {
    call.instance_query(audit::run).await
}

/// Stop the server. Agents run on, and are adopted at the next start. For the operator.
#[utoipa::path(post, path = "/shutdown")]
async fn shut_down(call: Call, State(config): State<ApiConfig>) -> Answer<One<Acknowledged>> {
    let granted =
        call.instance_query(|instance| instance.require_operator("stop the server")).await?;
    config.shutdown.notify_one();
    Ok(granted)
}
