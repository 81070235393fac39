//! Starts, kills and restarts the `backnine` binary.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;
use tonic::transport::{Channel, Endpoint};

pub struct Server {
    pub address: String,
    pub store: String,
    pub channel: Channel,
    pub folder: TempDir,
    flags: Vec<String>,
    pub process: Child,
}

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_backnine"));
    command.args(args);
    command
}

pub fn backnine(args: &[&str]) -> Output {
    command(args).output().unwrap()
}

/// What a server says of a store that it will not serve.
pub fn refusal_to_serve(store: &str) -> String {
    let output = backnine(&["serve", "--listen", "127.0.0.1:0", "--store", store]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &[][..]));
    String::from_utf8(output.stderr).unwrap()
}

/// A random id, for a request or a made-up key.
pub fn fresh_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

/// Polls until there is a value. The bound is only there so that a fault cannot hang the suite.
pub async fn eventually<T>(what: &str, mut poll: impl AsyncFnMut() -> Option<T>) -> T {
    for _ in 0..1200 {
        if let Some(value) = poll().await {
            return value;
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    panic!("a minute passed without {what}");
}

pub async fn new_database(url: &str) -> String {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    let name = format!("test_{}", fresh_id());
    client.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

impl Server {
    pub async fn start() -> Server {
        Server::with(&[]).await
    }

    /// A flag such as `OTEL_NAME=VALUE` sets a variable.
    pub async fn with(flags: &[&str]) -> Server {
        match std::env::var("BACKNINE_TEST_POSTGRES") {
            Ok(url) => Server::on(Some(new_database(&url).await), flags),
            Err(_) => Server::on(None, flags),
        }
    }

    /// With no store named, on an SQLite file of its own.
    pub fn on(store: Option<String>, flags: &[&str]) -> Server {
        let folder = tempfile::tempdir().unwrap();
        let store = store.unwrap_or_else(|| folder.path().join("test.db").display().to_string());
        let flags: Vec<String> = flags.iter().map(|&flag| flag.into()).collect();
        let (process, address, channel) = spawn(&[], &store, &flags, &folder);
        Server { address, store, channel, folder, flags, process }
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    /// `kill -9`, and a new process on the same store. It has a new port, since another test may
    /// have taken the old one.
    pub fn restart(&mut self) {
        self.restart_under(&[]);
    }

    /// The same, through a command that ends by executing the server.
    pub fn restart_under(&mut self, wrapper: &[&str]) {
        self.kill();
        (self.process, self.address, self.channel) =
            spawn(wrapper, &self.store, &self.flags, &self.folder);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Sends SIGTERM, and says whether the server then stopped cleanly.
    pub async fn terminate(&mut self) -> bool {
        self.signal(Signal::TERM);
        eventually("the server stopping", async || self.process.try_wait().unwrap()).await.success()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn logs(&self) -> String {
        std::fs::read_to_string(self.path("stderr")).unwrap()
    }

    /// Makes an API key. From then on the server asks for one.
    pub async fn new_key(&self, name: &str) -> String {
        let made = backnine(&["keys", "create", name, "--store", &self.store]);
        assert!(made.status.success(), "{made:?}");
        eventually("keys being asked for", async || (self.get("/metrics").0 == 401).then_some(()))
            .await;
        String::from_utf8(made.stdout).unwrap().trim().into()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        self.http(&format!("GET {path}"), &["Host: localhost"], b"")
    }

    /// One HTTP/1.1 exchange: the status, and the whole response as text.
    pub fn http(&self, request: &str, headers: &[&str], body: &[u8]) -> (u16, String) {
        let mut socket = std::net::TcpStream::connect(&self.address).unwrap();
        let (headers, length) = (headers.join("\r\n"), body.len());
        let head = format!(
            "{request} HTTP/1.1\r\n{headers}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
        );
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let mut response = Vec::new();
        socket.read_to_end(&mut response).unwrap();
        let response = String::from_utf8_lossy(&response).into_owned();
        (response[9..12].parse().unwrap(), response)
    }

    /// Waits for `/healthz` to give this status.
    pub async fn health_turns(&self, status: u16) {
        eventually("health turning", async || (self.get("/healthz").0 == status).then_some(()))
            .await;
    }

    pub fn metric(&self, name: &str) -> f64 {
        let (_, text) = self.get("/metrics");
        let value = text.lines().find_map(|line| line.strip_prefix(&format!("backnine_{name} ")));
        value.unwrap_or_else(|| panic!("no metric {name} in {text}")).parse().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.logs());
        }
    }
}

fn spawn(
    wrapper: &[&str],
    store: &str,
    flags: &[String],
    folder: &TempDir,
) -> (Child, String, Channel) {
    let log = folder.path().join("stderr");
    let words = [wrapper, &[env!("CARGO_BIN_EXE_backnine"), "serve", "--store", store]].concat();
    let mut serve = Command::new(words[0]);
    serve.args(&words[1..]);
    serve.env("BACKNINE_LISTEN", "127.0.0.1:0").stdout(Stdio::piped());
    for flag in flags {
        match flag.split_once('=').filter(|(name, _)| name.starts_with("OTEL_")) {
            Some((name, value)) => serve.env(name, value),
            None => serve.arg(flag),
        };
    }
    let mut process = serve
        .stderr(File::options().create(true).append(true).open(&log).unwrap())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let port =
        line.trim().strip_prefix("listening on http").and_then(|rest| rest.rsplit(':').next());
    let address = format!(
        "127.0.0.1:{}",
        port.unwrap_or_else(|| panic!("{}", std::fs::read_to_string(log).unwrap()))
    );
    let channel = Endpoint::from_shared(format!("http://{address}")).unwrap().connect_lazy();
    (process, address, channel)
}
