//! Which messages a channel is owed, and who may send them when.

use std::time::Duration;

use bulldog_control::budget::{self, BudgetChange};
use bulldog_control::channel::outbox::{self, Miss, Parcel};
use bulldog_control::channel::{self, NewChannel, herald};
use bulldog_control::{Config, Control, Credential, halt};
use bulldog_model::budget::{BudgetScope, Unit};
use bulldog_model::channel::{Access, CLAIM_TIME, ChannelKind};
use bulldog_model::{event::Action, id::ChannelId, notice::Topic, usage::Micros};

use crate::rig::Rig;

impl Rig {
    fn with_a_master_key() -> Self {
        let rig = Self::new();
        Self { control: rig.node("node"), ..rig }
    }

    fn node(&self, name: &str) -> Control {
        let (node, secrets_key) = (name.to_owned(), Some("ab".repeat(32)));
        let config = Config { node, secrets_key, ..self.control.config().clone() };
        Control::open(&self.database.location, config, self.world.clone()).unwrap()
    }

    fn channel(&self, topic: Topic) -> ChannelId {
        let (url, secret) = ("https://a.test".to_owned(), Some("made up".to_owned()));
        let new = NewChannel {
            kind: ChannelKind::Webhook,
            name: Some(topic.to_string()),
            topics: vec![topic],
            access: Access { url, username: None, secret },
            from: None,
            to: Vec::new(),
        };
        self.board(|cx| channel::add(cx, new)).channel.id
    }

    fn take(&self, id: ChannelId) -> Option<Parcel> {
        self.system(move |cx| outbox::take(cx, id))
    }

    fn report_on(&self, parcel: &Parcel, outcome: Result<(), Miss>) {
        let ticket = parcel.ticket;
        self.system(move |cx| outbox::report(cx, ticket, outcome));
    }

    /// Delivers all that the channel is owed, and gives each message's action and link.
    fn deliver(&self, id: ChannelId) -> Vec<(Action, String)> {
        self.system(herald::announce);
        assert!(!self.read(herald::has_news));
        let parcels = std::iter::from_fn(|| self.take(id).inspect(|it| self.report_on(it, Ok(()))));
        let told = parcels.map(|Parcel { message, .. }| (message.event.action, message.notice));
        told.map(|(action, notice)| (action, notice.map(|it| it.path).unwrap_or_default()))
            .collect()
    }
}

#[test]
fn a_cause_is_told_once_each_time_and_only_to_channels_that_were_there() {
    let rig = Rig::with_a_master_key();
    let issue = rig.assign("Work", Some(rig.agent("Ada")));
    rig.board(move |cx| halt::stop(cx, issue));
    let (all, id) = (rig.channel(Topic::All), rig.channel(Topic::Attention));
    assert_eq!(rig.deliver(id), []);

    rig.world.advance(Duration::from_secs(1));
    rig.board(move |cx| halt::resume(cx, issue));
    rig.board(move |cx| halt::stop(cx, issue));

    assert_eq!(rig.deliver(id), [(Action::AttentionRaised, "/c/ACM/issues/ACM-1".to_owned())]);
    assert_eq!(rig.deliver(id), []);
    let waiting = rig.read(move |q| channel::get(q, all)).waiting;
    let everything = rig.deliver(all);
    assert_eq!((everything.len() as u64, everything[0].0), (waiting, Action::ChannelAdded));
}

#[test]
fn a_budget_warns_once_and_is_spent_once_however_much_it_holds() {
    let rig = Rig::with_a_master_key();
    let (id, ada) = (rig.channel(Topic::Attention), rig.agent("Ada"));
    let monthly = BudgetChange::monthly(BudgetScope::Agent, ada.0, Micros(2));
    let two_runs = BudgetChange { unit: Unit::Runs, warn_percent: Some(50), ..monthly };
    rig.board(move |cx| budget::put(cx, two_runs));
    let work = |issues| {
        (0..issues).for_each(|_| _ = rig.assign("Work", Some(ada)));
        rig.claim();
        rig.deliver(id)
    };

    assert_eq!(work(1), [(Action::BudgetWarning, "/c/ACM/costs".to_owned())]);
    assert_eq!(work(5), [(Action::AttentionRaised, "/c/ACM/costs".to_owned())]);
    assert_eq!(work(1), []);
}

#[test]
fn one_node_sends_at_a_time_and_a_late_report_changes_nothing() {
    let rig = Rig::with_a_master_key();
    let (id, other) = (rig.channel(Topic::All), rig.node("other"));
    rig.assign("Work", None);
    let other_takes = || other.command(Credential::System, id, outbox::take).wait().unwrap();

    let frozen = other_takes().unwrap();
    assert!(rig.take(id).is_none());
    rig.world.advance(CLAIM_TIME);
    let second = rig.take(id).unwrap();
    assert_eq!(second.message.id, frozen.message.id);
    rig.report_on(&frozen, Err(Miss::new("late")));
    assert!(other_takes().is_none());

    rig.report_on(&second, Err(Miss::new("down")));
    assert!(rig.take(id).is_none());
    assert_eq!(rig.read(move |q| channel::get(q, id)).channel.failures, 1);
    let due_at = rig.read(move |q| outbox::due_at(q, id)).unwrap();
    rig.world.advance(due_at.since(rig.control.now()));
    assert_eq!(rig.deliver(id).len(), 1);
    assert_eq!(rig.read(move |q| outbox::due_at(q, id)), None);
}
