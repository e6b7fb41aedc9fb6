//! Passwords, links and sessions, against a clock that the test moves.

use std::time::Duration;

use bulldog_control::people::{self, account, invitation, sign_in, token};
use bulldog_control::{Credential, Error, Page, company};
use bulldog_model::id::CompanyId;
use bulldog_model::person::{GUESS_WINDOW, GUESSES_MAX, INVITATION_LIFE, MemberRole, TokenPurpose};

use crate::rig::{Rig, bearer};

const ADA: &str = "ada@example.test";
const RIGHT: &str = "the right password";
const OTHER: &str = "another password";

/// A refusal is given as its code.
fn answer<T>(work: impl IntoFuture<Output = Result<T, Error>>) -> Result<T, &'static str> {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(work.into_future()).map_err(|error| match error {
        Error::Refused(refusal) => refusal.code(),
        Error::Store(fault) => panic!("{fault}"),
    })
}

fn invite(rig: &Rig, by: Credential, company: CompanyId, email: &'static str) -> String {
    let create =
        |cx: &mut bulldog_control::Command<'_>, _| invitation::create(cx, email, MemberRole::Owner);
    rig.control.command(by, company, create).wait().unwrap().1
}

fn accept(rig: &Rig, link: &str, password: &str) -> Result<String, &'static str> {
    let accept = invitation::accept(&rig.control, link, Some("Ada".into()), password.into());
    answer(accept).map(|session| session.token)
}

/// With Ada's session.
fn with_ada() -> (Rig, String) {
    let rig = Rig::new();
    let session = accept(&rig, &invite(&rig, Credential::Operator, rig.company, ADA), RIGHT);
    (rig, session.unwrap())
}

fn log_in(rig: &Rig, email: &str, password: &str) -> Result<String, &'static str> {
    answer(sign_in::with_password(&rig.control, email, password.into())).map(|it| it.token)
}

fn works(rig: &Rig, token: &str) -> bool {
    answer(rig.control.instance_query(bearer(token), account::get)).is_ok()
}

#[test]
fn guessing_is_limited_alike_for_addresses_that_exist_and_that_do_not() {
    let (rig, session) = with_ada();

    for email in [ADA, "nobody@example.test"] {
        for _ in 0..GUESSES_MAX {
            assert_eq!(log_in(&rig, email, OTHER), Err("wrong_password"));
        }
        let respelt = format!(" {}", email.to_uppercase());
        assert_eq!(log_in(&rig, &respelt, RIGHT), Err("too_many_attempts"));
    }

    assert!(works(&rig, &session));
    rig.world.advance(GUESS_WINDOW);
    assert!(works(&rig, &log_in(&rig, ADA, RIGHT).unwrap()));
}

#[test]
fn an_invitation_never_resets_a_password_and_is_for_its_own_address() {
    let (rig, session) = with_ada();
    let found = |it: &bulldog_control::Instance<'_>| {
        company::create(
            it,
            company::CompanyChange { name: Some("Globex".into()), ..Default::default() },
        )
    };
    let globex = rig.control.register(Credential::Operator, found).wait().unwrap().company.id;
    let companies = || {
        let list = rig.control.instance_query(bearer(&session), |it| company::list(it, Page::ALL));
        list.wait().unwrap().items.len()
    };
    let link = invite(&rig, Credential::Operator, globex, ADA);

    assert_eq!(accept(&rig, &link, OTHER), Err("wrong_password"));
    assert_eq!(companies(), 1);

    accept(&rig, &link, RIGHT).unwrap();
    assert_eq!(companies(), 2);
    assert_eq!(log_in(&rig, ADA, OTHER), Err("wrong_password"));
}

#[test]
fn an_invitation_ends_when_it_expires_is_revoked_or_its_sender_is_no_longer_an_owner() {
    let (rig, session) = with_ada();
    let ada = rig.control.instance_query(bearer(&session), account::get).wait().unwrap().id;
    let is_open = |link: &str| answer(invitation::look(&rig.control, link)).is_ok();
    let revoked = invite(&rig, Credential::Operator, rig.company, "a@example.test");
    let expiring = invite(&rig, Credential::Operator, rig.company, "b@example.test");
    let adas = invite(&rig, bearer(&session), rig.company, "c@example.test");
    let open = || [&revoked, &expiring, &adas].map(|link| is_open(link));
    assert_eq!(open(), [true; 3]);

    rig.board(|cx| invitation::revoke(cx, invitation::list(cx, Page::ALL)?.items[0].id));
    rig.board(move |cx| people::set_role(cx, &ada, MemberRole::Member));
    assert_eq!(open(), [false, true, false]);

    rig.world.advance(INVITATION_LIFE);
    assert_eq!(accept(&rig, &expiring, RIGHT), Err("dead_link"));
}

