//! Agents, with their runtimes and their reporting lines.

use bulldog_model::adapter::{self, AdapterConfig, AdapterKind, Settings};
use bulldog_model::agent::{AgentConfig, Role};
use bulldog_model::budget::{BudgetScope, Unit, Window};
use bulldog_model::id::{AgentId, SkillId};
use bulldog_model::{text, usage::Micros};
use bulldog_package::report::Kind;
use bulldog_package::{Adapter, Agent, AgentSetup, Budget, Fallback, Heartbeat, Skill};
use serde_json::{Value, json};

use super::{Blame, Importer, Place, Plan};
use crate::Result;
use crate::agent::config::{self, AgentChange, PermissionsChange};
use crate::agent::{equipment::Instructions, runtime::Written, standing};

impl Importer<'_, '_> {
    pub(super) fn agents(&mut self, agents: Vec<Agent>) -> Result<()> {
        let mut reports = Vec::new();
        for agent in agents {
            let place = Place::new(Kind::Agent, &agent.slug, agent.path());
            let manager = agent.card.reports_to.clone();
            let Some(plan) = self.plan(&place, &agent.card.name) else { continue };
            reports.push((self.agent(&place, plan, agent).blame(&place)?, place, manager));
        }
        for (id, place, manager) in reports {
            if let Some(manager) = self.find_some(&place, Kind::Agent, &manager) {
                let change = AgentChange { reports_to: Some(Some(manager)), ..Default::default() };
                config::update(self.cx, id, change).blame(&place)?;
            }
        }
        Ok(())
    }

    fn agent(&mut self, place: &Place, plan: Plan<AgentId>, agent: Agent) -> Result<AgentId> {
        let Agent { card, instructions, setup, extra, .. } = agent;
        let had = match plan {
            Plan::Create => AgentConfig::default(),
            Plan::Replace(id) => self.cx.get::<bulldog_model::agent::Agent>(id)?.config,
        };
        let (missing_before, mut flaws) = (self.report.missing.len(), Vec::new());
        let adapter = self.overridden(place, setup.adapter.clone());
        let own =
            Fallback { adapter, env: setup.inputs.env.clone(), credentials: extra.credentials };
        let own = self.runtime(place, own, &had.adapter, &mut flaws)?.unwrap_or_default();
        let (mut fallbacks, blank) = (Vec::new(), AdapterConfig::default());
        for (index, fallback) in extra.fallbacks.into_iter().enumerate() {
            let had = had.fallbacks.get(index).unwrap_or(&blank);
            fallbacks.extend(self.runtime(place, fallback, had, &mut flaws)?);
        }
        self.expose_scripts(place, &instructions);
        let budgets = [daily_budgets(&setup.runtime.heartbeat), extra.budgets].concat();
        let instructions = Instructions { entry_file: extra.entry_file, files: instructions };
        let change = AgentChange {
            name: Some(card.name),
            title: Some(card.title),
            role: Some(self.role(place, &setup)),
            adapter_kind: Some(own.kind),
            adapter_settings: own.settings,
            fallbacks: Some(fallbacks),
            on_success: extra.on_success,
            node_labels: Some(extra.node_labels),
            desired_skills: Some(self.skills_of(place, &card.skills)),
            instructions: Some(instructions).filter(|it| !it.files.is_empty()),
            ..plain_settings(setup)
        };
        let made = match plan {
            Plan::Create => config::create(self.cx, change),
            Plan::Replace(id) => config::update(self.cx, id, change),
        };
        let made = made?.agent.agent;
        self.budgets(place, BudgetScope::Agent, made.id.0, &budgets)?;
        self.done(place, made.id.0, made.config.name, plan.outcome());

        let missing: Vec<_> =
            self.report.missing[missing_before..].iter().map(|it| &*it.key).collect();
        flaws.extend(
            (!missing.is_empty()).then(|| format!("it has no value for {}", missing.join(", "))),
        );
        flaws.extend(extra.paused.then(|| "it was paused when it was exported".to_owned()));
        let why = (!flaws.is_empty()).then(|| flaws.join("; "));
        if let Some(why) =
            why.or(self.options.pause.then(|| bulldog_package::report::PAUSED.to_owned()))
        {
            standing::pause(self.cx, made.id)?;
            self.note_paused(why);
        }
        Ok(made.id)
    }

    fn overridden(&self, place: &Place, mut adapter: Adapter) -> Adapter {
        let Some(wanted) = self.options.adapters.get(&place.slug) else { return adapter };
        if adapter.kind.as_ref() != Some(&wanted.kind) {
            adapter.config.retain(|key, _| adapter::is_portable(key));
        }
        Adapter {
            kind: Some(wanted.kind.clone()),
            config: wanted.settings.clone().unwrap_or(adapter.config),
        }
    }

