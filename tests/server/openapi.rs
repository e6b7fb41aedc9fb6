//! The API's description of itself.

use std::collections::BTreeSet;

use crate::harness::*;

fn document() -> Value {
    World::start().board.get("/openapi.json")
}

fn operations(document: &Value) -> impl Iterator<Item = &Value> {
    let paths = document["paths"].as_object().unwrap();
    paths.values().flat_map(|item| item.as_object().unwrap().values())
}

#[test]
fn every_reference_leads_to_a_schema() {
    let document = document();
    let text = document.to_string();
    let references =
        text.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap());
    let dangling: BTreeSet<_> = references.filter(|it| document.pointer(it).is_none()).collect();
    assert_eq!(dangling, BTreeSet::new());
}

#[test]
fn every_operation_has_a_summary_and_a_name_of_its_own() {
    let (document, mut names) = (document(), BTreeSet::new());
    for operation in operations(&document) {
        let name = operation["operationId"].as_str().unwrap();
        assert!(names.insert(name) && operation["summary"].is_string(), "{name}");
    }
}

#[test]
fn every_list_is_paged() {
    let document = document();
    for operation in operations(&document) {
        let reply = &operation["responses"]["200"]["content"]["application/json"]["schema"];
        let mut parameters = operation["parameters"].as_array().into_iter().flatten();
        let paged = parameters.any(|parameter| parameter["name"] == "limit");
        assert_eq!(reply["type"] == "array", paged, "{}", operation["operationId"]);
    }
}

#[test]
fn a_field_is_nullable_only_where_null_is_accepted() {
    let fields = &document()["components"]["schemas"]["IssuePatch"];
    assert_eq!(fields["properties"]["title"]["type"], "string");
    assert_eq!(fields["properties"]["description"]["type"], json!(["string", "null"]));
    assert_eq!(fields["required"], Value::Null);
}