#[test]
fn a_link_works_once_and_briefly_and_only_for_its_purpose() {
    let (rig, session) = with_ada();
    let link = || rig.control.register(bearer(&session), sign_in::link).wait().unwrap().token;
    let enter =
        |link: &String| answer(sign_in::with_link(&rig.control, link.clone())).map(|it| it.token);
    let (used, late) = (link(), link());

    assert!(!works(&rig, &used));
    assert_eq!(enter(&session), Err("dead_link"));
    let as_recovery = answer(sign_in::recover(&rig.control, used.clone(), OTHER.into()));
    assert_eq!(as_recovery.err(), Some("dead_link"));
    let second = enter(&used).unwrap();
    assert_eq!(enter(&used), Err("dead_link"));
    rig.world.advance(TokenPurpose::SignIn.life().unwrap());
    assert_eq!(enter(&late), Err("dead_link"));

    rig.control.register(bearer(&second), sign_in::sign_out).wait().unwrap();
    assert_eq!([&session, &second].map(|it| works(&rig, it)), [true, false]);
    rig.world.advance(Duration::from_secs(30 * 24 * 3600));
    assert!(!works(&rig, &session));
}

#[test]
fn a_new_password_ends_other_sessions_and_a_recovery_ends_everything() {
    let (rig, session) = with_ada();
    let script = rig.control.register(bearer(&session), |it| token::create(it, "CI".into()));
    let (script, elsewhere) = (script.wait().unwrap().token, log_in(&rig, ADA, RIGHT).unwrap());
    let working = || [&session, &script, &elsewhere].map(|token| works(&rig, token));
    let change = |current: Option<&str>| {
        let current = current.map(str::to_owned);
        answer(account::set_password(&rig.control, bearer(&session), current, OTHER.into()))
    };

    assert_eq!([None, Some(OTHER)].map(change), [Err("invalid_field"), Err("wrong_password")]);
    change(Some(RIGHT)).unwrap();
    assert_eq!(working(), [true, true, false]);

    let link = rig.control.register(Credential::Operator, |it| sign_in::recovery_link(it, ADA));
    let link = link.wait().unwrap().token;
    let recover = || answer(sign_in::recover(&rig.control, link.clone(), RIGHT.into()));
    assert!(works(&rig, &recover().unwrap().token));
    assert_eq!((working(), recover().err()), ([false; 3], Some("dead_link")));
    log_in(&rig, ADA, RIGHT).unwrap();
}

#[test]
fn a_viewer_keeps_a_place_in_the_history_and_takes_no_work() {
    let (rig, session) = with_ada();
    let ada = rig.control.instance_query(bearer(&session), account::get).wait().unwrap().id;
    let viewer = rig.board(move |cx| people::set_role(cx, &ada, MemberRole::Viewer)).id;
    let look =
        |who| rig.control.query(who, rig.company, |q, _| people::last_look(q)).wait().unwrap();

    let stored = people::set_last_look(&rig.control, bearer(&session), rig.company, u64::MAX);

    assert_eq!(stored.wait().unwrap(), rig.read(bulldog_control::activity::last_seq));
    assert!(look(bearer(&session)).is_some() && look(Credential::Operator).is_none());
    let change = bulldog_control::issue::IssueChange {
        title: Some("Work".into()),
        assignee_user_id: Some(Some(viewer)),
        ..Default::default()
    };
    let filed =
        rig.attempt(Credential::Operator, |cx| bulldog_control::issue::create(cx, change, None));
    assert_eq!(filed.unwrap_err().code(), "broken_rule");
}

#[test]
fn only_so_many_passwords_wait_to_be_hashed() {
    use std::task::{Context, Waker};
    const MOST: usize = 64;
    let page = include_str!("../../../../docs/limits.md");
    assert!(page.contains(&format!("| Passwords waiting to be hashed | {MOST} |")));
    assert!(
        page.contains(&format!("| {GUESSES_MAX} in {} minutes |", GUESS_WINDOW.as_secs() / 60))
    );
    let (rig, _) = with_ada();
    // With the one thread for hashing taken, nobody leaves the queue.
    let runtime =
        tokio::runtime::Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
    let (release, held) = std::sync::mpsc::channel::<()>();
    runtime.spawn_blocking(move || held.recv());
    let addresses: Vec<_> = (0..MOST).map(|n| format!("p{n}@example.test")).collect();
    let begin = |email| {
        let _inside = runtime.enter();
        let mut attempt = Box::pin(sign_in::with_password(&rig.control, email, OTHER.into()));
        let so_far = attempt.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        assert!(so_far.is_pending(), "{email}");
        attempt
    };

    let mut waiting: Vec<_> = addresses.iter().map(String::as_str).map(begin).collect();

    assert_eq!(log_in(&rig, ADA, RIGHT), Err("too_many_attempts"));
    drop(release);
    waiting.clear();
    assert!(works(&rig, &log_in(&rig, ADA, RIGHT).unwrap()));
}
