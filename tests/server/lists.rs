//! Every list is paged, and issues can be searched.

use crate::harness::*;

#[test]
fn every_list_comes_in_pages_that_say_whether_more_exist() {
    let world = World::start();
    let stage = Furnished::new(&world, "Initech");
    // It takes a cluster to have two nodes.
    let routes: Vec<_> =
        Route::all(&world.board).into_iter().filter(|it| it.template != "/nodes").collect();
    let lists: Vec<_> =
        routes.iter().filter(|it| it.method == "GET" && it.answers_with_list).collect();
    assert!(lists.len() > 20, "only {} lists are documented", lists.len());

    for route in lists {
        let own = route.template.starts_with("/agents/me");
        let api = if own { &stage.run.api } else { &world.board };
        let path = route.path(|collection| stage.id(collection));

        let whole = api.send("GET", &path, json!(null));

        assert_eq!(whole.header("Bulldog-Next-Offset"), None, "{path}");
        let whole = whole.ok();
        assert!(whole.items().len() > 1, "furnish more of {}", route.template);
        assert_eq!(api.get(&format!("{path}?limit=1")).only(), &whole[0], "{path}");
        assert_eq!(api.get_all(&format!("{path}?limit=1")), whole, "{path}");
        assert_eq!(api.get(&format!("{path}?offset=1000000")), json!([]), "{path}");
        api.send("GET", &format!("{path}?limit=0"), json!(null)).refused(400, "invalid_field");
    }
}

#[test]
fn search_finds_words_wherever_they_are_now_and_takes_any_text() {
    let world = World::start();
    let titled = world.file("Trim the Bridle");
    let described =
        world.file_with("Shopping", json!({"description": "Bamboo, and a new bridle."}));
    let discussed = world.file("Launch day");
    discussed.comment("Bring the café's spare bamboo.");
    let search = |words: &str| {
        let url = reqwest::Url::parse_with_params("scheme:", [("q", words)]).unwrap();
        let mut keys = world.get(&format!("/issues?{}", url.query().unwrap())).each("identifier");
        keys.sort_by_key(Value::to_string);
        keys
    };

    assert_eq!(search("bridle"), [&*titled.key, &*described.key]);
    assert_eq!(search("BAMBOO"), [&*described.key, &*discussed.key]);
    assert_eq!(search("bridle bamboo"), [&*described.key]);
    assert_eq!(search("café"), [&*discussed.key]);
    assert_eq!(search(&titled.key), [&*titled.key]);
    for syntax in ["\"bridle", "bridle)", "(bridle!", "bridle & |", "'bridle'"] {
        assert_eq!(search(syntax), search("bridle"), "{syntax}");
    }

    titled.edit(json!({"title": "Trim the sail"}));
    world.board.send("DELETE", &described.path, json!(null)).ok();
    assert!(search("bridle").is_empty());
    assert_eq!(search("sail"), [&*titled.key]);
}

#[test]
fn a_long_page_shows_each_issue_with_its_own_labels_holder_and_next_path() {
    let world = World::start();
    let label =
        |name| world.post("/labels", json!({"name": name, "color": "#336699"}))["id"].clone();
    let labels = [label("red"), label("green")];
    let (ada, ..) = world.at_work("Ada");
    world.assign("Queued", &ada);
    for n in 0..69 {
        let status = ["todo", "backlog", "done", "cancelled"][n % 4];
        world.file_with("More", json!({"labelIds": labels[..n % 3], "status": status}));
    }

    let page = world.get("/issues?limit=100");

    assert_eq!(page.items().len(), 71);
    for listed in page.items() {
        let alone = world.board.get(&format!("/issues/{}", listed["id"].as_str().unwrap()));
        for field in ["labels", "executionRunId", "nextPath"] {
            assert_eq!(listed[field], alone[field], "{field} of {}", listed["identifier"]);
        }
    }
    let labelled: usize = page.each("labels").iter().map(|it| it.items().len()).sum();
    assert_eq!(labelled, 69);
}
