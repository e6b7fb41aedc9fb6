//! Secrets. A value can be written and rotated, and only a run ever reads it.

pub(crate) mod binding;
pub(crate) mod keyring;

use bulldog_model::id::{AgentId, CompanyId, ProjectId, RoutineId, SecretId};
use bulldog_model::secret::{self, SealedValue, Secret};
use bulldog_model::{environment::Environment, event::Action, refusal::Refusal, text};
use serde_json::json;

pub use self::binding::mask_for;
use crate::{
    Clearable, Command, Control, Credential, Page, Paged, Query, Result, company, outage,
    set_checked,
};

const DEED: &str = "manage secrets";

#[derive(Clone, Debug, Default)]
pub struct SecretChange {
    /// Required on creation.
    pub name: Option<String>,
    pub key: Option<String>,
    pub description: Clearable<String>,
}

pub fn create(cx: &mut Command<'_>, change: SecretChange, value: String) -> Result<Secret> {
    cx.require_owner(DEED)?;
    let name = text::line("name", change.name.clone().unwrap_or_default())?;
    let mut secret = Secret {
        id: cx.new_id(),
        company_id: cx.company.id,
        key: secret::default_key(&name),
        name,
        description: None,
        latest_version: 1,
        created_at: cx.now,
        updated_at: cx.now,
    };
    apply(cx, &mut secret, change)?;
    cx.tx.insert(&secret)?;
    store_value(cx, &secret, &value, Action::SecretCreated)
}

/// Adds a version. Bindings to the latest get it from their next run on.
pub fn rotate(cx: &mut Command<'_>, id: SecretId, value: String) -> Result<Secret> {
    let old = get(cx, id)?;
    let secret = Secret { latest_version: old.latest_version + 1, updated_at: cx.now, ..old };
    cx.tx.update(&secret)?;
    outage::lift_mendable(cx, |env| env.secret_refs().any(|(_, bound)| bound.secret_id == id))?;
    store_value(cx, &secret, &value, Action::SecretRotated)
}

fn store_value(
    cx: &mut Command<'_>,
    secret: &Secret,
    value: &str,
    action: Action,
) -> Result<Secret> {
    if value.is_empty() || value.len() > secret::VALUE_MAX || value.contains('\0') {
        let problem = format!("must be 1 to {} bytes, with no NUL character", secret::VALUE_MAX);
        return Err(Refusal::invalid("value", problem).into());
    }
    cx.keyring().check_present(cx.tx.has_sealed_values()?)?;
    let (secret_id, company_id, version) = (secret.id, secret.company_id, secret.latest_version);
    let (key_id, sealed) = cx.keyring().seal(cx.world(), secret_id, version, value)?;
    cx.tx.insert(&SealedValue {
        secret_id,
        company_id,
        version,
        key_id,
        sealed,
        created_at: cx.now,
    })?;
    cx.record(action, secret_id.0, json!({"name": secret.name, "version": version}))?;
    cx.get(secret_id)
}

pub fn update(cx: &mut Command<'_>, id: SecretId, change: SecretChange) -> Result<Secret> {
    let mut secret = Secret { updated_at: cx.now, ..get(cx, id)? };
    apply(cx, &mut secret, change)?;
    cx.tx.update(&secret)?;
    cx.record(Action::SecretUpdated, id.0, json!({"name": secret.name}))?;
    cx.get(id)
}

fn apply(q: &Query<'_>, secret: &mut Secret, change: SecretChange) -> Result<()> {
    set_checked(&mut secret.name, change.name, |name| text::line("name", name))?;
    set_checked(&mut secret.key, change.key, |key| text::line("key", key))?;
    set_checked(&mut secret.description, change.description, |it| {
        text::optional_line("description", it)
    })?;
    if list(q, Page::ALL)?
        .items
        .iter()
        .any(|other| other.name == secret.name && other.id != secret.id)
    {
        return Err(Refusal::NameTaken(format!("the secret name {:?}", secret.name)).into());
    }
    Ok(())
}

pub fn get(q: &Query<'_>, id: SecretId) -> Result<Secret> {
    q.require_owner(DEED)?;
    q.get(id)
}

