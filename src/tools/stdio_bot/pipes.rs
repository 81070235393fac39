//! A `stdio:` program's process: a line goes in, and a line comes out.

use std::io::{self, Write};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use futures_util::StreamExt;
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};
use tokio_util::codec::{FramedRead, LinesCodec};

use crate::tools::bot_process::{GRACE, describe_exit, start_group};

/// The most bytes in an answer.
const MAX_LINE: usize = 64 << 10;
/// A program that has not given its first answer by now is reminded to flush.
const REMINDER_AFTER: Duration = Duration::from_secs(2);
const FLUSH: &str = "flush each line, as print(move, flush=True) does in Python";

/// Every error is what the program did, as a phrase to follow its name.
pub(super) struct PipedProcess {
    child: Child,
    input: Option<ChildStdin>,
    output: FramedRead<ChildStdout, LinesCodec>,
    has_answered: bool,
    _group: Option<std::process::Child>,
}

impl PipedProcess {
    /// In a process group of its own, the program is spared a Ctrl-C that is meant for this one.
    pub fn start(command: &str, own_group: bool) -> io::Result<PipedProcess> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let group = own_group.then(start_group).transpose()?;
        if let Some(leader) = &group {
            shell.process_group(leader.id() as i32);
        }
        let mut child = shell.spawn()?;
        let output = child.stdout.take().expect("it is piped");
        let output = FramedRead::new(output, LinesCodec::new_with_max_length(MAX_LINE));
        Ok(PipedProcess {
            input: child.stdin.take(),
            child,
            output,
            has_answered: false,
            _group: group,
        })
    }

    /// Waits for the program to do something that it should not, while no decision is open.
    pub async fn misbehaves(&mut self) -> anyhow::Error {
        match self.read().await {
            Ok(line) => anyhow!(
                "printed {} when no decision was open; print all but moves to stderr",
                quoted(&line)
            ),
            Err(error) => error,
        }
    }

    /// Only the first answer has a time limit here, which tells a program that cannot answer from
    /// one that is slow. The server's clock deals with the rest.
    pub async fn ask(&mut self, line: &str, first_limit: Duration) -> Result<String> {
        if std::mem::replace(&mut self.has_answered, true) {
            return self.exchange(line).await;
        }
        let too_late = async {
            sleep(REMINDER_AFTER.min(first_limit)).await;
            let _ = writeln!(io::stderr(), "note: no answer yet; a program must {FLUSH}");
            sleep(first_limit.saturating_sub(REMINDER_AFTER)).await;
        };
        tokio::select! {
            answer = self.exchange(line) => return answer,
            () = too_late => {}
        }
        // A program that is waiting for more input now ends, which empties its buffer.
        self.input = None;
        match timeout(GRACE, self.read()).await {
            Ok(Ok(_)) => bail!("answered only when its input was closed; it must {FLUSH}"),
            _ => bail!("gave no first answer in {first_limit:.0?}"),
        }
    }

    async fn exchange(&mut self, line: &str) -> Result<String> {
        if let Some(input) = &mut self.input {
            // If it has closed its input, reading tells more.
            let _ = input.write_all(line.as_bytes()).await;
        }
        self.read().await
    }

    /// The next line that is not blank. It is safe to cancel.
    async fn read(&mut self) -> Result<String> {
        while let Some(line) = self.output.next().await {
            let line = line.with_context(|| {
                format!("printed something that is not a line of UTF-8 within {MAX_LINE} bytes")
            })?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty() {
                return Ok(line.into());
            }
        }
        match timeout(GRACE, self.child.wait()).await {
            Ok(status) => bail!("{}", describe_exit(status?)),
            Err(_) => bail!("closed its output"),
        }
    }
}

/// The start of a line, for a message.
pub(super) fn quoted(line: &str) -> String {
    let start = &line[..line.floor_char_boundary(120)];
    format!("{start:?}{}", if start.len() < line.len() { "…" } else { "" })
}
