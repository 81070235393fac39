//! Bots that are programs: starting their processes, capturing their output, and stopping every
//! process that they started. A `stdio:` program runs under `backnine bot`, which connects for it.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, ensure};
use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// How often a caller that waits should check that a process still runs.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How much of a program's output is kept, from the end.
const KEPT_BYTES: usize = 16 << 10;
/// How long a program has to end by itself, once it is asked to.
pub(super) const GRACE: Duration = Duration::from_secs(2);
/// Leads the program's process group, and kills the group when its input closes. That happens
/// however this process ends, even by SIGKILL.
const WATCHDOG: &str = "trap '' TERM; read -r _; kill -s KILL 0";

/// A bot that is named `cmd:COMMAND` or `stdio:COMMAND`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program {
    pub command: String,
    /// It answers on its standard output, and does not connect by itself.
    pub stdio: bool,
}

impl Program {
    /// None if the bot's name is of neither kind.
    pub fn parse(name: &str) -> Option<Program> {
        let (kind, command) = name.split_once(':')?;
        let (stdio, command) = (kind.eq_ignore_ascii_case("stdio"), command.trim());
        if !stdio && !kind.eq_ignore_ascii_case("cmd") {
            return None;
        }
        // The quotes of cmd:"python bot.py" are still there if no shell has read it.
        let command = match shlex::split(command).as_deref() {
            Some([word]) if command.starts_with(['"', '\'']) && !Path::new(word).exists() => {
                word.clone()
            }
            _ => command.into(),
        };
        Some(Program { command, stdio })
    }

    /// Refuses an empty command.
    pub fn check(&self) -> anyhow::Result<()> {
        let kind = if self.stdio { "stdio" } else { "cmd" };
        ensure!(
            !self.command.is_empty(),
            "{kind}: needs a command, as in {kind}:\"python my_bot.py\""
        );
        Ok(())
    }

    /// A name that a server accepts: `my_bot`, for `python bots/my_bot.py --fast 2`.
    pub fn short_name(&self) -> String {
        let words = self.command.split_whitespace().filter(|word| !word.contains('='));
        let mut words = words.take_while(|word| !word.starts_with("--")).map(Path::new);
        let is_script = |word: &&Path| {
            word.extension()
                .is_some_and(|end| end.as_encoded_bytes().iter().any(u8::is_ascii_alphabetic))
        };
        let script = words.clone().find(is_script).or_else(|| words.next());
        let stem = script.and_then(|word| word.file_stem()?.to_str()).unwrap_or_default();
        let plain = stem.chars().filter(|&c| c.is_ascii_alphanumeric() || "-_".contains(c));
        Some(plain.take(40).collect::<String>())
            .filter(|name| !name.is_empty())
            .unwrap_or("cmd".into())
    }

    /// The process that connects to the server.
    fn connector(&self, output: OutputMode) -> io::Result<Command> {
        if self.stdio {
            let mut bridge = Command::new(std::env::current_exe()?);
            bridge.args(["bot", "--managed", &format!("stdio:{}", self.command)]);
            return Ok(bridge);
        }
        // An attached program replaces its shell, so that a signal reaches it.
        let replace =
            output == OutputMode::Attached && !self.command.contains([';', '&', '|', '(', '\n']);
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &format!("{}{}", if replace { "exec env " } else { "" }, self.command)]);
        Ok(shell)
    }
}

/// Starts a process group, whose id is that of the child. Dropping the child kills the group.
pub(super) fn start_group() -> io::Result<Child> {
    let mut leader = Command::new("/bin/sh");
    leader.args(["-c", WATCHDOG]).process_group(0).stdin(Stdio::piped());
    leader.stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

/// The one of these matches that a program's failure names last.
pub(crate) fn failed_match<'a>(
    failure: &str,
    ids: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    Some(ids.filter_map(|id| Some((failure.rfind(id)?, id))).max()?.1)
}

/// For [`BotProcess::failure`]: the bot never connected.
pub(super) fn never_connected(timeout: Duration) -> String {
    format!("did not connect in {timeout:?} (--connect-timeout allows longer)")
}

/// For [`BotProcess::failure`]: the bot ignored the name that it was given.
pub(super) fn misnamed(name: &str) -> String {
    format!("connected as {name:?}, and must take its name from BACKNINE_BOT_NAME")
}

/// The environment variables that tell a program where to connect, and as whom.
pub(super) struct BotEnvironment {
    pub server: String,
    pub key: String,
    pub name: String,
}

/// What becomes of a program's output. It never goes to stdout, which is for results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OutputMode {
    /// Its end is kept, to be shown if the program fails.
    Captured,
    /// It is passed on to stderr.
    Shown,
    /// The program has the terminal, so that a debugger can run in it.
    Attached,
}

/// A running program. Dropping it ends the program, and unless it is attached, all that it started.
pub(super) struct BotProcess {
    program: Program,
    child: Child,
    watchdog: Option<Child>,
    kept: Arc<Mutex<VecDeque<u8>>>,
    reader: Option<thread::JoinHandle<()>>,
}

