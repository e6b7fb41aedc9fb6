//! A network between a node and its database, which can lose everything without a word.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

pub struct Relay {
    pub address: String,
    link: Arc<Link>,
}

#[derive(Default)]
struct Link {
    is_cut: AtomicBool,
    ends: Mutex<Vec<TcpStream>>,
}

impl Relay {
    pub fn to(target: &str) -> Self {
        let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), target.to_owned());
        let relay =
            Self { address: listener.local_addr().unwrap().to_string(), link: Arc::default() };
        let link = Arc::downgrade(&relay.link);
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let Some(link) = link.upgrade() else { return };
                let Ok(far) = TcpStream::connect(&target) else { continue };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    from.set_nodelay(true).unwrap();
                    link.ends.lock().unwrap().push(from.try_clone().unwrap());
                    let (link, from, to) = (link.clone(), from.try_clone(), to.try_clone());
                    thread::spawn(move || link.carry(from.unwrap(), to.unwrap()));
                }
            }
        });
        relay
    }

    pub fn cut(&self) {
        self.link.is_cut.store(true, Ordering::SeqCst);
    }

    /// Connections that have lost bytes are reset, as they would be in the end.
    pub fn mend(&self) {
        let mut ends = self.link.ends.lock().unwrap();
        ends.drain(..).for_each(|end| drop(end.shutdown(Shutdown::Both)));
        self.link.is_cut.store(false, Ordering::SeqCst);
    }
}

impl Link {
    fn carry(&self, mut from: TcpStream, mut to: TcpStream) {
        let (mut bytes, is_cut) = (vec![0; 1 << 16], || self.is_cut.load(Ordering::SeqCst));
        while let Ok(length @ 1..) = from.read(&mut bytes) {
            if !is_cut() && to.write_all(&bytes[..length]).is_err() {
                break;
            }
        }
        if !is_cut() {
            let _ = to.shutdown(Shutdown::Both);
        }
    }
}
