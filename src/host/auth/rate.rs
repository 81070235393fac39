//! The limit on each caller's requests a second, by GCRA.

use std::net::IpAddr;
use std::num::NonZero;
use std::time::Duration;

use governor::{DefaultKeyedRateLimiter, Quota};

use crate::host::error::{Error, Result};
use crate::proto::ErrorReason;
use crate::scheduler::{Account, CallerId, Tenant};

/// A caller may send this many seconds' worth of requests at once.
const BURST_SECONDS: NonZero<u32> = NonZero::new(2).unwrap();

pub(super) struct RateLimit {
    rate: NonZero<u32>,
    /// By account, and by the address of a caller that does not hold its key.
    limiter: DefaultKeyedRateLimiter<(Account, Option<IpAddr>)>,
}

impl RateLimit {
    pub fn new(rate: NonZero<u32>) -> RateLimit {
        let period = (Duration::from_secs(1) / rate.get()).max(Duration::from_nanos(1));
        let burst = rate.saturating_mul(BURST_SECONDS).saturating_add(1);
        let quota = Quota::with_period(period).expect("the period is not zero");
        RateLimit { rate, limiter: DefaultKeyedRateLimiter::keyed(quota.allow_burst(burst)) }
    }

    pub fn count(&self, tenant: Tenant, address: IpAddr) -> Result<()> {
        let address = (tenant.caller != CallerId::Owner).then_some(address);
        self.limiter.check_key(&(tenant.account, address)).map_err(|_| {
            let rate = self.rate;
            let message =
                format!("the limit is {rate} requests a second (--max-rate); pause, and try again");
            Error::new(ErrorReason::RateLimited, message)
        })
    }

    pub fn forget_idle(&self) {
        self.limiter.retain_recent();
        self.limiter.shrink_to_fit();
    }
}
