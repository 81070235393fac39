//! Running a future to its end, even if its caller hangs up.

use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};

use super::error::{Error, Result};

/// Runs work to its end, so that no caller can leave half a move. A panic fails only this call.
pub(super) fn uncancelled<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> impl Future<Output = Result<T>> + Send {
    let work = AssertUnwindSafe(work).catch_unwind();
    let mut unfinished = SpawnOnDrop(Some(Box::pin(work)));
    async move {
        let outcome = OptionFuture::from(unfinished.0.as_mut()).await;
        drop(unfinished.0.take());
        outcome.and_then(std::result::Result::ok).unwrap_or_else(|| Err(Error::panicked()))
    }
}

/// Work that gets a task of its own if it is dropped. Most never needs one.
struct SpawnOnDrop<T: Send + 'static>(Option<BoxFuture<'static, T>>);

impl<T: Send + 'static> Drop for SpawnOnDrop<T> {
    fn drop(&mut self) {
        if let Some(work) = self.0.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}
