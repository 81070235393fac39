//! Runs the `backnine` binary from the project's root, and keeps what it printed.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_backnine"));
    command.args(args).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn backnine(args: &[&str]) -> Run {
    backnine_with_input(args, b"")
}

pub fn backnine_with_input(args: &[&str], input: &[u8]) -> Run {
    let mut child = command(args).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The command may stop reading at a bad line, which is no fault of the test's.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    Run {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// As if it were piped to a `head` that has already gone.
pub fn backnine_unread(args: &[&str]) -> Run {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command(args).stdout(writer).output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    Run { code: output.status.code(), stdout: String::new(), stderr }
}

/// A command that listens on a port. Dropping it kills the command.
pub struct Listening {
    pub url: String,
    child: Child,
}

impl Listening {
    /// A server with no store on disk, and these further arguments.
    pub fn serve(args: &[&str]) -> Listening {
        let args = [&["serve", "--listen=127.0.0.1:0", "--store=memory"], args].concat();
        let mut child = command(&args).stderr(Stdio::null()).spawn().unwrap();
        Listening { url: announced_url(child.stdout.as_mut().unwrap()), child }
    }

    /// A `check-bot` that waits for a bot to connect.
    pub fn check_bot(args: &[&str]) -> Listening {
        let args = [&["check-bot", "--listen=127.0.0.1:0"], args].concat();
        let mut child = command(&args).spawn().unwrap();
        Listening { url: announced_url(child.stderr.as_mut().unwrap()), child }
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// The last word of a command's first line.
pub fn announced_url(output: impl Read) -> String {
    let mut line = String::new();
    BufReader::new(output).read_line(&mut line).unwrap();
    line.split_whitespace().last().unwrap().into()
}

impl Run {
    /// The output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Checks the exit code, and that the error says this.
    #[track_caller]
    pub fn fails(&self, code: i32, words: &str) {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(self.stderr.contains(words), "expected {words:?} in: {}", self.stderr);
    }
}
