//! The OpenAPI document: what the handlers say of themselves, plus what holds for all of them.

use axum::http::{Method, header::CONTENT_TYPE};
use axum::response::IntoResponse;
use tokio::{sync::OnceCell, task::spawn_blocking};
use utoipa::openapi::path::{Operation, Parameter, ParameterBuilder, ParameterIn, PathItem};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, KnownFormat, ObjectBuilder, RefOr, Required, SchemaFormat, Type};
use utoipa::{IntoParams, OpenApi};

use crate::wire::*;
use crate::{access, extract::CompanyQuery, intake, routes};

/// A handler's return type refers to its schema only by name, so the replies are listed here.
#[derive(OpenApi)]
#[openapi(
    info(title = "Bulldog", description = "A control plane for teams of AI agents."),
    security(("bearer" = [])),
    components(schemas(
        Account, Acknowledged, ActiveRun, Activity, Adapter, Agent, AgentCost, AgentSkills,
        AgentTest, Approval, ApprovalComment, Attachment, Attention, Audit, Briefing, Budget,
        BudgetIncident, BudgetOverview, BudgetPolicy, BundleFile, BundleVersion, Channel, Comment,
        Company, ConfigRevision, Consumed, CostEvent, CostLine, CostSummary, CreatedKey,
        CreatedRoutine, Dashboard, DecisionRequest, Diff, Document, DocumentRevision, Error,
        ExecutionWorkspace, ExportedPackage, FiledIssue, ForceReleased, Frame, Goal, Health,
        HeartbeatContext, Hired, ImportPreview, Imported, InboxEntry, InstructionsBundle,
        Interaction, Invitation, InvitationOffer, Issue, IssueDetail, IssueRun, Key, Label,
        LastLook, LinkedApprovals, Log, MasterKeyRotated, Me, MinimalUpdate, ModelPrice, Node,
        OneTimeLink, OrgNode, Outage, Patched, Person, PersonalToken, Project, ProjectCost,
        ProviderCost, Routine, RoutineDetail, RoutineRun, RoutineTrigger, Run, RunEvent, RunIssue,
        RuntimeState, Said, Secret, SecretDetail, SessionsReset, SignedIn, Skill, Takeover,
        TaskSession, Transcript, TreeHeld, TreeHold, TreePreview, TreeState, TriggerWithSecret,
        UpdatedIssue, Why, Woken, WorkProduct, Workspace,
    )),
)]
struct Base;

pub async fn serve() -> impl IntoResponse {
    static TEXT: OnceCell<String> = OnceCell::const_new();
    let write = || document().to_json().expect("the document is JSON");
    let text = TEXT.get_or_init(async || spawn_blocking(write).await.expect("it does not panic"));
    ([(CONTENT_TYPE, "application/json")], text.await.as_str())
}

fn document() -> openapi::OpenApi {
    let (open, mut guarded) = (routes::open().document(), routes::guarded().document());
    for (path, item) in &mut guarded.paths.paths {
        for (method, operation) in operations(item) {
            let common = common_parameters(path, &method).into_iter().map(RefOr::T);
            operation.parameters.get_or_insert_default().splice(0..0, common);
        }
    }
    let mut document = Base::openapi().merge_from(open).merge_from(guarded);
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("bearer", bearer);
    document
}

fn operations(item: &mut PathItem) -> impl Iterator<Item = (Method, &mut Operation)> {
    let all = [
        (Method::GET, &mut item.get),
        (Method::POST, &mut item.post),
        (Method::PUT, &mut item.put),
        (Method::PATCH, &mut item.patch),
        (Method::DELETE, &mut item.delete),
    ];
    all.into_iter().filter_map(|(method, operation)| Some((method, operation.as_mut()?)))
}

/// The path's placeholders, and the headers that the intake reads.
pub fn common_parameters(path: &str, method: &Method) -> Vec<Parameter> {
    let placeholders = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    let mut parameters = Vec::new();
    for name in placeholders {
        let meaning = match name {
            "issue" => Some("The issue's id, or its key, such as `ACM-12`."),
            "agent" | "project" => {
                parameters.extend(CompanyQuery::into_params(|| None));
                Some("An id, or a `urlKey`.")
            }
            _ => None,
        };
        let placeholder = parameter(name, ParameterIn::Path).required(Required::True);
        parameters.push(placeholder.description(meaning).build());
    }
    let mut header = |name, meaning| {
        parameters.push(parameter(name, ParameterIn::Header).description(Some(meaning)).build());
    };
    header(access::RUN_HEADER, "The id of the run for which a key is acting. Empty is none.");
    if !method.is_safe() {
        header(intake::IDEMPOTENCY_HEADER, "A repeat gets the first reply, and writes nothing.");
    }
    parameters
}

/// A string. A placeholder whose name ends in `Id` is a UUID.
fn parameter(name: &str, place: ParameterIn) -> ParameterBuilder {
    let is_id = place == ParameterIn::Path && name.ends_with("Id");
    let format = is_id.then_some(SchemaFormat::KnownFormat(KnownFormat::Uuid));
    let schema = ObjectBuilder::new().schema_type(Type::String).format(format);
    ParameterBuilder::new().name(name).parameter_in(place).schema(Some(schema))
}
