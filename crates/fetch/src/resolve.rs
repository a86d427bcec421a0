//! An origin's addresses, looked up again over time and off the request path.

use std::future::Future;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use arc_swap::ArcSwapOption;
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::Error;

const REFRESH_AFTER: Duration = Duration::from_secs(10);
/// After a failure the name may have moved, so it is asked again sooner.
const RETRY_AFTER: Duration = Duration::from_secs(1);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(5);

type Lookup =
    Box<dyn Fn() -> Pin<Box<dyn Future<Output = io::Result<Vec<SocketAddr>>> + Send>> + Send + Sync>;

pub struct Resolver {
    /// Absent for a literal address.
    lookup: Option<Lookup>,
    answer: ArcSwapOption<Answer>,
    looking_up: Arc<Mutex<()>>,
    preferred: AtomicUsize,
}

struct Answer {
    addresses: Arc<[SocketAddr]>,
    at: Instant,
}

impl Resolver {
    pub fn new(host: &str, port: u16) -> Arc<Self> {
        if let Ok(ip) = host.trim_matches(['[', ']']).parse::<IpAddr>() {
            let resolver = Self::with_lookup(None);
            resolver.remember(Arc::new([SocketAddr::new(ip, port)]));
            return resolver;
        }
        let host = host.to_owned();
        Self::with_lookup(Some(Box::new(move || {
            let name = (host.clone(), port);
            Box::pin(async move { Ok(tokio::net::lookup_host(name).await?.collect()) })
        })))
    }

    fn with_lookup(lookup: Option<Lookup>) -> Arc<Self> {
        let (answer, looking_up, preferred) = Default::default();
        Arc::new(Self { lookup, answer, looking_up, preferred })
    }

    /// The address to try now. Only a name that has never resolved makes the caller wait.
    pub async fn address(self: &Arc<Self>) -> Result<SocketAddr, Error> {
        if let Some(address) = self.current() {
            self.refresh_in_background(REFRESH_AFTER);
            return Ok(address);
        }
        let _turn = self.looking_up.lock().await;
        if self.is_older_than(RETRY_AFTER) {
            self.look_up().await;
        }
        self.current().ok_or(Error::Dns)
    }

    /// Moves on from an address that could not be reached. Returns how many addresses there are.
    pub fn failed(self: &Arc<Self>, address: SocketAddr) -> usize {
        if self.current() == Some(address) {
            self.preferred.fetch_add(1, Ordering::Relaxed);
        }
        self.refresh_in_background(RETRY_AFTER);
        self.answer.load().as_ref().map_or(0, |answer| answer.addresses.len())
    }

    pub fn addresses(&self) -> Arc<[SocketAddr]> {
        self.answer.load().as_ref().map(|answer| answer.addresses.clone()).unwrap_or_default()
    }

    fn current(&self) -> Option<SocketAddr> {
        let answer = self.answer.load();
        let addresses = &answer.as_ref()?.addresses;
        Some(addresses[self.preferred.load(Ordering::Relaxed).checked_rem(addresses.len())?])
    }

    fn is_older_than(&self, age: Duration) -> bool {
        self.lookup.is_some() && self.answer.load().as_ref().is_none_or(|answer| answer.at.elapsed() >= age)
    }

    fn refresh_in_background(self: &Arc<Self>, age: Duration) {
        if self.is_older_than(age)
            && let Ok(turn) = self.looking_up.clone().try_lock_owned()
        {
            let resolver = self.clone();
            tokio::spawn(async move {
                resolver.look_up().await;
                drop(turn);
            });
        }
    }

    async fn look_up(&self) {
        let Some(lookup) = &self.lookup else { return };
        let found =
            tokio::time::timeout(LOOKUP_TIMEOUT, lookup()).await.unwrap_or_else(|late| Err(late.into()));
        let addresses = match found {
            Ok(mut addresses) if !addresses.is_empty() => {
                // A fixed order keeps the preferred address in place when DNS rotates its answers.
                addresses.sort_unstable();
                addresses.dedup();
                addresses.into()
            }
            failure => {
                tracing::warn!(cause = ?failure.err(), "cannot resolve the origin's name");
                self.addresses()
            }
        };
        self.remember(addresses);
    }

    fn remember(&self, addresses: Arc<[SocketAddr]>) {
        self.answer.store(Some(Arc::new(Answer { addresses, at: Instant::now() })));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(last: u8) -> SocketAddr {
        SocketAddr::from(([127, 0, 0, last], 80))
    }

    /// Gives the answers in turn, and fails once they run out.
    fn scripted(answers: Vec<Vec<SocketAddr>>) -> Arc<Resolver> {
        let answers = std::sync::Mutex::new(answers.into_iter());
        Resolver::with_lookup(Some(Box::new(move || {
            let answer = answers.lock().unwrap().next().ok_or(io::ErrorKind::NotFound.into());
            Box::pin(std::future::ready(answer))
        })))
    }

    async fn after_refresh(resolver: &Arc<Resolver>) -> Result<SocketAddr, Error> {
        tokio::time::sleep(REFRESH_AFTER).await;
        resolver.address().await?;
        tokio::task::yield_now().await;
        resolver.address().await
    }

    #[tokio::test(start_paused = true)]
    async fn a_name_that_moves_is_followed_and_a_failed_lookup_keeps_the_last_answer() {
        let resolver = scripted(vec![vec![at(1)], vec![at(2)]]);
        assert_eq!(resolver.address().await, Ok(at(1)));
        assert_eq!(after_refresh(&resolver).await, Ok(at(2)));
        assert_eq!(after_refresh(&resolver).await, Ok(at(2)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_dead_address_gives_way_to_the_next() {
        let resolver = scripted(vec![vec![at(2), at(1)]]);
        assert_eq!(resolver.address().await, Ok(at(1)));
        assert_eq!(resolver.failed(at(1)), 2);
        resolver.failed(at(1));
        assert_eq!(resolver.address().await, Ok(at(2)));
    }

    #[tokio::test(start_paused = true)]
    async fn a_name_that_appears_later_is_found() {
        let resolver = scripted(vec![vec![], vec![at(3)]]);
        assert_eq!(resolver.address().await, Err(Error::Dns));
        assert_eq!(after_refresh(&resolver).await, Ok(at(3)));
    }
}