    /// Adds to `flaws` whatever keeps it from running as the package means it to.
    fn runtime(
        &mut self,
        place: &Place,
        Fallback { adapter, env, credentials }: Fallback,
        had: &AdapterConfig,
        flaws: &mut Vec<String>,
    ) -> Result<Option<Written>> {
        let (name, mut settings) = (adapter.kind_name(), adapter.config);
        let Ok(kind) = bulldog_package::as_word(&name).parse::<AdapterKind>() else {
            flaws.push(format!("Bulldog has no adapter {name}"));
            self.warn(
                place,
                format!("Bulldog has no adapter {name}, so its settings are left out"),
            );
            return Ok(None);
        };
        let (read, unknown) = AdapterConfig::read(kind, &settings)?;
        self.expose_runtime(place, &read);
        if !unknown.is_empty() {
            settings.retain(|key, _| !unknown.contains(key));
            self.warn(place, format!("{} has no setting {}", kind.name(), unknown.join(", ")));
            // One of them may have been a bound on what the agent can do.
            flaws.push("some of its settings could not come".to_owned());
        }
        if kind.schema().required.iter().any(|it| it == "command") && read.launch.command.is_none()
        {
            flaws.push("it has no command to run".to_owned());
        }
        for (key, value) in self.variables(place, env, &had.launch.env)? {
            put(&mut settings, "env", key, value);
        }
        for (key, value) in self.variables(place, credentials, &had.options.credentials())? {
            match key.strip_prefix("headers.") {
                Some(header) => put(&mut settings, "headers", header.to_owned(), value),
                None => drop(settings.insert(key, value)),
            }
        }
        Ok(Some(Written { kind, settings }))
    }

    fn expose_runtime(&mut self, place: &Place, runtime: &AdapterConfig) {
        let kind = runtime.kind();
        let is_loose = !kind.is_remote() && runtime.launch.sandbox != Some(true);
        self.expose(
            place,
            "adapter",
            format!("{}{}", kind.name(), if is_loose { ", with no sandbox" } else { "" }),
        );
        let mut shown = runtime.masked();
        // A variable can name a program or a library to load.
        shown.launch.env = runtime.launch.env.clone();
        for (key, value) in shown.settings().into_iter().filter(|(key, _)| adapter::is_guarded(key))
        {
            self.expose(place, key, text::of_json(&value));
        }
    }

    fn role(&mut self, place: &Place, setup: &AgentSetup) -> Role {
        // "agent" is what Paperclip writes for no role in particular.
        let written =
            setup.role.as_deref().map(bulldog_package::as_word).filter(|it| it != "agent");
        let Some(written) = written else { return Role::default() };
        written.parse().unwrap_or_else(|_| {
            self.warn(
                place,
                format!("Bulldog has no role {written}, so it is {}", Role::default()),
            );
            Role::default()
        })
    }

    fn skills_of(&mut self, place: &Place, keys: &[String]) -> Vec<String> {
        let own = keys.iter().filter(|key| !Skill::is_bundled(key));
        let slugs = own.filter_map(|key| key.rsplit('/').next());
        slugs
            .filter_map(|slug| Some(self.find::<SkillId>(place, Kind::Skill, slug)?.to_string()))
            .collect()
    }
}

/// `settings[object]` is an object, or blank.
fn put(settings: &mut Settings, object: &str, key: String, value: Value) {
    match settings.get_mut(object) {
        Some(Value::Object(entries)) => drop(entries.insert(key, value)),
        _ => drop(settings.insert(object.to_owned(), json!({key: value}))),
    }
}

/// The settings that need no looking up.
fn plain_settings(setup: AgentSetup) -> AgentChange {
    let (heartbeat, permissions) = (setup.runtime.heartbeat, setup.permissions);
    AgentChange {
        icon: Some(setup.icon),
        capabilities: Some(setup.capabilities),
        metadata: Some(setup.metadata),
        reports_to: Some(None),
        replace_adapter_settings: true,
        timer_enabled: Some(heartbeat.enabled == Some(true)),
        interval_sec: heartbeat.interval_sec,
        wake_on_demand: heartbeat.wake_on_demand,
        max_concurrent_runs: heartbeat.max_concurrent_runs,
        skip_idle_timer: Some(heartbeat.skip_timer_when_no_actionable_work),
        monthly_budget: setup.budget_monthly_cents.filter(|it| *it > 0).map(Micros::from_cents),
        permissions: PermissionsChange {
            can_create_agents: permissions.can_create_agents,
            can_create_skills: permissions.can_create_skills,
            can_assign_tasks: permissions.can_assign_tasks,
        },
        ..Default::default()
    }
}

fn daily_budgets(heartbeat: &Heartbeat) -> Vec<Budget> {
    let runs = heartbeat.max_daily_runs.map(|runs| (Unit::Runs, f64::from(runs)));
    let money = heartbeat.max_daily_cost_cents.map(|cents| (Unit::Money, f64::from(cents) / 100.0));
    let daily = |(unit, amount)| Budget {
        amount,
        unit: Some(unit),
        period: Some(Window::Day),
        ..Budget::default()
    };
    runs.into_iter().chain(money).filter(|(_, amount)| *amount > 0.0).map(daily).collect()
}
