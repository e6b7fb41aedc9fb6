//! What fires a routine.

use bulldog_control::routine::{TriggerChange, TriggerView};
use bulldog_model::id::{CompanyId, RoutineId, TriggerId};
use bulldog_model::routine::webhook_path;
use bulldog_model::routine::{Signing, TriggerKind};
use bulldog_model::time::Timestamp;

objects! {
    pub struct RoutineTrigger {
        pub id: TriggerId,
        pub company_id: CompanyId,
        pub routine_id: RoutineId,
        pub kind: TriggerKind,
        /// When it fires, in words.
        pub summary: String,
        pub label: Option<String>,
        pub enabled: bool,
        pub cron_expression: Option<String>,
        pub timezone: Option<String>,
        pub next_run_at: Option<Timestamp>,
        pub last_fired_at: Option<Timestamp>,
        /// Part of a webhook's address. Agents and viewers are not told it.
        pub public_id: Option<String>,
        pub signing_mode: Option<Signing>,
        pub replay_window_sec: Option<u32>,
        pub created_at: Timestamp,
        pub updated_at: Timestamp,
    }

    pub struct TriggerWithSecret {
        pub trigger: RoutineTrigger,
        /// Null unless it is a webhook, and in a replayed reply.
        pub secret_material: Option<SecretMaterial>,
    }

    /// It is shown only once.
    pub struct SecretMaterial {
        pub webhook_url: String,
        pub webhook_secret: String,
    }
}

requests! {
    pub struct TriggerFields {
        /// Required on creation, and fixed from then on.
        pub kind: Option<TriggerKind>,
        pub label: Option<Option<String>>,
        pub enabled: Option<bool>,
        /// Minute, hour, day, month and weekday.
        pub cron_expression: Option<Option<String>>,
        /// An IANA name. UTC at first.
        pub timezone: Option<Option<String>>,
        pub signing_mode: Option<Option<Signing>>,
        /// How far a signed timestamp may be from the server's clock. 300 at first.
        pub replay_window_sec: Option<Option<u32>>,
    }
}

impl SecretMaterial {
    pub(crate) fn of(view: &TriggerView, origin: &str) -> Option<Self> {
        let webhook_url = format!("{origin}{}", webhook_path(view.trigger.public_id.as_ref()?));
        Some(Self { webhook_url, webhook_secret: view.secret.clone()? })
    }
}

impl From<TriggerFields> for TriggerChange {
    fn from(fields: TriggerFields) -> Self {
        Self {
            kind: fields.kind,
            label: fields.label,
            enabled: fields.enabled,
            cron_expression: fields.cron_expression.flatten(),
            timezone: fields.timezone.flatten(),
            signing_mode: fields.signing_mode.flatten(),
            replay_window_sec: fields.replay_window_sec.flatten(),
        }
    }
}

impl From<TriggerView> for RoutineTrigger {
    fn from(TriggerView { trigger, .. }: TriggerView) -> Self {
        Self {
            id: trigger.id,
            company_id: trigger.company_id,
            routine_id: trigger.routine_id,
            kind: trigger.kind(),
            summary: trigger.in_words(),
            enabled: trigger.enabled,
            cron_expression: trigger.schedule().map(|it| it.cron.clone()),
            timezone: trigger.schedule().map(|it| it.timezone.clone()),
            next_run_at: trigger.next_at,
            last_fired_at: trigger.last_fired_at,
            signing_mode: trigger.webhook().map(|it| it.signing),
            replay_window_sec: trigger.webhook().map(|it| it.replay_window_sec),
            label: trigger.label,
            public_id: trigger.public_id,
            created_at: trigger.created_at,
            updated_at: trigger.updated_at,
        }
    }
}
