//! Accepts connections and serves HTTP on each, so that a client that stalls costs only a socket,
//! and that not for long.

mod bulk;
mod turns;

use std::{pin::pin, sync::Arc, time::Duration};

use axum::body::{Body, HttpBody};
use axum::http::{Request, StatusCode};
use axum::{Router, response::IntoResponse, serve::Listener};
use hyper::service::{Service, service_fn};
use hyper::{body::Incoming, server::conn::http1};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tower_http::timeout::TimeoutBody;

use self::{bulk::Bulk, turns::Turns};

/// How long a client may take over a request's head, or leave its connection idle, its body
/// unfinished or its reply unread. Proxies and pools drop an idle connection sooner, and so never
/// send on one that is being closed.
const PATIENCE: Duration = Duration::from_secs(120);
/// The most bytes in a request's first line and headers.
const HEAD_MAX: usize = 64 << 10;
/// How long requests in flight may take once the server is told to stop.
const FAREWELL: Duration = Duration::from_secs(2);

pub async fn answer_until(stop: impl Future<Output = ()>, listener: TcpListener, router: Router) {
    let (close, closing) = watch::channel(());
    tokio::spawn(accept(listener, router, PATIENCE, closing));
    stop.await;
    close.send_replace(());
    if tokio::time::timeout(FAREWELL, close.closed()).await.is_err() {
        tracing::info!("some connections are still open, and are cut");
    }
}

