//! What a tool is, and which tools there are.

use std::pin::Pin;
use std::sync::{Arc, LazyLock};

use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use utoipa::PartialSchema;

use super::{caller::Caller, company, decision, document, issue, turn};
use crate::error::{ApiError, Result};

/// The type is the tool's arguments, and its doc comments are all that a model knows of it.
pub trait Tool: DeserializeOwned + PartialSchema + Send + 'static {
    const NAME: &str;
    const READS_ONLY: bool = false;
    /// It replaces something of which no history is kept.
    const OVERWRITES: bool = false;

    fn run(self, caller: &Caller) -> impl Future<Output = Result<String>> + Send;
}

type Answering<'a> = Pin<Box<dyn Future<Output = Result<String>> + Send + 'a>>;

pub struct Entry {
    pub definition: model::Tool,
    pub(super) run: fn(JsonObject, &Caller) -> Answering<'_>,
}

pub static CATALOG: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<company::GetCompany>(),
        Entry::of::<company::ListAttention>(),
        Entry::of::<issue::ListIssues>(),
        Entry::of::<issue::GetIssue>(),
        Entry::of::<issue::CreateIssue>(),
        Entry::of::<issue::UpdateIssue>(),
        Entry::of::<turn::AddComment>(),
        Entry::of::<turn::FinishIssue>(),
        Entry::of::<turn::AssignIssue>(),
        Entry::of::<turn::DelegateIssue>(),
        Entry::of::<turn::BlockIssue>(),
        Entry::of::<turn::WaitUntil>(),
        Entry::of::<decision::AskPerson>(),
        Entry::of::<decision::RequestApproval>(),
        Entry::of::<decision::ListDecisions>(),
        Entry::of::<decision::Decide>(),
        Entry::of::<document::ReadDocument>(),
        Entry::of::<document::WriteDocument>(),
    ]
});

impl Entry {
    fn of<T: Tool>() -> Self {
        let mut schema = json!(T::schema());
        let arguments = schema["properties"].as_object_mut().into_iter().flatten();
        arguments.for_each(|(_, argument)| make_plain(argument));
        let mut schema = model::object(schema);
        let description = schema.remove("description").unwrap_or_default();
        let description = description.as_str().unwrap_or_default().replace('\n', " ");
        let hints = ToolAnnotations::new().read_only(T::READS_ONLY).destructive(T::OVERWRITES);
        let definition = model::Tool::new(T::NAME, description, Arc::new(schema));
        Self {
            definition: definition.annotate(hints.open_world(false)),
            run: |arguments, caller| Box::pin(async { read::<T>(arguments)?.run(caller).await }),
        }
    }
}

/// Several providers refuse a schema with a union, or with a format that they do not know.
fn make_plain(argument: &mut Value) {
    // A described enum is derived as the enum, and beside it the description.
    if let Some([words, described]) = argument["allOf"].as_array().map(Vec::as_slice) {
        let description = &described["description"];
        *argument = json!({"type": "string", "enum": words["enum"], "description": description});
    }
    if let Value::Object(keywords) = argument {
        keywords.remove("format");
    }
}

fn read<T: Tool>(mut arguments: JsonObject) -> Result<T> {
    // Gemini CLI adds this argument to every tool, for its own scheduler.
    arguments.remove("wait_for_previous");
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|it| ApiError::misfit(&it))
}

/// JSON without the fields that are null or empty, which would only cost tokens.
pub fn compact(mut value: Value) -> String {
    prune(&mut value);
    value.to_string()
}

fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|_, field| {
            prune(field);
            !field.is_null() && *field != json!([])
        }),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}
