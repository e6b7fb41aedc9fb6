//! Webhooks. The sender has no token, so these are run as the system and check the request itself.

use bulldog_model::id::{CompanyId, TriggerId};
use bulldog_model::refusal::Refusal;
use bulldog_model::routine::{Firing, FiringSource, Input, Routine, RoutineTrigger, Seal};
use bulldog_model::routine::{Signing, SkipReason, WebhookRequest};

use super::{FiringView, fire};
use crate::{Command, Instance, Query, Result, Target, idempotency};

/// A webhook, by the random part of its address.
#[derive(Clone, Debug)]
pub struct PublicId(pub String);

impl Target for PublicId {
    type Id = TriggerId;
    const NOUN: &str = "webhook";

    fn locate(&self, instance: &Instance<'_>) -> Result<Option<(CompanyId, TriggerId)>> {
        Ok(instance.tx.trigger_with_public_id(&self.0)?.map(|it| (it.company_id, it.id)))
    }
}

/// Gives the signature of a genuine request. Ask this first, so that no forgery makes writers wait.
pub fn verify(q: &Query<'_>, id: TriggerId, request: &WebhookRequest) -> Result<Option<String>> {
    let trigger: RoutineTrigger = q.get(id)?;
    match trigger.webhook().ok_or(Refusal::NotFound(PublicId::NOUN))? {
        webhook if webhook.signing == Signing::None => Ok(None),
        webhook => Ok(webhook.verify(&open(q, &trigger)?, request, q.now)?),
    }
}

/// A delivery that comes again gets its first firing. Any other use of a signature is a replay.
pub fn receive(
    cx: &mut Command<'_>,
    id: TriggerId,
    request: &WebhookRequest,
) -> Result<FiringView> {
    let signature = verify(cx, id, request)?;
    let delivery_id = request.delivery_id.clone();
    delivery_id.iter().try_for_each(|it| idempotency::check("delivery_id", it))?;
    let earlier = delivery_id.as_ref().map(|delivery| cx.tx.firing_with_delivery(id, delivery));
    if let Some(first) = earlier.transpose()?.flatten() {
        return FiringView::new(cx, first);
    }
    if signature.as_ref().map(|it| cx.tx.is_signature_used(id, it)).transpose()? == Some(true) {
        return Err(Refusal::WebhookReplayed.into());
    }
    let trigger: RoutineTrigger = cx.get(id)?;
    let routine: Routine = cx.get(trigger.routine_id)?;
    fire::require_active(&routine)?;
    fire::note_use(cx, trigger)?;
    let blank = fire::blank(cx, routine.id, Some(id), FiringSource::Webhook);
    let mut firing = Firing { delivery_id, signature, ..blank };
    if request.ping {
        firing.skip(SkipReason::Ping);
    } else {
        let input = Input { payload: request.payload(), from_outside: true, ..Input::default() };
        let draft = fire::draft_now(cx, &routine, &input)?;
        fire::attempt(cx, &routine, &mut firing, draft)?;
    }
    fire::record(cx, &routine, firing)
}

/// The caller stores the trigger.
pub(super) fn new_secret(q: &Query<'_>, trigger: &mut RoutineTrigger) -> Result<String> {
    q.keyring().check_present(q.tx.has_sealed_values()?)?;
    let secret = hex::encode(q.world().random());
    seal(q, trigger, &secret)?;
    Ok(secret)
}

/// Seals every secret again that is not under the present master key, and counts them.
pub(crate) fn reseal(cx: &Command<'_>) -> Result<usize> {
    let current = cx.keyring().current_id(cx.world())?;
    let mut stale = cx.tx.sealed_triggers(cx.company.id)?;
    stale.retain(|trigger| trigger.seal.as_ref().is_some_and(|seal| seal.key_id != current));
    for trigger in &mut stale {
        let secret = open(cx, trigger)?;
        seal(cx, trigger, &secret)?;
        cx.tx.update(trigger)?;
    }
    Ok(stale.len())
}

fn seal(q: &Query<'_>, trigger: &mut RoutineTrigger, secret: &str) -> Result<()> {
    let (key_id, sealed) = q.keyring().seal_for(q.world(), trigger.id.0, secret)?;
    trigger.seal = Some(Seal { key_id, sealed });
    Ok(())
}

fn open(q: &Query<'_>, trigger: &RoutineTrigger) -> Result<String> {
    let Seal { key_id, sealed } = trigger.seal.as_ref().ok_or(Refusal::NotFound("secret"))?;
    Ok(q.keyring().open_for(trigger.id.0, key_id, sealed)?)
}
