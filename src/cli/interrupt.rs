//! Ctrl-C, for commands that have something to print or to clean up first.

use std::io;
use std::process::Command;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// From now on SIGINT, SIGTERM and SIGHUP cancel the token. A second SIGINT or SIGTERM ends the
/// process at once.
pub(super) fn watch() -> io::Result<CancellationToken> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate, mut hangup) = {
        let _context = runtime.enter();
        let hangup = (!ignores_hangup()).then(|| signal(SignalKind::hangup())).transpose()?;
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, hangup)
    };
    let token = CancellationToken::new();
    let cancels = token.clone();
    let watch = async move {
        let mut next = async || {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        };
        tokio::select! {
            () = next() => {}
            Some(()) = async { hangup.as_mut()?.recv().await } => {}
        }
        cancels.cancel();
        // `timeout` signals its command and then its whole group, which is one request, not two.
        let first = std::time::Instant::now();
        while first.elapsed().as_millis() < 250 {
            next().await;
        }
        std::process::exit(130);
    };
    std::thread::Builder::new().name("interrupt".into()).spawn(move || runtime.block_on(watch))?;
    Ok(token)
}

/// Whether this process runs under `nohup`, which a handler would undo. A child inherits an ignored
/// signal, so one that survives its own SIGHUP tells, with no unsafe code.
fn ignores_hangup() -> bool {
    Command::new("/bin/sh").args(["-c", "kill -s HUP $$"]).status().is_ok_and(|it| it.success())
}
