//! The poolers and proxies that `.ci/tools` installs, each run on loopback for one test.

use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::rig::eventually;

/// A free port below those that the system hands out, so that no client takes it meanwhile.
pub fn free_port() -> u16 {
    let ports = std::iter::repeat_with(|| rand::random_range(10_000..20_000));
    ports.take(100).find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

pub struct Program {
    process: Child,
    folder: TempDir,
}

impl Program {
    /// Runs a command line in a folder that has the file `config`, and waits for it to listen.
    pub async fn start(command_line: &str, config: &str, port: u16) -> Program {
        let folder = tempfile::tempdir().unwrap();
        // Started by root, these programs become another user.
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
        fs::write(folder.path().join("config"), config).unwrap();
        let process = Command::new("sh")
            .args(["-c", &format!("PATH=$PATH:/usr/sbin; exec {command_line}")])
            .current_dir(&folder)
            .stderr(File::create(folder.path().join("log")).unwrap())
            .spawn();
        let mut program = Program { process: process.unwrap(), folder };
        eventually(command_line, async || {
            assert_eq!(program.process.try_wait().unwrap(), None, "run .ci/tools to install it");
            TcpStream::connect(("127.0.0.1", port)).ok()
        })
        .await;
        program
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        if self.process.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
            self.process.wait().unwrap();
        }
        if std::thread::panicking() {
            eprintln!("{}", fs::read_to_string(self.folder.path().join("log")).unwrap());
        }
    }
}
