//! Asking on an issue, and answering.

use bulldog_model::decision::{Decided, Decision, Pending};
use bulldog_model::id::{InteractionId, IssueId};
use bulldog_model::interaction::{
    Answer, Continuation, CreatedTask, Inquiry, Interaction, InteractionStatus, Resolvers,
    SuggestedTask,
};
use bulldog_model::{agent::Agent, event::Action, issue::Issue, progress::EffectKind};
use bulldog_model::{refusal::Refusal, text, wakeup::WakeReason};
use serde_json::json;

use crate::issue::{self, IssueChange};
use crate::secret::binding::{scrub_json, scrub_some};
use crate::{
    Command, Once, Page, Paged, Query, Result, approval::PAYLOAD_MAX, comment, decision, lock,
};

/// The most interactions and approvals that one issue can wait for.
const PENDING_MAX: usize = 50;

#[derive(Clone, Debug)]
pub struct NewInteraction {
    pub inquiry: Inquiry,
    pub title: Option<String>,
    pub continuation: Option<Continuation>,
    pub resolvers: Resolvers,
    /// A repeat on the same issue returns the first.
    pub idempotency_key: Option<String>,
}

/// Oldest first.
pub fn list(q: &Query<'_>, issue: IssueId, page: Page) -> Result<Paged<Interaction>> {
    Ok(q.tx.interactions(issue, page)?)
}

pub fn get(q: &Query<'_>, issue: IssueId, id: InteractionId) -> Result<Interaction> {
    q.get_part(id, |it: &Interaction| it.issue_id == issue)
}

/// All of the company's that wait for an answer, oldest first.
pub fn pending(q: &Query<'_>, page: Page) -> Result<Paged<Interaction>> {
    Ok(Paged::slice(q.tx.pending_interactions(q.company.id)?, page))
}

/// The issue waits for the answer.
pub fn ask(
    cx: &mut Command<'_>,
    id: IssueId,
    mut new: NewInteraction,
) -> Result<Once<Interaction>> {
    let key = ("idempotency_key", new.idempotency_key.take());
    let made = cx.make_once::<Interaction>(key, id, |cx| open(cx, id, new))?;
    Ok(Once { value: cx.get(made.value)?, repeated: made.repeated })
}

fn open(cx: &mut Command<'_>, id: IssueId, new: NewInteraction) -> Result<InteractionId> {
    let issue: Issue = cx.get(id)?;
    if issue.status.is_closed() {
        return Err(Refusal::IssueClosed(lock::ownership(cx, &issue)?).into());
    } else if cx.tx.pending_on(id)?.len() >= PENDING_MAX {
        let problem = format!("an issue waits for at most {PENDING_MAX} answers");
        return Err(Refusal::broken("kind", problem).into());
    }
    check(cx, &new.inquiry)?;
    let usual = match new.inquiry {
        Inquiry::RequestConfirmation { .. } => Continuation::None,
        _ => Continuation::WakeAssignee,
    };
    let interaction = Interaction {
        id: cx.new_id(),
        company_id: cx.company.id,
        issue_id: id,
        status: InteractionStatus::Pending,
        title: text::optional_line("title", scrub_some(cx, new.title)?)?,
        inquiry: scrub_json(cx, new.inquiry)?,
        continuation: new.continuation.unwrap_or(usual),
        resolvers: new.resolvers,
        answer: None,
        created_by: cx.actor.clone(),
        resolved_by: None,
        created_at: cx.now,
        resolved_at: None,
    };
    cx.tx.insert(&interaction)?;
    announce(cx, Action::InteractionCreated, &issue, &interaction)?;
    cx.note_effect(id, EffectKind::WaitRecorded)?;
    cx.touch([id]);
    Ok(interaction.id)
}

fn check(q: &Query<'_>, inquiry: &Inquiry) -> Result<()> {
    if json!(inquiry).to_string().len() > PAYLOAD_MAX {
        return Err(Refusal::invalid(
            "payload",
            format!("must be at most {} KB", PAYLOAD_MAX >> 10),
        )
        .into());
    }
    if let Inquiry::SuggestTasks { tasks } = inquiry {
        for task in tasks {
            q.optional_reference::<Agent>(
                "payload.tasks.assignee_agent_id",
                task.assignee_agent_id,
            )?;
        }
    }
    Ok(inquiry.check()?)
}

#[derive(Clone, Debug)]
pub enum Response {
    /// Answers the questions, gives the verdicts, or says yes.
    Give(Answer),
    Reject {
        reason: Option<String>,
    },
    /// Withdraws it. Its creator may.
    Cancel,
}

