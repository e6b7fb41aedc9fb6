//! Where the server listens, and the URL at which its agents reach it.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};

use reqwest::Url;
use tokio::net::{TcpListener, TcpSocket};

use crate::error::{Explain, Result};

/// After a restart, every live agent may call at once.
const BACKLOG: u32 = 4_096;

pub fn parse(text: &str) -> Result<SocketAddr, &'static str> {
    let first = text.to_socket_addrs().ok().and_then(|found| found.min_by_key(SocketAddr::is_ipv6));
    first.ok_or("expected an address and a port, such as 127.0.0.1:3100")
}

/// It comes back with no slash at its end, ready for a path to be added.
pub fn public(text: &str) -> Result<String, &'static str> {
    let is_bare = |url: &Url| {
        let more = [
            Some(url.username()).filter(|it| !it.is_empty()),
            url.password(),
            url.query(),
            url.fragment(),
        ];
        matches!(url.scheme(), "http" | "https") && more.iter().all(Option::is_none)
    };
    let url = Url::parse(text).ok().filter(is_bare);
    url.map(|url| url.as_str().trim_end_matches('/').to_owned())
        .ok_or("expected a URL with no user or query, such as https://bulldog.example.com")
}

/// Port 0 is any free port. The last server's is tried first, since its agents still call it.
pub fn listen(address: SocketAddr, last: Option<SocketAddr>) -> Result<(TcpListener, String)> {
    let last = last.filter(|_| address.port() == 0);
    let as_before = last.and_then(|last| bind(SocketAddr::new(address.ip(), last.port())).ok());
    let bound = as_before.map_or_else(|| bind(address), Ok);
    let failure = match &bound {
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            format!("cannot listen on {address}, since another program has that port")
        }
        _ => format!("cannot listen on {address}"),
    };
    bound.explain(failure, "choose another address with `--listen` or BULLDOG_LISTEN")
}

fn bind(address: SocketAddr) -> io::Result<(TcpListener, String)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    let url = url(socket.local_addr()?);
    Ok((socket.listen(BACKLOG)?, url))
}

/// "Every interface" is no address to call, so agents are given loopback.
fn url(address: SocketAddr) -> String {
    let ip = match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    format!("http://{}", SocketAddr::new(ip, address.port()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_url_is_a_bare_web_address() {
        assert_eq!(public("https://a.test/bulldog/").unwrap(), "https://a.test/bulldog");
        for bad in ["a.test:3100", "ftp://a.test", "https://me@a.test", "https://a.test?x"] {
            assert!(public(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn agents_get_an_address_that_can_be_called() {
        for (listening, want) in [
            ("0.0.0.0:3100", "http://127.0.0.1:3100"),
            ("[::]:3100", "http://[::1]:3100"),
            ("192.0.2.7:80", "http://192.0.2.7:80"),
        ] {
            assert_eq!(url(parse(listening).unwrap()), want);
        }
    }
}
