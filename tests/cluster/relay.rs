//! A network between a server and its database that fails when told to.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread::spawn;

#[derive(Default)]
pub struct Relay {
    /// Cuts the server off at its next `COMMIT`, which is kept back.
    pub cut: AtomicBool,
    /// Passes nothing back on a connection that has said `LISTEN`.
    pub deaf: AtomicBool,
    /// Passes nothing to the database, and keeps every connection open.
    pub silent: AtomicBool,
    /// How many notices that has lost.
    pub lost: AtomicUsize,
    kept: Mutex<Option<(TcpStream, Vec<u8>)>>,
}

fn holds(bytes: &[u8], word: &[u8]) -> bool {
    bytes.windows(word.len()).any(|window| window == word)
}

fn each_chunk(mut from: &TcpStream, mut go_on: impl FnMut(&[u8]) -> bool) {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer)
        && go_on(&buffer[..length])
    {}
}

impl Relay {
    /// Gives the URL by which the database is reached through it. It has threads of its own, since
    /// a test blocks while a server starts.
    pub fn to(url: &str) -> (Arc<Relay>, String) {
        let address = crate::database::address(url).to_owned();
        let (relay, listener) =
            (Arc::<Relay>::default(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (url, shared) =
            (url.replace(&address, &listener.local_addr().unwrap().to_string()), relay.clone());
        spawn(move || {
            for server in listener.incoming().flatten() {
                let (relay, database) = (shared.clone(), TcpStream::connect(&address).unwrap());
                spawn(move || relay.join(&server, &database));
            }
        });
        // The relay reads what passes.
        (relay, url + "?sslmode=disable")
    }

    fn join(&self, mut server: &TcpStream, mut database: &TcpStream) {
        let _ = (server.set_nodelay(true), database.set_nodelay(true));
        let (listens, mut cut) = (&AtomicBool::new(false), false);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                each_chunk(database, |bytes| {
                    if listens.load(SeqCst) && self.deaf.load(SeqCst) {
                        self.lost.fetch_add(usize::from(holds(bytes, b"backnine")), SeqCst);
                        return true;
                    }
                    server.write_all(bytes).is_ok()
                });
                let _ = server.shutdown(Shutdown::Both);
            });
            each_chunk(server, |bytes| {
                listens.fetch_or(holds(bytes, b"LISTEN backnine"), SeqCst);
                cut = holds(bytes, b"COMMIT\0") && self.cut.swap(false, SeqCst);
                if cut {
                    *self.kept.lock().unwrap() =
                        Some((database.try_clone().unwrap(), bytes.into()));
                }
                !cut && (self.silent.load(SeqCst) || database.write_all(bytes).is_ok())
            });
            let _ = if cut { server } else { database }.shutdown(Shutdown::Both);
        });
    }

    /// Delivers the `COMMIT` that was kept back, or loses it; then hangs up on the database.
    pub fn settle(&self, deliver: bool) {
        let (mut database, commit) = self.kept.lock().unwrap().take().expect("nothing was cut");
        if deliver {
            database.write_all(&commit).unwrap();
        }
        database.shutdown(Shutdown::Write).unwrap();
    }
}
