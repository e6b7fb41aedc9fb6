//! How much of a long record a page shows.

use super::*;

fn page(world: &World, path: &str) -> String {
    world.anonymous().page(&format!("/c/ACM/{path}")).ok().text().to_owned()
}

#[test]
fn home_shows_only_so_many_causes_and_runs() {
    let world = World::with(&["--trust-local"]);
    let (causes, runs) = (stated("Home"), stated_nth("Home", 1));
    let rows_of = |class: &str| page(&world, "").matches(&format!("class=\"row {class}\"")).count();

    for count in 1..=causes + 1 {
        let payload = json!({"title": format!("Request {count}")});
        world.post("/approvals", json!({"type": "request_board_approval", "payload": payload}));
        assert!(count < causes || rows_of("need") == causes, "{count}");
    }
    for count in 1..=runs + 1 {
        world.at_work("Ada");
        assert!(count < runs || rows_of("run") == runs, "{count}");
    }
}

#[test]
fn a_transcript_shows_only_so_much_and_so_many_places() {
    let world = World::with(&["--trust-local"]);
    let (_, issue, run) = world.at_work("Ada");
    let (bytes, places) = (stated("A transcript"), stated_nth("A transcript", 1));
    let mut words = vec![padded("needle thread ", 1_000); places];
    words.push("needle".to_owned());
    run.emit(&words.iter().map(|it| json!({"type": "text", "text": it})).collect::<Vec<_>>());
    run.finish(&issue);
    let shown = |query: &str| page(&world, &format!("runs/{}?{query}", run.id));

    for word in ["thread", "needle"] {
        assert_eq!(shown(&format!("find={word}")).matches("#at-").count(), places);
    }
    let first = shown("from=0");
    let offsets = first.split("id=\"at-").skip(1).map(|it| it.split('"').next().unwrap());
    let offsets: Vec<usize> = offsets.flat_map(str::parse).collect();
    let [.., before, last] = offsets[..] else { panic!("{first:.2000}") };
    // The next entry, which is as long as the last, would begin past the limit.
    assert!(last < bytes && last + (last - before) >= bytes, "{offsets:?}");
}

#[test]
fn a_diff_shows_only_so_many_lines() {
    let world = World::with(&["--trust-local"]);
    let (_, project) = world.git_project(json!({}));
    let (_, issue, run) = project.at_work("Ada");
    // The hunk's heading is a line too.
    let shown_of = |lines: usize, query: &str| {
        run.sh(&format!("seq {} >long", lines - 1));
        let page = page(&world, &format!("issues/{}/changes{query}", issue.key));
        page.matches("Comment on line ").count().checked_sub(1).map(|it| it + 2)
    };
    let (all, one) = (stated("A diff"), stated_nth("A diff", 1));

    assert_eq!([shown_of(all, ""), shown_of(all + 1, "")], [Some(all), None]);
    assert_eq!([one, one + 1].map(|lines| shown_of(lines, "?file=long")), [Some(one); 2]);
}

fn assert_shows_the_last_comments(most: usize, query: &str) {
    let world = World::with(&["--trust-local"]);
    let issue = world.file("Much said");
    for count in 1..=most + 1 {
        issue.comment(&format!("Remark {count}."));
        if count >= most {
            let page = page(&world, &format!("issues/{}{query}", issue.key));
            let shown = (1..=count).filter(|n| page.contains(&format!("Remark {n}.")));
            assert!(shown.eq(count - most + 1..=count), "{count}");
        }
    }
}

#[test]
fn an_issue_shows_only_so_many_comments_at_first() {
    assert_shows_the_last_comments(stated("An issue's activity"), "");
}

#[test]
#[ignore = "slow: scripts/test --all"]
fn an_issue_shows_only_so_many_comments_on_request() {
    assert_shows_the_last_comments(stated_nth("An issue's activity", 2), "?history=5000");
}

#[test]
fn an_issue_shows_only_so_many_runs_at_first() {
    let world = World::with(&["--trust-local"]);
    let (ada, most) = (world.hire("Ada"), stated_nth("An issue's activity", 1));
    ada.act("pause");
    let issue = world.assign("Much tried", &ada);
    let shown = || page(&world, &format!("issues/{}", issue.key)).matches("id=\"run-").count();

    for count in 1..=most + 1 {
        assert!(count < most || shown() == most, "{count}");
        issue.edit(json!({"assigneeAgentId": null}));
        issue.give_to(&ada);
    }
}