pub fn resolve(cx: &mut Command<'_>, id: InteractionId, response: Response) -> Result<Interaction> {
    let mut interaction: Interaction = cx.get(id)?;
    check_resolver(cx, &interaction, &response)?;
    if interaction.status != InteractionStatus::Pending {
        return Err(Refusal::InteractionAlreadyResolved.into());
    }
    let (status, mut answer) = match response {
        Response::Give(answer) if interaction.inquiry.takes_a_yes() => {
            (InteractionStatus::Accepted, answer)
        }
        Response::Give(answer) => (InteractionStatus::Answered, answer),
        Response::Reject { reason } => {
            (InteractionStatus::Rejected, Answer { reason, ..Answer::default() })
        }
        Response::Cancel => (InteractionStatus::Cancelled, Answer::default()),
    };
    let agreed = status.is_agreed();
    answer = scrub_json(cx, answer)?;
    answer.created_tasks = match &interaction.inquiry {
        Inquiry::SuggestTasks { tasks } if agreed => {
            file(cx, interaction.issue_id, tasks, &answer)?
        }
        _ => Vec::new(),
    };
    (interaction.status, interaction.answer) = (status, Some(answer));
    let details = interaction.outcome()?;
    (interaction.resolved_by, interaction.resolved_at) = (Some(cx.actor.clone()), Some(cx.now));
    cx.tx.update(&interaction)?;

    let issue = decision::release(cx, interaction.issue_id)?;
    announce(cx, Action::InteractionResolved, &issue, &interaction)?;
    tell(cx, &issue, &interaction, details, agreed)?;
    Ok(interaction)
}

fn check_resolver(q: &Query<'_>, interaction: &Interaction, response: &Response) -> Result<()> {
    let creator = &interaction.created_by;
    let is_creator = (creator.agent(), creator.person()) == (q.actor.agent(), q.actor.person());
    let owns_issue = q.get::<Issue>(interaction.issue_id)?.assignee_agent_id == q.actor.agent();
    let deed = match (response, q.actor.is_agent(), interaction.resolvers) {
        (Response::Cancel, true, _) if !is_creator => "withdraw another's question",
        (Response::Cancel, ..) => return Ok(()),
        (_, true, _) if is_creator => "answer its own question",
        (_, true, Resolvers::HumanOnly) => "answer a question that is for a person",
        (_, true, _) if owns_issue && interaction.inquiry.takes_a_yes() => "approve its own work",
        (_, false, Resolvers::NotCreator) if is_creator => {
            return Err(Refusal::broken("resolver_policy", "somebody else must answer").into());
        }
        _ => return Ok(()),
    };
    Err(Refusal::NotPermitted(deed).into())
}

fn file(
    cx: &mut Command<'_>,
    parent: IssueId,
    tasks: &[SuggestedTask],
    answer: &Answer,
) -> Result<Vec<CreatedTask>> {
    let chosen = |task: &&SuggestedTask| {
        answer.selected_client_keys.as_ref().is_none_or(|keys| keys.contains(&task.client_key))
    };
    let mut created = Vec::new();
    for task in tasks.iter().filter(chosen).cloned() {
        let change = IssueChange {
            title: Some(task.title),
            description: Some(task.description),
            priority: task.priority,
            assignee_agent_id: Some(task.assignee_agent_id),
            parent_id: Some(Some(parent)),
            ..IssueChange::default()
        };
        let Issue { id, key, .. } = issue::create(cx, change, None)?.value.issue;
        created.push(CreatedTask { client_key: task.client_key, issue_id: id, identifier: key });
    }
    Ok(created)
}

fn tell(
    cx: &mut Command<'_>,
    issue: &Issue,
    interaction: &Interaction,
    details: Vec<String>,
    agreed: bool,
) -> Result<()> {
    let Interaction { id, status, inquiry, .. } = interaction;
    let who = comment::introduced(cx, &cx.actor)?;
    let decided = Decision {
        on: Decided::Interaction { id: *id, kind: inquiry.kind(), status: *status },
        headline: format!("{who} {status} this: {}", inquiry.gist()),
        details,
    };
    let reason = WakeReason::InteractionResolved;
    let told =
        decision::deliver(cx, interaction.created_by.agent(), Some(issue), reason, &decided)?;
    let wanted = match interaction.continuation {
        Continuation::None => false,
        Continuation::WakeAssignee => true,
        Continuation::WakeAssigneeOnAccept => agreed,
    };
    let owner =
        issue.assignee_agent_id.filter(|it| wanted && issue.is_at_work() && told != Some(*it));
    decision::deliver(cx, owner, Some(issue), reason, &decided).map(drop)
}

/// Nobody is asked about an issue that is closed.
pub(crate) fn expire(cx: &mut Command<'_>, issue: &Issue) -> Result<()> {
    for pending in cx.tx.pending_on(issue.id)? {
        if let Pending::Interaction(id) = pending {
            let (status, resolved_at) = (InteractionStatus::Expired, Some(cx.now));
            let interaction = Interaction { status, resolved_at, ..cx.get(id)? };
            cx.tx.update(&interaction)?;
            announce(cx, Action::InteractionResolved, issue, &interaction)?;
        }
    }
    Ok(())
}

fn announce(
    cx: &mut Command<'_>,
    action: Action,
    issue: &Issue,
    interaction: &Interaction,
) -> Result<()> {
    let details = json!({
        "identifier": issue.key,
        "interactionId": interaction.id,
        "kind": interaction.inquiry.kind(),
        "status": interaction.status,
        "title": interaction.inquiry.gist(),
        "to": issue.responsible(),
    });
    cx.record(action, issue.id.0, details).map(drop)
}
