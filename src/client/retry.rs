//! Retries, by the rules in `docs/protocol.md`.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tokio::time::Instant;
use tonic::{Code, Status};

use super::CallError;
use crate::proto::ErrorReason;

/// Jitter stretches each delay by up to its own length, so they run from 25–50 ms to 1–2 s.
const BACKOFF: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(25))
    .with_max_delay(Duration::from_secs(1))
    .with_jitter()
    .without_max_times();

/// The backoff starts over after an attempt that lasted longer than this.
const LONG_ATTEMPT: Duration = Duration::from_secs(2);

/// How a client waits for a server that is down or busy.
#[derive(Clone, Copy)]
pub(crate) struct RetryPolicy {
    /// The time from a call's first failure until the client gives up.
    pub timeout: Duration,
    /// Called with the timeout, once for each call that finds the server gone.
    pub on_outage: fn(Duration),
}

impl RetryPolicy {
    /// Repeats an attempt until it succeeds, fails for good, or runs out of time.
    pub(super) async fn run<T>(
        &self,
        mut attempt: impl AsyncFnMut() -> Result<T, Status>,
    ) -> Result<T, CallError> {
        let (mut first_failure, mut delays) = (None, BACKOFF.build());
        loop {
            let began = Instant::now();
            let error = match attempt().await.map_err(CallError::from) {
                Err(error) if error.is_transient() => error,
                outcome => return outcome,
            };
            if first_failure.is_none() && error.reason != Some(ErrorReason::RateLimited) {
                (self.on_outage)(self.timeout);
            }
            if first_failure.get_or_insert_with(Instant::now).elapsed() >= self.timeout {
                return Err(self.timed_out(error));
            }
            if began.elapsed() > LONG_ATTEMPT {
                delays = BACKOFF.build();
            }
            tokio::time::sleep(delays.next().expect("the backoff has no end")).await;
        }
    }

    fn timed_out(&self, last: CallError) -> CallError {
        let timeout = humantime::format_duration(self.timeout);
        let reason = last.reason.filter(|&reason| reason == ErrorReason::RateLimited);
        CallError {
            code: Code::Unavailable,
            reason: reason.or(Some(ErrorReason::Unavailable)),
            message: format!("no answer from the server for {timeout}: {last}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status(code: Code, reason: Option<&'static str>) -> Status {
        let mut status = Status::new(code, "the server's words");
        if let Some(reason) = reason {
            status.metadata_mut().insert("backnine-reason", reason.parse().unwrap());
        }
        status
    }

    fn policy(timeout: Duration) -> RetryPolicy {
        RetryPolicy { timeout, on_outage: |_| {} }
    }

    #[tokio::test]
    async fn only_outages_and_rate_limits_are_retried() {
        let cases = [
            (Code::Unavailable, None, true),
            (Code::Unavailable, Some("A_NEWER_REASON"), true),
            (Code::ResourceExhausted, Some("RATE_LIMITED"), true),
            (Code::Unknown, None, true),
            (Code::Internal, None, true),
            (Code::Cancelled, None, true),
            (Code::Internal, Some("INTERNAL"), false),
            (Code::Internal, Some("A_NEWER_REASON"), false),
            (Code::ResourceExhausted, Some("LIMIT_REACHED"), false),
            (Code::DeadlineExceeded, None, false),
        ];
        for (code, reason, retried) in cases {
            let mut failure = Some(status(code, reason));
            let attempt = async || failure.take().map_or(Ok(()), Err);
            let outcome = policy(Duration::MAX).run(attempt).await.map_err(|error| error.message);
            let expected = if retried { Ok(()) } else { Err("the server's words".into()) };
            assert_eq!(outcome, expected, "{code:?} {reason:?}");
        }
    }

    #[tokio::test]
    async fn a_call_that_times_out_says_whether_it_was_rate_limited() {
        for (code, word, reason) in [
            (Code::ResourceExhausted, Some("RATE_LIMITED"), ErrorReason::RateLimited),
            (Code::Unknown, None, ErrorReason::Unavailable),
        ] {
            let attempt = async || Err::<(), _>(status(code, word));
            let error = policy(Duration::ZERO).run(attempt).await.unwrap_err();
            assert_eq!(error.reason, Some(reason));
        }
    }
}