impl BotProcess {
    pub fn start(
        program: &Program,
        environment: &BotEnvironment,
        output: OutputMode,
    ) -> anyhow::Result<BotProcess> {
        program.check()?;
        BotProcess::spawn(program, environment, output)
            .with_context(|| format!("cannot start `{}`", program.command))
    }

    fn spawn(
        program: &Program,
        environment: &BotEnvironment,
        output: OutputMode,
    ) -> io::Result<BotProcess> {
        let mut command = program.connector(output)?;
        command.env("BACKNINE_SERVER", &environment.server).env("BACKNINE_KEY", &environment.key);
        command.env("BACKNINE_BOT_NAME", &environment.name);
        let (mut watchdog, mut reader, kept) = (None, None, Arc::default());
        if output == OutputMode::Attached {
            // Only the foreground process group can read the terminal, so the program stays in ours.
            command.stdout(io::stderr());
        } else {
            let (leader, (pipe, writer)) = (start_group()?, io::pipe()?);
            command.process_group(leader.id() as i32).stdin(Stdio::null());
            command.stdout(writer.try_clone()?).stderr(writer);
            let kept = Arc::clone(&kept);
            reader = Some(thread::Builder::new().spawn(move || capture(pipe, output, &kept))?);
            watchdog = Some(leader);
        }
        Ok(BotProcess { program: program.clone(), child: command.spawn()?, watchdog, kept, reader })
    }

    /// Fails, with the end of the program's output, if it has ended.
    pub fn check_running(&mut self) -> anyhow::Result<()> {
        match self.child.try_wait()? {
            // The status is the bridge's, whose output says what the program did.
            Some(status) if self.program.stdio && status.code().is_some() => {
                Err(self.failure("failed"))
            }
            Some(status) => Err(self.failure(&describe_exit(status))),
            None => Ok(()),
        }
    }

    /// Ends the program, and says what it did and what it printed.
    pub fn failure(&mut self, did: &str) -> anyhow::Error {
        self.stop();
        // Something that left the process group may hold the pipe open for ever.
        wait_until(GRACE, || self.reader.as_ref().is_none_or(thread::JoinHandle::is_finished));
        let mut kept = self.kept.lock();
        let kept = String::from_utf8_lossy(kept.make_contiguous()).replace('\t', "    ");
        let lines: String = kept.trim_end().lines().map(|line| format!("\n  {line}")).collect();
        let heading = if lines.is_empty() { "" } else { ". Its last output:" };
        anyhow!("`{}` {did}{heading}{lines}", self.program.command)
    }

    fn stop(&mut self) {
        let running = matches!(self.child.try_wait(), Ok(None));
        // A signal fails only if nobody is left to get it.
        let _ = match &self.watchdog {
            Some(watchdog) => kill_process_group(Pid::from_child(watchdog), Signal::TERM),
            None if running => kill_process(Pid::from_child(&self.child), Signal::TERM),
            None => Ok(()),
        };
        // The shell may end before the program that it started has. The pipe closes after both.
        wait_until(GRACE, || {
            !matches!(self.child.try_wait(), Ok(None))
                && self.reader.as_ref().is_none_or(thread::JoinHandle::is_finished)
        });
        if let Some(mut watchdog) = self.watchdog.take() {
            let _ = kill_process_group(Pid::from_child(&watchdog), Signal::KILL);
            let _ = watchdog.wait();
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for BotProcess {
    fn drop(&mut self) {
        self.stop();
    }
}

pub(super) fn describe_exit(status: ExitStatus) -> String {
    match status.code() {
        Some(code) => format!("exited with code {code}"),
        None => format!("was killed ({status})"),
    }
}

fn wait_until(timeout: Duration, mut done: impl FnMut() -> bool) {
    let began = Instant::now();
    while !done() && began.elapsed() < timeout {
        thread::sleep(Duration::from_millis(5));
    }
}

fn capture(mut pipe: io::PipeReader, output: OutputMode, kept: &Mutex<VecDeque<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = pipe.read(&mut buffer) {
        if output == OutputMode::Shown {
            // A closed stderr must not block the program.
            let _ = io::stderr().write_all(&buffer[..length]);
        } else {
            let mut kept = kept.lock();
            kept.extend(&buffer[..length]);
            let excess = kept.len().saturating_sub(KEPT_BYTES);
            kept.drain(..excess);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Program;

    fn command_of(name: &str) -> Option<String> {
        Some(Program::parse(name)?.command)
    }

    #[test]
    fn a_program_is_named_after_its_script() {
        for command in
            ["python my_bot.py 2", "A=b.c python3.12 x/my_bot.py --in a.txt", "./my_bot 0.5"]
        {
            assert_eq!(Program { command: command.into(), stdio: false }.short_name(), "my_bot");
        }
    }

    #[test]
    fn a_command_reads_the_same_whether_or_not_a_shell_took_its_quotes() {
        for name in ["cmd:python a.py", "cmd:\"python a.py\"", "STDIO: 'python a.py' "] {
            assert_eq!(command_of(name).as_deref(), Some("python a.py"), "{name}");
        }
        assert_eq!(command_of("cmd:'my python' a.py").as_deref(), Some("'my python' a.py"));
        assert_eq!(command_of("greedy"), None);
        assert_eq!(command_of("cmdé"), None);
    }
}
