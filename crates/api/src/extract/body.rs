//! A request's JSON body.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use serde::de::DeserializeOwned;
use serde_ignored::Path;
use serde_json::Value;

use super::{VALUES_MAX, bound_values};
use crate::error::{ApiError, Result};
use crate::{call::Call, warning::Ignored};

/// Far below the depth at which stored JSON could no longer be read back.
const DEPTH_MAX: usize = 32;

/// A JSON object, whatever the content type says. An empty body counts as `{}`.
pub struct Json<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Json<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self> {
        let ignored = request.extensions().get::<Call>().map(|call| call.ignored.clone());
        let body = Bytes::from_request(request, state).await;
        let body = body.map_err(|cause| ApiError::malformed("", cause))?;
        // The intake has counted them, unless the route needs no caller.
        if ignored.is_none() {
            bound_values(&body, VALUES_MAX)?;
        }
        json(&body, &ignored.unwrap_or_default()).map(Self)
    }
}

pub fn json<T: DeserializeOwned>(body: &[u8], ignored: &Ignored) -> Result<T> {
    let body = if body.trim_ascii().is_empty() { b"{}" } else { body };
    let value = serde_json::from_slice(body)
        .map_err(|cause| ApiError::malformed("", format!("is not valid JSON: {cause}")))?;
    let Value::Object(fields) = &value else {
        return Err(ApiError::malformed("", "must be a JSON object"));
    };
    if let Some((name, _)) = fields.iter().find(|(_, field)| depth(field) > DEPTH_MAX) {
        return Err(ApiError::malformed(name, format!("may nest at most {DEPTH_MAX} levels deep")));
    }
    // A `?` in the path stands for an `Option`, of which the caller knows nothing.
    let mut note = |path: Path<'_>| ignored.note(&path.to_string().replace(".?", ""));
    // The closure's own type differs for each `T`, and so would the code that reads every field.
    let mut note: &mut dyn FnMut(Path<'_>) = &mut note;
    serde_path_to_error::deserialize(serde_ignored::Deserializer::new(value, &mut note))
        .map_err(|error| ApiError::misfit(&error))
}

/// The parser's own limit bounds this recursion.
fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::wire::{AgentFields, IssuePatch, NewLabel};

    fn fault<T: DeserializeOwned>(body: impl AsRef<[u8]>) -> Value {
        match json::<T>(body.as_ref(), &Ignored::default()) {
            Err(ApiError::Malformed(problem)) => json!(problem.path),
            Err(other) => panic!("refused as {other:?}"),
            Ok(_) => panic!("accepted"),
        }
    }

    #[test]
    fn a_bad_body_is_refused_at_the_field_at_fault() {
        for (body, path) in [
            ("{", json!([])),
            ("[]", json!([])),
            ("{} {}", json!([])),
            (r#"{"priority": "urgent"}"#, json!(["priority"])),
            (r#"{"title": null}"#, json!(["title"])),
            (r#"{"labelIds": ["x"]}"#, json!(["labelIds", 0])),
            (
                r#"{"unblockDescriptor": {"owner": "board"}}"#,
                json!(["unblockDescriptor", "action"]),
            ),
        ] {
            assert_eq!(fault::<IssuePatch>(body), path, "{body}");
        }
        assert_eq!(fault::<NewLabel>(""), json!(["name"]));
    }

    #[test]
    fn nesting_is_refused_just_past_its_limit() {
        let body =
            |levels| format!(r#"{{"metadata": {}{}}}"#, "[".repeat(levels), "]".repeat(levels));
        assert!(json::<AgentFields>(body(DEPTH_MAX).as_bytes(), &Ignored::default()).is_ok());
        assert_eq!(fault::<AgentFields>(body(DEPTH_MAX + 1)), json!(["metadata"]));
        assert_eq!(fault::<AgentFields>(body(100_000)), json!([]));
    }

    #[test]
    fn null_clears_a_field_and_leaving_it_out_does_not() {
        let patch: IssuePatch = json(br#"{"description": null}"#, &Ignored::default()).unwrap();
        assert_eq!((&patch.description, &patch.project_id), (&Some(None), &None));
        assert_eq!(json!(patch), json!({"description": null}));
    }

    #[test]
    fn unknown_fields_are_noted_at_any_depth() {
        let ignored = Ignored::default();
        let body = br#"{"nam": 1, "runtimeConfig": {"heartbeat": {"enable": true}}}"#;
        json::<AgentFields>(body, &ignored).unwrap();
        let want = "unknown and ignored: nam, runtimeConfig.heartbeat.enable";
        assert_eq!(ignored.header().unwrap(), want);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_refusal_is_short_however_long_the_input(word in "(?s).{0,20}") {
            let body = json!({"priority": word.repeat(1_000) + "!"}).to_string();
            let error = json::<IssuePatch>(body.as_bytes(), &Ignored::default()).unwrap_err();
            let ApiError::Malformed(problem) = error else { panic!("refused as {error:?}") };
            prop_assert!(problem.message.chars().count() <= 500);
        }
    }
}
