//! Text search, which must not care whether a text was written just now or long ago.

use std::collections::{BTreeMap, BTreeSet};

use bulldog_control::issue::{self, IssueChange, IssueUpdate};
use bulldog_control::{IssueFilter, Page};
use bulldog_model::id::IssueId;
use bulldog_store::Location;
use rand::{RngExt, SeedableRng, seq::IndexedRandom, seq::IteratorRandom};

use crate::rig::{Database, Dice, Rig};

fn found(rig: &Rig, typed: &str) -> BTreeSet<IssueId> {
    let filter = IssueFilter { text: Some(typed.to_owned()), ..IssueFilter::default() };
    let page = rig.read(move |q| issue::list(q, &filter, Page::ALL));
    page.items.into_iter().map(|it| it.issue.id).collect()
}

/// It enters the index at once, and takes along the texts that were waiting.
fn long_text() -> String {
    (0..1_000).map(|number| format!("w{number} ")).collect()
}

#[test]
fn search_finds_the_beginnings_of_words_and_takes_no_syntax() {
    let rig = Rig::new();
    let [parser, cafe, trip] = [
        "Fix src/parser.rs: NUL\0byte",
        "Café AND «Überraschung»",
        "İzmir προσθήκης Zu\u{308}rich",
    ]
    .map(|it| rig.assign(it, None));
    for _before_and_after_a_long_text in 0..2 {
        for (typed, want) in [
            ("pars FIX", Some(parser)),
            ("parser.rs", Some(parser)),
            ("byte", Some(parser)),
            ("CAFÉ über", Some(cafe)),
            ("cafe\u{301}", Some(cafe)),
            ("izmir zürich", Some(trip)),
            ("ΠΡΟΣ", Some(trip)),
            ("ΠΡΟΣΘΉΚΗΣ", Some(trip)),
            ("and", Some(cafe)),
            ("acm-2", Some(cafe)),
            ("arser", None),
            ("fix OR café", None),
            ("\"fix* ' & !( ,\\]", Some(parser)),
            ("?!", None),
        ] {
            assert_eq!(found(&rig, typed), BTreeSet::from_iter(want), "{typed}");
        }
        rig.say(cafe, &long_text());
    }
}

#[test]
fn a_search_agrees_with_the_texts_through_edits_and_deletions() {
    const WORDS: [&str; 8] = ["net", "netting", "ne", "twine", "tw", "öl", "ölig", "42"];
    let (rig, mut dice) =
        (Rig::on(Database::new(false), 0, Default::default()), Dice::seed_from_u64(1));
    // Each issue's title, and then its comments.
    let mut texts = BTreeMap::<IssueId, Vec<String>>::new();
    for step in 0..600 {
        let [text, typed] = [3, 2]
            .map(|count| WORDS.sample(&mut dice, count).copied().collect::<Vec<_>>().join(" "));
        match (texts.iter_mut().choose(&mut dice), dice.random_range(0..10)) {
            (None, _) | (_, 0..2) => drop(texts.insert(rig.assign(&text, None), vec![text])),
            (Some((&id, _)), 2) => {
                rig.board(move |cx| issue::delete(cx, id));
                texts.remove(&id);
            }
            (Some((&id, own)), 3..7) => {
                own[0].clone_from(&text);
                let change = IssueChange { title: Some(text), ..IssueChange::default() };
                let update = IssueUpdate { change, ..IssueUpdate::default() };
                rig.board(move |cx| issue::update(cx, id, update));
            }
            (Some((&id, own)), _) => {
                rig.say(id, &text);
                own.push(text);
            }
        }

        let matches = |text: &String| {
            typed.split(' ').all(|start| text.split(' ').any(|word| word.starts_with(start)))
        };
        let want = texts.iter().filter(|(_, own)| own.iter().any(matches)).map(|(id, _)| *id);
        assert_eq!(found(&rig, &typed), want.collect(), "{typed} at step {step}");
    }
}

#[test]
fn a_text_that_waits_twice_for_the_index_holds_up_no_later_write() {
    let database = Database::new(true);
    let Location::Sqlite(path) = database.location.clone() else { return };
    let rig = Rig::on(database, 0, Default::default());
    let net = rig.assign("Mend the net", None);
    let again =
        "INSERT INTO search_recent SELECT NULL, source_id, issue_id, words FROM search_recent";
    assert_eq!(rusqlite::Connection::open(path).unwrap().execute(again, []), Ok(1));

    rig.say(net, &long_text());

    assert_eq!([found(&rig, "mend"), found(&rig, "w999")], [[net].into(), [net].into()]);
}
