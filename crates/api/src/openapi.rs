//! The OpenAPI document: what the handlers say of themselves, plus what holds for all of them.

use std::collections::HashMap;

use axum::http::Method;
use utoipa::openapi::path::{Operation, Parameter, ParameterBuilder, ParameterIn, PathItem};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{self, KnownFormat, ObjectBuilder, RefOr, Required, SchemaFormat, Type};
use utoipa::{IntoParams, OpenApi};

use crate::wire::*;
use crate::{access, extract::CompanyQuery, intake};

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

pub fn document(open: openapi::OpenApi, mut guarded: openapi::OpenApi) -> openapi::OpenApi {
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
fn common_parameters(path: &str, method: &Method) -> Vec<Parameter> {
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

/// What each route takes, so that a caller can be told of whatever else it sent.
pub struct Inputs(HashMap<String, HashMap<Method, Takes>>);

pub struct Takes {
    /// The names of its query parameters.
    pub parameters: Vec<String>,
    pub body: bool,
}

impl Inputs {
    pub fn new(document: &mut openapi::OpenApi) -> Self {
        let route = |(path, item): (&String, _)| {
            (path.clone(), operations(item).map(|(method, it)| (method, Takes::of(it))).collect())
        };
        Self(document.paths.paths.iter_mut().map(route).collect())
    }

    pub fn of(&self, method: &Method, route: &str) -> Option<&Takes> {
        self.0.get(route)?.get(method)
    }
}

impl Takes {
    fn of(operation: &Operation) -> Self {
        let in_query = |parameter: &RefOr<Parameter>| match parameter {
            RefOr::T(it) if it.parameter_in == ParameterIn::Query => Some(it.name.clone()),
            RefOr::T(_) | RefOr::Ref(_) => None,
        };
        let parameters = operation.parameters.iter().flatten().filter_map(in_query).collect();
        Self { parameters, body: operation.request_body.is_some() }
    }
}
