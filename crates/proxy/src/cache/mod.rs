//! The Markdown cache. Only anonymous requests read it or fill it.

pub mod policy;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use agentedge_fetch::{Request, headers};
use http::{HeaderMap, header};
use moka::sync::Cache;
use parking_lot::Mutex;
use percent_encoding::percent_decode_str;
use tokio::sync::watch;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::forwarding::{FORWARDED_HOST, FORWARDED_PROTO};
use crate::render::Rendered;

const MAX_VARIANTS: usize = 8;
const MAX_ENTRY_BYTES: usize = 4 << 20;
const EPOCH_STRIPES: usize = 1024;
/// How long a request waits for another's fetch before it makes its own.
const LONGEST_SHARED_WAIT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    site: usize,
    target: Arc<str>,
}

impl Key {
    /// Spellings that differ only in percent-encoding share a key, so that one purge reaches them all.
    pub fn new(site: usize, target: &str) -> Self {
        Self { site, target: percent_decode_str(target).decode_utf8_lossy().into() }
    }

    pub fn weight(&self) -> usize {
        self.target.len() + 128
    }

    fn digest(&self) -> u64 {
        xxh3_64_with_seed(self.target.as_bytes(), self.site as u64)
    }
}

/// A request, as far as it decides which of a page's variants it gets.
pub struct Selector<'a> {
    /// The request as the origin gets it.
    pub request: &'a Request,
    /// Whatever else shapes the answer.
    pub salt: u8,
}

impl Selector<'_> {
    fn digest(&self, response: &HeaderMap) -> u128 {
        // An origin may build its page from the forwarded host without saying so in `Vary`.
        let always = [header::HOST, FORWARDED_HOST, FORWARDED_PROTO];
        let always = always.iter().map(|name| name.as_str()).chain([
            "forwarded",
            "x-forwarded-prefix",
            "x-forwarded-port",
        ]);
        // Every coding decodes to the same page.
        let varied = headers::members(response, header::VARY)
            .filter(|name| !name.eq_ignore_ascii_case("accept-encoding"));
        let mut hasher = Xxh3::with_seed(self.salt.into());
        hasher.update(self.request.target.as_bytes());
        hasher.update(b"\n");
        for name in always.chain(varied) {
            for value in self.request.headers.get_all(name) {
                hasher.update(value.as_bytes());
                hasher.update(b"\r");
            }
            hasher.update(b"\n");
        }
        hasher.digest128()
    }
}

type Variants = Arc<[(u128, Arc<Rendered>)]>;

pub struct MarkdownCache {
    entries: Cache<Key, Variants>,
    pub max_age: Duration,
    /// The largest Markdown that is kept.
    pub max_entry_bytes: usize,
    /// Move on when entries are removed, so that a fetch begun before a purge is not stored after it.
    epochs: Box<[AtomicU64]>,
    fetching: Mutex<HashMap<Key, watch::Receiver<()>>>,
    /// Pages whose last answer could not be shared, and so are not worth waiting for.
    unshareable: Cache<u64, ()>,
}

/// The right to store what a fetch brings.
pub struct Ticket {
    key: Key,
    epoch: u64,
}

/// Held by the request whose fetch others wait for. Dropping it lets them go on.
pub struct Lead<'a> {
    cache: &'a MarkdownCache,
    key: Key,
    _waiters: watch::Sender<()>,
}

impl Drop for Lead<'_> {
    fn drop(&mut self) {
        self.cache.fetching.lock().remove(&self.key);
    }
}

impl MarkdownCache {
    pub fn new(settings: &agentedge_config::Cache) -> Self {
        let weigh = |key: &Key, variants: &Variants| {
            let bytes = variants.iter().map(|(_, rendered)| rendered.weight()).sum::<usize>() + key.weight();
            u32::try_from(bytes).unwrap_or(u32::MAX)
        };
        Self {
            entries: Cache::builder().max_capacity(settings.size).weigher(weigh).build(),
            max_age: settings.max_age,
            max_entry_bytes: usize::try_from(settings.size / 4).unwrap_or(usize::MAX).min(MAX_ENTRY_BYTES),
            epochs: (0..EPOCH_STRIPES).map(|_| AtomicU64::new(0)).collect(),
            fetching: Mutex::default(),
            unshareable: Cache::builder().max_capacity(20_000).time_to_idle(Duration::from_secs(600)).build(),
        }
    }

    fn epoch(&self, key: &Key) -> &AtomicU64 {
        &self.epochs[key.digest() as usize % EPOCH_STRIPES]
    }

    pub fn get(&self, key: &Key, selector: &Selector) -> Option<Arc<Rendered>> {
        let variants = self.entries.get(key)?;
        let (_, rendered) =
            variants.iter().find(|(digest, rendered)| *digest == selector.digest(&rendered.head.headers))?;
        Some(rendered.clone())
    }

    pub fn ticket(&self, key: &Key) -> Ticket {
        Ticket { key: key.clone(), epoch: self.epoch(key).load(Ordering::SeqCst) }
    }

    pub fn put(&self, ticket: &Ticket, selector: &Selector, rendered: Arc<Rendered>) {
        let key = &ticket.key;
        let is_current = || self.epoch(key).load(Ordering::SeqCst) == ticket.epoch;
        if !is_current() || rendered.document.markdown.plain().len() > self.max_entry_bytes {
            return;
        }
        let others = self.entries.get(key).unwrap_or_default();
        let others =
            others.iter().filter(|(digest, other)| *digest != selector.digest(&other.head.headers)).cloned();
        let newest = (selector.digest(&rendered.head.headers), rendered);
        self.entries.insert(key.clone(), [newest].into_iter().chain(others).take(MAX_VARIANTS).collect());
        self.unshareable.invalidate(&key.digest());
        if !is_current() {
            self.entries.invalidate(key);
        }
    }

    /// Notes that the page's latest answer cannot be kept, which also ends what was.
    pub fn refuse(&self, ticket: &Ticket) {
        self.unshareable.insert(ticket.key.digest(), ());
        if self.entries.contains_key(&ticket.key) {
            self.entries.invalidate(&ticket.key);
        }
    }

    pub fn remove(&self, key: &Key) {
        self.epoch(key).fetch_add(1, Ordering::SeqCst);
        self.entries.invalidate(key);
    }

    pub fn clear(&self) {
        for epoch in &self.epochs {
            epoch.fetch_add(1, Ordering::SeqCst);
        }
        self.entries.invalidate_all();
    }

    /// Takes the lead in fetching a page, or waits for the request that has it.
    /// Nothing passes between them but through the cache, so only a storable answer is ever shared.
    pub async fn lead_or_wait(&self, key: &Key) -> Option<Lead<'_>> {
        if self.max_entry_bytes == 0 || self.unshareable.get(&key.digest()).is_some() {
            return None;
        }
        let mut leader = {
            let mut fetching = self.fetching.lock();
            let Some(leader) = fetching.get(key) else {
                let (waiters, receiver) = watch::channel(());
                fetching.insert(key.clone(), receiver);
                return Some(Lead { cache: self, key: key.clone(), _waiters: waiters });
            };
            leader.clone()
        };
        let _ended_or_late = tokio::time::timeout(LONGEST_SHARED_WAIT, leader.changed()).await;
        None
    }

    pub fn size(&self) -> u64 {
        self.entries.run_pending_tasks();
        self.entries.weighted_size()
    }
}
