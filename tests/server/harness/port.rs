//! A loopback port that is kept for one program, through its restarts.

use tokio::net::TcpSocket;

/// Bound but not listening. A server can share the port, and the kernel gives it to nobody else.
pub struct Port(TcpSocket);

impl Port {
    pub fn reserve() -> Self {
        let socket = TcpSocket::new_v4().unwrap();
        socket.set_reuseaddr(true).unwrap();
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        Self(socket)
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    pub fn address(&self) -> String {
        self.0.local_addr().unwrap().to_string()
    }
}
