//! Write coalescing: a connection's answers share few writes. A write to a socket costs as much as several
//! moves, and one commit has answers for many calls and watchers.

use std::io;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// Runs a connection behind the tasks that are ready when it wakes. Tokio would run it straight
/// after the first of them that gave it anything to send.
pub(super) async fn after_ready_tasks<T>(connection: impl Future<Output = T>) -> T {
    let (mut connection, mut has_waited) = (pin!(connection), false);
    std::future::poll_fn(|context| {
        has_waited = !has_waited;
        if has_waited {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        connection.as_mut().poll(context)
    })
    .await
}

/// A socket that hides its vectored writes. With them, `h2` makes a write of every frame of 256
/// bytes; without, it copies frames of up to 1,024 into one buffer, and most decisions are those.
///
/// It also yields after each large read, so that one connection's burst of requests is taken in
/// turn with other connections' requests.
pub(super) struct Unvectored<S> {
    socket: S,
    must_yield: bool,
}

/// About fifty requests.
const LARGE_READ: usize = 8 << 10;

impl<S> Unvectored<S> {
    pub fn new(socket: S) -> Unvectored<S> {
        Unvectored { socket, must_yield: false }
    }
}

impl<S: AsyncRead + Unpin> AsyncRead for Unvectored<S> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if std::mem::take(&mut self.must_yield) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.socket).poll_read(context, buffer);
        self.must_yield = buffer.filled().len() - before >= LARGE_READ;
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Unvectored<S> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