/// It and each connection hold `closing` for as long as they live.
async fn accept(
    mut listener: TcpListener,
    router: Router,
    patience: Duration,
    mut closing: watch::Receiver<()>,
) {
    // `with_state` builds the routes now, which each request would otherwise do.
    let router = TowerToHyperService::new(router.with_state::<()>(()));
    let shared = Arc::new((router, Turns::default()));
    let service = service_fn(move |request: Request<Incoming>| {
        let (shared, (head, body)) = (Arc::clone(&shared), request.into_parts());
        async move {
            let (router, turns) = &*shared;
            let turn = turns.take(&head).await;
            let bulk = Bulk::default();
            let reply = router.call(Request::from_parts(head, watched(body, &bulk, patience)));
            let reply = bulk.answer(reply);
            let Some(turn) = turn else { return reply.await };
            // The store goes on with the work if the agent hangs up, so the turn must last as well.
            let task = tokio::spawn(async move { (reply.await, turn).0 });
            task.await.unwrap_or_else(|_| Ok(StatusCode::INTERNAL_SERVER_ERROR.into_response()))
        }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(patience).max_header_size(HEAD_MAX);
    loop {
        let (socket, _) = tokio::select! {
            // Unlike tokio's own, it waits out a lack of file descriptors.
            accepted = Listener::accept(&mut listener) => accepted,
            _ = closing.changed() => return,
        };
        tune(&socket, patience);
        let connection = http.serve_connection(TokioIo::new(socket), service.clone());
        let mut closing = closing.clone();
        tokio::spawn(async move {
            let mut connection = pin!(connection.with_upgrades());
            tokio::select! {
                biased;
                _ = &mut connection => return,
                _ = closing.changed() => connection.as_mut().graceful_shutdown(),
            }
            drop(connection.await);
        });
    }
}

fn watched(body: Incoming, bulk: &Bulk, patience: Duration) -> Body {
    if body.is_end_stream() {
        Body::empty()
    } else {
        Body::new(TimeoutBody::new(patience, bulk.weigh(body)))
    }
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn tune(socket: &TcpStream, patience: Duration) {
    // A reply or an event is small, and must not wait for the next one.
    drop(socket.set_nodelay(true));
    #[cfg(target_os = "linux")]
    drop(socket2::SockRef::from(socket).set_tcp_user_timeout(Some(patience)));
}

#[cfg(test)]
mod tests {
    use axum::routing::{get, post};
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::sync::mpsc;

    use super::*;

    /// A server with little patience, which lives as long as this does.
    struct Hasty {
        address: std::net::SocketAddr,
        close: watch::Sender<()>,
    }

    impl Hasty {
        async fn serving(router: Router) -> Self {
            Self::waiting(Duration::from_millis(200), router).await
        }

        async fn waiting(patience: Duration, router: Router) -> Self {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let (address, (close, closing)) = (listener.local_addr().unwrap(), watch::channel(()));
            tokio::spawn(accept(listener, router, patience, closing));
            Self { address, close }
        }

        /// The request is waiting before the server, which is on this thread, can start its clock.
        fn send(&self, request: &str) -> TcpStream {
            let mut client = std::net::TcpStream::connect(self.address).unwrap();
            std::io::Write::write_all(&mut client, request.as_bytes()).unwrap();
            client.set_nonblocking(true).unwrap();
            TcpStream::from_std(client).unwrap()
        }
    }

    async fn until_closed(mut client: TcpStream) -> String {
        let mut reply = String::new();
        client.read_to_string(&mut reply).await.unwrap();
        reply
    }

    #[tokio::test]
    async fn an_agent_that_hangs_up_keeps_its_turn_until_the_work_is_done() {
        let ((finish, asked), (tell, mut told)) = (watch::channel(()), mpsc::unbounded_channel());
        let work = async move || {
            let (mut asked, tell) = (asked.clone(), DropNote(tell.clone(), "dropped"));
            tell.0.send("begun").unwrap();
            asked.changed().await.unwrap();
            tell.0.send("done").unwrap();
        };
        let server = Hasty::serving(Router::new().route("/", get(work))).await;
        let mut client = server.send("GET / HTTP/1.1\r\nAuthorization: Bearer bdr_madeup\r\n\r\n");
        assert_eq!(told.recv().await, Some("begun"));

        client.shutdown().await.unwrap();
        until_closed(client).await;
        finish.send_replace(());

        assert_eq!(told.recv().await, Some("done"));
    }

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn others_are_served_during_the_work_on_a_large_body() {
        let ((tell, mut told), (release, released)) =
            (mpsc::unbounded_channel(), std::sync::mpsc::channel());
        let released = Arc::new(std::sync::Mutex::new(released));
        let busy = async move |_: String| {
            tell.send(()).unwrap();
            format!("{:?}", released.lock().unwrap().recv_timeout(PATIENCE / 2))
        };
        let router =
            Router::new().route("/", post(busy).get(async move || release.send(()).unwrap()));
        let server = Hasty::waiting(PATIENCE, router).await;

        let body = "x".repeat(65_536);
        for rest in [
            format!("Content-Length: 65536\r\n\r\n{body}"),
            format!("Transfer-Encoding: chunked\r\n\r\n10000\r\n{body}\r\n0\r\n\r\n"),
        ] {
            let large = server.send(&format!("POST / HTTP/1.1\r\nConnection: close\r\n{rest}"));
            told.recv().await;
            let _other = server.send("GET / HTTP/1.1\r\n\r\n");
            assert!(until_closed(large).await.ends_with("Ok(())"));
        }
    }

    /// On this runtime, asking for a thread would panic and leave the client with no reply.
    #[tokio::test]
    async fn a_body_that_is_small_or_still_arriving_gets_no_thread() {
        let server = Hasty::serving(Router::new().route("/", post(async |_: String| ()))).await;
        for (rest, want) in [
            ("Transfer-Encoding: chunked\r\n\r\n1\r\nx\r\n0\r\n\r\n".to_owned(), "200 OK"),
            (format!("Content-Length: 65537\r\n\r\n{}", "x".repeat(65_536)), "400 Bad Request"),
        ] {
            let reply = until_closed(server.send(&format!("POST / HTTP/1.1\r\n{rest}"))).await;
            assert!(reply.starts_with(&format!("HTTP/1.1 {want}")), "{reply}");
        }
    }

    /// Sends its word when it is dropped.
    struct DropNote(mpsc::UnboundedSender<&'static str>, &'static str);

    impl Drop for DropNote {
        fn drop(&mut self) {
            self.0.send(self.1).ok();
        }
    }

    #[tokio::test]
    async fn a_client_that_stalls_is_dropped_and_one_that_waits_for_its_answer_is_not() {
        let (answer, asked) = watch::channel(());
        let slow = async move || asked.clone().changed().await.map(|()| "at last").unwrap();
        let router = Router::new().route("/", post(async |body: String| body));
        let server = Hasty::serving(router.route("/slow", get(slow))).await;
        let waiting = server.send("GET /slow HTTP/1.1\r\n\r\n");

        let stalled = [
            ("", ""),
            ("POST / HTTP/1.1\r\nContent-", ""),
            ("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nha", "HTTP/1.1 400 Bad Request"),
            ("POST / HTTP/1.1\r\nContent-Length: 4\r\n\r\nidle", "HTTP/1.1 200 OK"),
        ];
        for (client, want) in stalled.map(|(request, want)| (server.send(request), want)) {
            assert_eq!(until_closed(client).await.lines().next().unwrap_or(""), want);
        }

        // Nor does the order to stop cut it off.
        server.close.send_replace(());
        answer.send_replace(());
        assert!(until_closed(waiting).await.ends_with("at last"));
        server.close.closed().await;
    }

    #[cfg(target_os = "linux")]
    #[tokio::test]
    async fn a_reply_that_is_never_read_is_given_up() {
        /// More than the sockets' buffers hold.
        struct Reply {
            bytes: Vec<u8>,
            _dropped: mpsc::Sender<()>,
        }
        impl AsRef<[u8]> for Reply {
            fn as_ref(&self) -> &[u8] {
                &self.bytes
            }
        }

        let (keep, mut dropped) = mpsc::channel(1);
        let reply = Reply { bytes: vec![0; 64 << 20], _dropped: keep };
        let reply = std::sync::Arc::new(std::sync::Mutex::new(Some(reply)));
        let once =
            async move || axum::body::Bytes::from_owner(reply.lock().unwrap().take().unwrap());
        let server = Hasty::serving(Router::new().route("/", get(once))).await;
        let mut client = server.send("GET / HTTP/1.1\r\n\r\n");

        assert_eq!(dropped.recv().await, None);
        assert!(client.write_all(b"GET").await.and(client.read_to_end(&mut vec![]).await).is_err());
    }

    #[test]
    fn the_manual_states_the_patience() {
        let page = include_str!("../../../docs/limits.md");
        for what in ["an idle connection", "A pause in sending a body", "A reply left unread"] {
            assert!(page.contains(&format!("{what} | {} minutes |", PATIENCE.as_secs() / 60)));
        }
    }
}
