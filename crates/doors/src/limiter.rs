//! How often one client may call a door.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::time::Duration;

use bytes::Bytes;
use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use http::{Response, StatusCode, header};

use crate::rpc;

const BURST_SECONDS: f64 = 10.0;
const LEAST_BURST: u32 = 100;

/// Clients are hashed to 65,536 allowances, which bounds the memory however many addresses call.
pub struct Limiter {
    allowances: DefaultKeyedRateLimiter<u16>,
    hasher: RandomState,
    rule: String,
}

impl Limiter {
    pub fn new(per_second: f64) -> Self {
        let burst = NonZeroU32::new(((per_second * BURST_SECONDS) as u32).max(LEAST_BURST))
            .unwrap_or(NonZeroU32::MAX);
        let quota = Quota::with_period(Duration::from_secs_f64(1.0 / per_second));
        Self {
            allowances: RateLimiter::keyed(
                quota.unwrap_or(Quota::per_second(NonZeroU32::MAX)).allow_burst(burst),
            ),
            hasher: RandomState::new(),
            rule: format!("a client may send {per_second} requests a second, in bursts of {burst}"),
        }
    }

    pub fn admit(&self, client: IpAddr) -> Result<(), Box<Response<Bytes>>> {
        let hash = match client.to_canonical() {
            // One subscriber holds a whole /64.
            IpAddr::V6(address) => self.hasher.hash_one(address.to_bits() >> 64),
            address => self.hasher.hash_one(address),
        };
        let Err(denial) = self.allowances.check_key(&(hash as u16)) else { return Ok(()) };
        let seconds = denial.wait_time_from(self.allowances.clock().now()).as_secs() + 1;
        let mut response =
            rpc::refusal(StatusCode::TOO_MANY_REQUESTS, &format!("{}; try again in {seconds} s", self.rule));
        response.headers_mut().insert(header::RETRY_AFTER, seconds.into());
        Err(response.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ipv6_network_shares_one_burst() {
        let limiter = Limiter::new(0.001);
        let admitted = (0..150).filter(|n| limiter.admit([0x2001, 0xdb8, 0, 0, 0, 0, 0, *n].into()).is_ok());
        assert_eq!(admitted.count(), 100);
        assert!((1..4).any(|n| limiter.admit([192, 0, 2, n].into()).is_ok()));
    }
}
