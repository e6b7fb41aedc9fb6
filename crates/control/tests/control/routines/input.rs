//! What a firing brings: variables, payloads and signatures.

use bulldog_control::Credential;
use bulldog_control::routine::fire::{self, RunRequest};
use bulldog_model::routine::{Draft, Input, Overlap, Signing, Variable, Webhook, WebhookRequest};
use bulldog_model::{routine::OPEN_ISSUES_MAX, time::Timestamp};
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use serde_json::{Value, json};

use super::*;
use crate::rig::Dice;

fn with_text(rig: &Rig, title: &str, description: &str, variables: Value) -> RoutineView {
    let change = RoutineChange {
        title: Some(title.to_owned()),
        description: Some(Some(description.to_owned())),
        variables: Some(serde_json::from_value::<Vec<Variable>>(variables).unwrap()),
        ..sweep(rig.agent("Ada"))
    };
    rig.board(|cx| routine::create(cx, change, Vec::new()))
}

#[test]
fn variables_are_checked_and_filled_and_only_the_same_input_joins_an_open_issue() {
    let rig = Rig::new();
    let variables =
        json!([{"name": "the_area"}, {"name": "n", "type": "number", "defaultValue": 2}]);
    let text = "{{{n}}} on {{date}}, ${{ secrets.KEY }} é{{";
    let id = with_text(&rig, "Sweep {{ the\\_area }}", text, variables).routine.id;
    let run = |variables: Value| {
        let variables = serde_json::from_value(variables).unwrap();
        let request = RunRequest { variables, ..RunRequest::default() };
        let answer = rig.attempt(Credential::Operator, move |cx| fire::run(cx, id, request));
        answer.map_or_else(|refusal| refusal.to_string(), |view| view.in_words())
    };

    for (variables, answer) in [
        (json!({}), "variables: the_area needs a value"),
        (json!({"the_area": "loft", "n": "two"}), "variables: n must be a number"),
        (json!({"the_area": "loft", "m": 3}), "variables: the routine has no \"m\""),
        (json!({"the_area": "{{n}}"}), "Filed ACM-1, now todo"),
        (json!({"the_area": "{{n}}", "n": 2}), "Joined ACM-1, which was still open"),
        (json!({"the_area": "cellar"}), "Filed ACM-2, now todo"),
    ] {
        assert_eq!(run(variables), answer);
    }

    let first = rig.issues_of(id).remove(0);
    assert_eq!(first.title, "Sweep {{n}}");
    assert_eq!(first.description.unwrap(), "{2} on 2026-01-31, ${{ secrets.KEY }} é{{");
    let add = move |cx: &mut bulldog_control::Command<'_>| {
        routine::trigger::add(cx, id, schedule(HOURLY, "UTC"))
    };
    let refusal = rig.attempt(Credential::Operator, add).unwrap_err();
    assert!(refusal.to_string().contains("the_area needs a default"), "{refusal}");
}

#[test]
fn nothing_in_a_payload_becomes_a_line_a_link_or_a_placeholder_of_the_issue() {
    let routine = with_text(&Rig::new(), "See {{pr.title}}", "{{pr.title}}", json!([])).routine;
    let parts =
        ["\n", "\r\n", "```", "# ", "{{date}}", "[a](b)", "<i>", "\\", "\0", "é", "\u{2028}"];
    let mut dice = Dice::seed_from_u64(1);
    for _ in 0..300 {
        let length = dice.random_range(0..12);
        let title: String = (0..length).map(|_| *parts.choose(&mut dice).unwrap()).collect();
        let payload = json!({"pr": {"title": format!("{title}!")}});
        let input =
            Input { payload: Some(payload.clone()), from_outside: true, ..Input::default() };

        let draft = Draft::new(&routine, &input, Timestamp::from_millis(0), "UTC").unwrap();

        let description = draft.description.unwrap();
        let (value, rest) = description.split_once('\n').unwrap();
        let unescaped = value.replace("\\\\", "").replace("\\[", "").replace("\\<", "");
        assert!(!unescaped.contains(['[', '<']) && !value.starts_with(['#', '`']), "{value}");
        assert!(rest.starts_with("\n## Payload") && !description.contains("1970"), "{rest}");
        assert!(!draft.title.contains(char::is_control));
        assert_eq!(rest.lines().filter(|line| line.trim().starts_with("```")).count(), 2);
        let block = rest.split_once("```json").unwrap().1.strip_suffix("```").unwrap();
        assert_eq!(serde_json::from_str::<Value>(block).unwrap(), payload);
    }
}

#[test]
fn githubs_own_example_is_genuine_and_a_body_is_read_in_each_form_that_it_sends() {
    let signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    let request = |body: &str| WebhookRequest {
        signature: Some(signature.to_owned()),
        body: body.into(),
        ..WebhookRequest::default()
    };
    let github = Webhook { signing: Signing::GithubHmac, ..Webhook::default() };
    let verify = |body| {
        github.verify("It's a Secret to Everybody", &request(body), Timestamp::from_millis(0))
    };

    assert!(verify("Hello, World!").is_ok() && verify("Hello, World").is_err());
    for body in
        ["{\"a\": \"b c\"}", "\u{feff}{\"a\":\"b c\"}\r\n", "payload=%7B%22a%22%3A%22b+c%22%7D"]
    {
        assert_eq!(request(body).payload(), Some(json!({"a": "b c"})), "{body}");
    }
    assert_eq!(request("disk full").payload(), Some(json!("disk full")));
}

#[test]
fn a_routine_that_always_files_stops_at_its_limit_of_open_issues() {
    let rig = Rig::new();
    let overlap = Some(Overlap::AlwaysEnqueue);
    let id = rig.hourly(RoutineChange { overlap, ..sweep(rig.agent("Ada")) });

    rig.board(move |cx| {
        (0..=OPEN_ISSUES_MAX).try_for_each(|_| fire::run(cx, id, Default::default()).map(drop))
    });

    assert_eq!(rig.issues_of(id).len(), OPEN_ISSUES_MAX as usize);
    assert_eq!(rig.outcomes(id).pop().unwrap(), "Skipped: 100 of its issues were open");
}
