//! Each limit holds at the figure that `docs/limits.md` states, and not one past it.

mod board;
mod fairness;
mod files;
mod records;
mod requests;
mod runs;
mod time;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::harness::*;

/// The first figure in the row of that name, with a size in bytes.
#[track_caller]
fn stated(what: &str) -> usize {
    stated_nth(what, 0)
}

#[track_caller]
fn stated_nth(what: &str, nth: usize) -> usize {
    let start = format!("| {what} | ");
    let row =
        include_str!("../../../docs/limits.md").lines().find_map(|it| it.strip_prefix(&start));
    let mut words = row.expect(what).split(' ');
    let figure = words.by_ref().filter(|it| it.contains(char::is_numeric)).nth(nth);
    let figure: usize = figure.unwrap().replace([',', '$'], "").parse().unwrap();
    match words.next() {
        Some("KiB") => figure << 10,
        Some("MiB") => figure << 20,
        _ => figure,
    }
}

/// Requires a refusal that names the limit, in bytes or a larger unit.
#[track_caller]
fn assert_refused(what: &str, reply: Reply) {
    assert!([400, 413, 422].contains(&reply.status), "{what}: {reply}");
    let (limit, error) = (stated(what), reply.body["error"].text());
    let mut figures = error.split(|it: char| !it.is_ascii_digit()).flat_map(str::parse::<usize>);
    assert!(figures.any(|it| [it, it << 10, it << 20].contains(&limit)), "{what}: {reply}");
}

/// `send` makes a request of the size that it is given.
#[track_caller]
fn bounds(what: &str, send: impl Fn(usize) -> Reply) {
    assert_refused(what, send(stated(what) + 1));
    let reply = send(stated(what));
    assert!(reply.is_ok(), "{what}: {reply}");
}

/// `add` adds one more, and is told how many there are.
#[track_caller]
fn fills(what: &str, mut add: impl FnMut(usize) -> Reply) {
    (0..stated(what)).for_each(|n| _ = add(n).ok());
    assert_refused(what, add(stated(what)));
}

fn text(length: usize) -> String {
    "x".repeat(length)
}

/// `start`, filled up to that length.
fn padded(start: &str, length: usize) -> String {
    start.to_owned() + &text(length - start.len())
}

fn list(count: usize, item: impl Fn(usize) -> Value) -> Value {
    (0..count).map(item).collect()
}

/// A connection on which a test writes the bytes itself.
struct Wire(BufReader<TcpStream>);

impl Wire {
    fn open(api: &Api, bytes: &str) -> Self {
        let socket = TcpStream::connect(api.url.strip_prefix("http://").unwrap()).unwrap();
        socket.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
        let mut wire = Self(BufReader::new(socket));
        wire.send(bytes);
        wire
    }

    /// Sends the head of a request, such as `GET /api/health`.
    fn ask(api: &Api, line: &str, headers: &[&str]) -> Self {
        let token = api.token.iter().map(|token| format!("Authorization: Bearer {token}\r\n"));
        let headers: String = token.chain(headers.iter().map(|it| format!("{it}\r\n"))).collect();
        Self::open(api, &format!("{line} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n"))
    }

    fn send(&mut self, bytes: &str) {
        self.0.get_mut().write_all(bytes.as_bytes()).unwrap();
    }

    /// Reads the head of a reply.
    fn status(&mut self) -> u16 {
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        head[0].split(' ').nth(1).unwrap().parse().unwrap()
    }
}
