//! Channels, and the event log as their outbox.

use bulldog_model::id::{ChannelId, CompanyId};
use bulldog_model::notice::{Announced, Topic};
use bulldog_model::{channel::Channel, event::Event};

use crate::{Page, Paged, Result, Tx, tx::Conditions};

impl Tx {
    pub fn channels(&self, company: CompanyId, page: Page) -> Result<Paged<Channel>> {
        self.page("WHERE company_id = ?1 ORDER BY id", &[&company], page)
    }

    pub fn all_channels(&self) -> Result<Vec<(CompanyId, ChannelId)>> {
        self.rows("SELECT company_id, id FROM channels", &[], |row| Ok((row.take()?, row.take()?)))
    }

    pub fn announced(&self, company: CompanyId) -> Result<Vec<Announced>> {
        self.select("WHERE company_id = ?1", &[&company])
    }

    /// The oldest event that the channel is owed. One query for each topic keeps to the index.
    pub fn first_owed(&self, channel: &Channel) -> Result<Option<Event>> {
        let mut firsts: Vec<Event> = Vec::new();
        for topic in &channel.topics {
            let only = owed(channel, topic);
            firsts.extend(self.first(&only.sql("seq"), &only.params)?);
        }
        Ok(firsts.into_iter().min_by_key(|event| event.seq))
    }

    pub fn count_owed(&self, channel: &Channel) -> Result<u64> {
        let count = |topic| match topic {
            &Topic::All => Ok(self.last_event_seq(channel.company_id)? - channel.sent_through),
            topic => {
                let only = owed(channel, topic);
                self.count(&format!("events {}", only.filter()), &only.params).map(u64::from)
            }
        };
        channel.topics.iter().map(count).sum()
    }
}

fn owed<'a>(channel: &'a Channel, topic: &'a Topic) -> Conditions<'a> {
    let mut only = Conditions::default();
    only.with("company_id = ?", &channel.company_id);
    if *topic != Topic::All {
        only.with("topic = ?", topic);
    }
    only.with("seq > ?", &channel.sent_through);
    only
}
