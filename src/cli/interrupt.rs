//! Ctrl-C, for commands that have something to print or to clean up first.

use std::io;

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// From now on SIGINT and SIGTERM cancel the token. A second one ends the process at once.
pub(super) fn watch() -> io::Result<CancellationToken> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let (mut interrupt, mut terminate) = {
        let _context = runtime.enter();
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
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
        next().await;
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
