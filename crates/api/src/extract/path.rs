//! The records that a request's path names.

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use bulldog_control::{AgentRef, IssueRef, ProjectRef};
use bulldog_model::id::{self, CompanyId};
use serde::Deserialize;
use utoipa::IntoParams;

use super::query::query;
use crate::error::{ApiError, Result};

/// What the placeholders in the route's path name: one thing, or a tuple of them in order.
pub struct At<T>(pub T);

impl<S: Send + Sync, T: FromPath> FromRequestParts<S> for At<T> {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let segments = RawPathParams::from_request_parts(parts, state).await;
        let segments = segments.map_err(|cause| ApiError::malformed("path", cause))?;
        T::take(&mut Segments { rest: segments.iter(), parts }).map(Self)
    }
}

pub struct Segments<'a> {
    rest: axum::extract::path::RawPathParamsIter<'a>,
    parts: &'a Parts,
}

impl<'a> Segments<'a> {
    /// The next placeholder's name, and what is in its place.
    fn next(&mut self) -> Result<(&'a str, &'a str)> {
        self.rest.next().ok_or(ApiError::NoRoute)
    }

    fn company(&self) -> Result<Option<CompanyId>> {
        query(self.parts).map(|CompanyQuery { company_id }| company_id)
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(rename_all = "camelCase")]
#[into_params(parameter_in = Query)]
pub struct CompanyQuery {
    /// Where to look a `urlKey` up. An agent need not say.
    company_id: Option<CompanyId>,
}

pub trait FromPath: Sized {
    fn take(segments: &mut Segments<'_>) -> Result<Self>;
}

macro_rules! ids_from_path {
    ($($id:ident),* $(,)?) => {$(
        impl FromPath for id::$id {
            fn take(segments: &mut Segments<'_>) -> Result<Self> {
                let (name, text) = segments.next()?;
                text.parse().map_err(|_| ApiError::malformed(name, "must be a UUID"))
            }
        }
    )*};
}

ids_from_path! {
    ApprovalId, AttachmentId, BudgetId, ChannelId, CommentId, CompanyId, GoalId, HoldId,
    InteractionId, InvitationId, IssueId, KeyId, LabelId, OutageId, RevisionId, RoutineId, RunId,
    SecretId, SkillId, TriggerId, WorkProductId, WorkspaceId,
}

impl FromPath for String {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok(segments.next()?.1.to_owned())
    }
}

impl FromPath for IssueRef {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok(segments.next()?.1.into())
    }
}

impl FromPath for AgentRef {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok(Self::new(segments.next()?.1, segments.company()?))
    }
}

impl FromPath for ProjectRef {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok(Self::new(segments.next()?.1, segments.company()?))
    }
}

impl<A: FromPath, B: FromPath> FromPath for (A, B) {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok((A::take(segments)?, B::take(segments)?))
    }
}

impl<A: FromPath, B: FromPath, C: FromPath> FromPath for (A, B, C) {
    fn take(segments: &mut Segments<'_>) -> Result<Self> {
        Ok((A::take(segments)?, B::take(segments)?, C::take(segments)?))
    }
}
