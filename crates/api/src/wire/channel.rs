//! Notification channels. A URL or a password comes in with a request, and never goes out.

use bulldog_control::channel::{ChannelView, NewChannel};
use bulldog_model::channel::{Access, ChannelKind, ChannelStatus};
use bulldog_model::id::{ChannelId, CompanyId};
use bulldog_model::{notice::Topic, time::Timestamp};

use super::SecretValue;

objects! {
    pub struct Channel {
        pub id: ChannelId,
        pub company_id: CompanyId,
        pub name: String,
        pub kind: ChannelKind,
        pub topics: Vec<Topic>,
        pub from: Option<String>,
        pub to: Vec<String>,
        pub status: ChannelStatus,
        /// Failed attempts since the last delivery.
        pub failures: u32,
        /// How many messages it is owed, and the time of the oldest.
        pub waiting: u64,
        pub waiting_since: Option<Timestamp>,
        pub retry_at: Option<Timestamp>,
        /// A test has been asked for, and has not been tried yet.
        pub testing: bool,
        pub last_delivered_at: Option<Timestamp>,
        pub last_failed_at: Option<Timestamp>,
        pub last_error: Option<String>,
        pub created_at: Timestamp,
    }

    pub struct ChannelFields {
        pub kind: ChannelKind,
        pub url: SecretValue,
        /// Left out, it is the kind.
        pub name: Option<String>,
        /// Left out, it is `attention`.
        pub topics: Option<Vec<Topic>>,
        /// A webhook's signing secret, the password of `username`, or ntfy's access token.
        pub secret: Option<SecretValue>,
        pub username: Option<String>,
        /// An e-mail's sender and recipients.
        pub from: Option<String>,
        pub to: Option<Vec<String>>,
    }
}

impl From<ChannelFields> for NewChannel {
    fn from(fields: ChannelFields) -> Self {
        let ChannelFields { kind, url, name, topics, secret, username, from, to } = fields;
        let access = Access { url: url.0, username, secret: secret.map(|it| it.0) };
        Self {
            kind,
            name,
            topics: topics.unwrap_or_default(),
            access,
            from,
            to: to.unwrap_or_default(),
        }
    }
}

impl From<ChannelView> for Channel {
    fn from(ChannelView { channel, waiting, waiting_since }: ChannelView) -> Self {
        let status = channel.status();
        let (from, to) = channel.envelope.map(|it| (it.from, it.to)).unzip();
        Self {
            id: channel.id,
            company_id: channel.company_id,
            name: channel.name,
            kind: channel.kind,
            topics: channel.topics,
            from,
            to: to.unwrap_or_default(),
            status,
            failures: channel.failures,
            waiting,
            waiting_since,
            retry_at: channel.retry_at.filter(|_| waiting > 0),
            testing: channel.test_seq.is_some(),
            last_delivered_at: channel.delivered_at,
            last_failed_at: channel.failed_at,
            last_error: channel.last_error,
            created_at: channel.created_at,
        }
    }
}