pub fn list(q: &Query<'_>, page: Page) -> Result<Paged<Secret>> {
    q.require_owner(DEED)?;
    Ok(q.tx.secrets(q.company.id, page)?)
}

/// Every version goes. A run that is still bound to it fails, and says so.
pub fn delete(cx: &mut Command<'_>, id: SecretId) -> Result<()> {
    let secret = get(cx, id)?;
    cx.tx.delete::<Secret>(id)?;
    cx.record(Action::SecretDeleted, id.0, json!({"name": secret.name})).map(drop)
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub holder: BindingHolder,
    pub holder_name: String,
    pub variable: String,
}

#[derive(Clone, Copy, Debug)]
pub enum BindingHolder {
    Agent(AgentId),
    Project(ProjectId),
    Routine(RoutineId),
}

pub fn bindings(q: &Query<'_>, id: SecretId) -> Result<Vec<Binding>> {
    get(q, id)?;
    let mut found = Vec::new();
    let mut look = |holder, name: &str, env: &Environment| {
        for (variable, _) in env.secret_refs().filter(|(_, bound)| bound.secret_id == id) {
            found.push(Binding {
                holder,
                holder_name: name.to_owned(),
                variable: variable.to_owned(),
            });
        }
    };
    for agent in q.tx.agents(q.company.id, Page::ALL)?.items {
        for runtime in agent.config.runtimes() {
            look(BindingHolder::Agent(agent.id), agent.name(), &runtime.bindings());
        }
    }
    for project in q.tx.projects(q.company.id, Page::ALL)?.items {
        look(BindingHolder::Project(project.id), &project.name, &project.env);
    }
    for routine in q.tx.routines(q.company.id, Page::ALL)?.items {
        look(BindingHolder::Routine(routine.id), &routine.title, &routine.env);
    }
    Ok(found)
}

/// The ids of the master keys that stored values need, and that this node does not have.
pub fn missing_keys(instance: &crate::Instance<'_>) -> Result<Vec<String>> {
    let present = instance.shared.keyring.ids()?;
    Ok(instance.tx.key_ids()?.into_iter().filter(|id| !present.contains(id)).collect())
}

/// Seals every value again under a new master key, and returns how many that was. The old keys go
/// last, so a crash on the way loses nothing.
pub async fn rotate_master_key(control: &Control, credential: Credential) -> Result<usize> {
    let begin = control.write(credential.clone(), |instance| {
        instance.require_operator("rotate the master key")?;
        let (keyring, world) = (&instance.shared.keyring, instance.shared.world.as_ref());
        if instance.config().secrets_key.is_none() && instance.tx.nodes()?.len() > 1 {
            let why = "a new key in one node's file would not reach the others; give all of them BULLDOG_SECRETS_KEY";
            return Err(Refusal::MasterKeyUnusable(why.to_owned()).into());
        }
        keyring.check_present(instance.tx.has_sealed_values()?)?;
        keyring.add_key(world)?;
        Ok((keyring.current_id(world)?, company::list(instance, Page::ALL)?.items))
    });
    let (key_id, companies) = begin.await?;
    let mut resealed = 0;
    for view in companies {
        resealed += control.command(credential.clone(), view.company.id, reseal).await?;
    }
    control
        .write(credential, move |instance| Ok(instance.shared.keyring.retire_before(&key_id)?))
        .await?;
    Ok(resealed)
}

fn reseal(cx: &mut Command<'_>, company: CompanyId) -> Result<usize> {
    let stale = cx.tx.values_not_sealed_with(company, &cx.keyring().current_id(cx.world())?)?;
    for old in &stale {
        let (key_id, sealed) =
            cx.keyring().seal(cx.world(), old.secret_id, old.version, &cx.keyring().open(old)?)?;
        cx.tx.reseal(&SealedValue { key_id, sealed, ..old.clone() })?;
    }
    let resealed = stale.len() + crate::channel::reseal(cx)? + crate::routine::webhook::reseal(cx)?;
    cx.record(Action::MasterKeyRotated, company.0, json!({"resealed": resealed}))?;
    Ok(resealed)
}
