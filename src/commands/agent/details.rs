//! What `agent create` and `agent edit` can set.

use std::time::Duration;

use bulldog_api::wire;
use bulldog_model::agent::{OnSuccess, Role};
use bulldog_model::budget::{Quantity, Unit};
use bulldog_model::{id::CompanyId, refusal::Refusal, time, usage::Micros};
use clap::Args;

use super::runtime::Runtime;
use crate::{client::Client, error::Result, input};

#[derive(Args)]
pub struct Details {
    #[command(flatten)]
    pub runtime: Runtime,
    /// Its kind of job
    #[arg(long, value_parser = input::one_of::<Role>())]
    role: Option<Role>,
    /// Its job title
    #[arg(long)]
    title: Option<String>,
    /// What it is good at, for its colleagues to read
    #[arg(long, value_name = "TEXT")]
    capabilities: Option<String>,
    /// Its manager
    #[arg(long, value_name = "AGENT")]
    reports_to: Option<String>,
    /// Whether it may hire agents
    #[arg(long, value_name = "BOOL")]
    can_hire: Option<bool>,
    /// Whether it may give work to other agents
    #[arg(long, value_name = "BOOL")]
    can_assign: Option<bool>,
    /// How many runs it may have at a time
    #[arg(long, value_name = "N")]
    max_runs: Option<u32>,
    /// The most that it may spend in a month; 0 is no limit. `bulldog budget` has other kinds
    #[arg(long, value_name = "DOLLARS", value_parser = cents)]
    budget: Option<u32>,
    /// Also wake it on a timer; `0s` turns that off
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration)]
    every: Option<Duration>,
    /// Whether anything but its timer wakes it
    #[arg(long, value_name = "BOOL")]
    wake_on_demand: Option<bool>,
    /// What exit 0 means for its issue, for a script that never says
    #[arg(long, value_parser = input::one_of::<OnSuccess>())]
    on_success: Option<OnSuccess>,
    /// Run it only on nodes with all of these labels; '' is any node
    #[arg(long, value_name = "LABEL", value_delimiter = ',')]
    node_labels: Vec<String>,
}

fn cents(typed: &str) -> Result<u32, Refusal> {
    if typed == "0" {
        return Ok(0);
    }
    let amount = Quantity::read_in(typed, Unit::Money)?.rounded_up();
    let cents = Micros(amount.0.cast_signed()).cents().try_into();
    cents.map_err(|_| Refusal::invalid("amount", "is too large"))
}

impl Details {
    /// `old` is the agent that is being changed.
    pub fn fields(
        self,
        client: &Client,
        company: CompanyId,
        old: Option<&wire::Agent>,
    ) -> Result<wire::AgentFields> {
        let manager =
            self.reports_to.as_ref().map(|name| client.agent(company, name)).transpose()?;
        let heartbeat = wire::Heartbeat {
            enabled: self.every.map(|every| !every.is_zero()),
            interval_sec: self.every.map(|every| every.as_secs_f64().ceil() as u32),
            wake_on_demand: self.wake_on_demand,
            max_concurrent_runs: self.max_runs,
            ..Default::default()
        };
        Ok(wire::AgentFields {
            role: self.role,
            budget_monthly_cents: self.budget,
            title: self.title.map(Some),
            capabilities: self.capabilities.map(Some),
            reports_to: manager.map(|manager| Some(manager.id)),
            permissions: Some(wire::PermissionFields {
                can_create_agents: self.can_hire,
                can_assign_tasks: self.can_assign,
                can_create_skills: None,
            }),
            runtime_config: Some(wire::RuntimeConfig {
                heartbeat: Some(heartbeat),
                on_success: self.on_success,
                node_labels: input::new_list(&self.node_labels),
            }),
            ..self.runtime.fields(client, company, old)?
        })
    }
}
