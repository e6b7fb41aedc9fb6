//! A company's live events.

use std::net::TcpStream;

use serde_json::Value;
use tungstenite::{ClientRequestBuilder, Error, HandshakeError, Message, WebSocket};

use super::{Api, PATIENCE};

pub struct EventStream(WebSocket<TcpStream>);

impl EventStream {
    /// The error is the HTTP status of a refusal.
    pub fn open(api: &Api, company_id: &str) -> Result<Self, u16> {
        let address = api.url.strip_prefix("http://").unwrap();
        let uri = format!("ws://{address}/api/companies/{company_id}/events/ws");
        let mut request = ClientRequestBuilder::new(uri.parse().unwrap());
        if let Some(token) = &api.token {
            request = request.with_header("Authorization", format!("Bearer {token}"));
        }
        for (name, value) in &api.headers {
            request = request.with_header(*name, value);
        }
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        match tungstenite::client(request, socket) {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(HandshakeError::Failure(Error::Http(reply))) => Err(reply.status().as_u16()),
            Err(error) => panic!("cannot open the event stream: {error}"),
        }
    }

    /// Requires that the server closes it.
    #[track_caller]
    pub fn read_until_closed(&mut self) {
        let began = std::time::Instant::now();
        while !self.0.read().unwrap().is_close() {
            assert!(began.elapsed() < PATIENCE, "the stream is still open");
        }
    }

    /// Every frame up to and including the first that holds these words.
    #[track_caller]
    pub fn read_through(&mut self, words: &str) -> Vec<Value> {
        let mut frames = Vec::new();
        loop {
            if let Message::Text(text) = self.0.read().unwrap() {
                frames.push(serde_json::from_str(&text).unwrap());
                if text.contains(words) {
                    return frames;
                }
            }
        }
    }
}
