//! Agents.

use bulldog_model::adapter::AdapterConfig;
use bulldog_model::agent::{Agent, OnSuccess, Standing};
use bulldog_model::budget::{Unit, Window};
use bulldog_model::bundle::INSTRUCTIONS_FILE;
use bulldog_package::{self as package, AgentCard, AgentExtra, AgentSetup, Fallback};

use super::Exporter;
use crate::{Result, agent::runtime::is_public_header};

impl Exporter<'_, '_> {
    pub(super) fn agent(&mut self, agent: Agent) -> Result<package::Agent> {
        let Agent { id, config, permissions, standing, .. } = agent;
        let slug = self.own_slug(id.0);
        let holder = format!("agent {slug}");
        let Fallback { adapter, env, credentials } = self.runtime(&holder, &config.adapter);
        let (entry_file, instructions) =
            self.q.tx.bundle(id.0, None)?.map(|it| (it.entry_file, it.files)).unzip();
        let mut budgets = self.budgets(id.0)?;
        let monthly = budgets.extract_if(.., |it| monthly_cents(it).is_some()).next();
        let heartbeat = package::Heartbeat {
            enabled: Some(config.heartbeat.timer_enabled),
            interval_sec: Some(config.heartbeat.interval_sec),
            wake_on_demand: Some(config.heartbeat.wake_on_demand),
            max_concurrent_runs: Some(config.heartbeat.max_concurrent_runs),
            skip_timer_when_no_actionable_work: config.heartbeat.skip_idle_timer,
            ..Default::default()
        };
        Ok(package::Agent {
            slug,
            card: AgentCard {
                name: config.name,
                title: config.title,
                reports_to: config.reports_to.and_then(|it| self.slug(it.0)),
                skills: config.skills.iter().filter_map(|it| self.slug(it.0)).collect(),
            },
            instructions: instructions.unwrap_or_default(),
            setup: AgentSetup {
                role: Some(config.role.to_string()),
                icon: config.icon,
                capabilities: config.capabilities,
                adapter,
                runtime: package::Runtime { heartbeat },
                permissions: package::Permissions {
                    can_create_agents: Some(permissions.can_create_agents),
                    can_create_skills: Some(permissions.can_create_skills),
                    can_assign_tasks: Some(permissions.can_assign_tasks),
                },
                budget_monthly_cents: monthly.as_ref().and_then(monthly_cents),
                metadata: config.metadata,
                inputs: package::Inputs { env },
            },
            extra: AgentExtra {
                paused: standing == Standing::Paused,
                entry_file: entry_file.filter(|it| it != INSTRUCTIONS_FILE),
                on_success: Some(config.on_success).filter(|it| *it != OnSuccess::default()),
                node_labels: config.node_labels,
                budgets,
                credentials,
                fallbacks: config.fallbacks.iter().map(|it| self.runtime(&holder, it)).collect(),
            },
        })
    }

    fn runtime(&mut self, holder: &str, runtime: &AdapterConfig) -> Fallback {
        let credentials = self
            .variables(holder, &runtime.options.credentials(), |name, _| is_public_header(name));
        let mut config = runtime.settings();
        config.retain(|key, _| {
            !["env", "headers"].contains(&key.as_str()) && !credentials.contains_key(key)
        });
        Fallback {
            adapter: package::Adapter { kind: Some(runtime.kind().to_string()), config },
            env: self.env(holder, &runtime.launch.env),
            credentials,
        }
    }
}

/// The one kind of budget that Paperclip's sidecar can hold.
fn monthly_cents(budget: &package::Budget) -> Option<u32> {
    let cents = (budget.amount * 100.0).round() as u32;
    let (unit, period) = (Some(Unit::Money), Some(Window::Month));
    let plain =
        package::Budget { amount: f64::from(cents) / 100.0, unit, period, ..Default::default() };
    (*budget == plain).then_some(cents)
}
