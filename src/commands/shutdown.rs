//! `bulldog shutdown`.

use bulldog_model::home::Home;
use serde::de::IgnoredAny;

use super::Session;
use crate::client::Client;
use crate::error::Result;
use crate::server::presence::{self, Announcement};
use crate::terminal;

pub fn run(session: &Session) -> Result {
    let Some(home) = session.client.endpoint().own_home() else {
        session.client.act::<IgnoredAny>("/shutdown")?;
        terminal::remark("The server is stopping.");
        return Ok(());
    };
    let Some(server) = presence::find(home)? else {
        terminal::remark(format!("No server is running on {}.", home.root().display()));
        return Ok(());
    };
    stop_server(&session.client, home, &server)?;
    terminal::remark(
        "The server has stopped. Running agents go on, and the next server adopts them.",
    );
    Ok(())
}

/// Returns once the server's process has gone.
pub fn stop_server(client: &Client, home: &Home, server: &Announcement) -> Result {
    client.act::<IgnoredAny>("/shutdown")?;
    presence::wait_for_exit(home, server.pid)
}
