//! An HTTP agent that the test plays itself, one request at a time.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};

use serde_json::Value;

use super::wait_for;

pub struct Endpoint {
    pub url: String,
    listener: TcpListener,
}

/// A request that waits for its answer. Dropping it drops the connection.
pub struct Request {
    /// Such as `POST /hook`.
    pub line: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    pub bytes: Vec<u8>,
    connection: TcpStream,
}

impl Endpoint {
    pub fn open() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { url: format!("http://{}", listener.local_addr().unwrap()), listener }
    }

    #[track_caller]
    pub fn next(&self) -> Request {
        let (connection, _) = wait_for("a request", || self.listener.accept().ok());
        connection.set_nonblocking(false).unwrap();
        let mut reader = BufReader::new(&connection);
        let mut lines = reader.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty());
        let line = lines.next().unwrap().replace(" HTTP/1.1", "");
        let header = |line: String| line.split_once(": ").map(|(a, b)| (a.into(), b.into()));
        let headers: BTreeMap<String, String> = lines.filter_map(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
        reader.read_exact(&mut body).unwrap();
        Request {
            line,
            headers,
            body: serde_json::from_slice(&body).unwrap_or_default(),
            bytes: body,
            connection,
        }
    }

    #[track_caller]
    pub fn assert_not_called(&self) {
        assert!(self.listener.accept().is_err(), "the endpoint was called");
    }
}

impl Request {
    /// Each header is a whole line, and a null body is not sent.
    pub fn answer(&self, status: u16, headers: &[&str], body: Value) {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        let length = body.len();
        let reply =
            format!("HTTP/1.1 {status} \r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        // The caller may hang up on a reply that is too long.
        let _ = (&self.connection).write_all(reply.as_bytes());
    }

    pub fn answer_with(&self, status: u16) {
        self.answer(status, &[], Value::Null);
    }
}
