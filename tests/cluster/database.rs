//! The PostgreSQL that `.ci/postgres` starts.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::rig::{Server, new_database};

pub fn given(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set; run .ci/postgres cargo test --test cluster"))
}

/// The URL of a new, empty database.
pub async fn fresh() -> String {
    new_database(&given("BACKNINE_TEST_POSTGRES")).await
}

/// A URL's `host:port`.
pub fn address(url: &str) -> &str {
    url.split(['@', '/']).nth_back(1).unwrap()
}

pub fn node(url: &str) -> Server {
    Server::on(Some(url.into()), &[])
}

pub async fn nodes<const N: usize>() -> [Server; N] {
    let url = fresh().await;
    [(); N].map(|()| node(&url))
}

/// Runs statements, and gives their session.
pub async fn sql(url: &str, statements: &str) -> tokio_postgres::Client {
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    client.batch_execute(statements).await.unwrap();
    client
}

/// A PostgreSQL server for one test alone, which may stop it.
pub struct Private {
    pub url: String,
    ctl: String,
    script: Child,
}

impl Private {
    /// A new server, or a standby of another.
    pub fn start(primary: Option<&Private>) -> Private {
        let until_eof = "printenv BACKNINE_TEST_POSTGRES BACKNINE_TEST_POSTGRES_CTL && cat";
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/postgres"))
            .args(primary.iter().flat_map(|primary| ["--standby-of", &primary.url]))
            .args(["sh", "-c", until_eof])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(script.stdout.as_mut().unwrap()).lines();
        let [url, ctl] = [(); 2].map(|()| lines.next().expect("PostgreSQL did not start").unwrap());
        Private { url, ctl, script }
    }

    /// A file in the server's folder: `data/pg_hba.conf`, `root.pem`, `localhost.key`.
    pub fn path(&self, name: &str) -> PathBuf {
        Path::new(&self.ctl).with_file_name(name)
    }

    pub fn pg_ctl(&self, args: &[&str]) {
        assert!(Command::new(&self.ctl).args(args).status().unwrap().success());
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.script.wait().unwrap();
    }
}
