//! One generation of the settings, with all that follows from them. A reload replaces it, and hands on each index
//! whose settings have not changed.

use std::cell::LazyCell;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use agentedge_bots::BotPolicy;
use agentedge_config::{Config, SiteConfig};
use agentedge_fleet::Fleet;
use agentedge_index::{Fetcher, Index, SemanticState};
use agentedge_page::{Renderer, Scheduler, Scope};
use xxhash_rust::xxh3::xxh3_64;

use crate::apps::{Apps, FileError, origin_of};
use crate::budget::Budget;
use crate::cache::MarkdownCache;
use crate::cache::files::{FileCache, PartCache};
use crate::cache::twins::TwinCache;
use crate::crawler::{CrawlObserver, Crawler, embedder};
use crate::metrics::{Metrics, SiteMetrics};
use crate::site::Site;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Index(#[from] agentedge_index::Error),
    #[error(transparent)]
    Bots(#[from] agentedge_bots::Error),
}

/// The addresses that were really bound.
#[derive(Clone, Copy)]
pub struct Addresses {
    pub public: SocketAddr,
    /// On loopback. Through it, the audit and the browser see a site as a stranger does.
    pub internal: SocketAddr,
}

#[derive(Clone)]
pub struct Generation {
    pub config: Config,
    pub sites: Vec<Arc<Site>>,
    pub cache: Arc<MarkdownCache>,
    pub files: FileCache,
    pub twins: Arc<TwinCache>,
    pub metrics: Arc<Metrics>,
    pub parts: PartCache,
    pub budget: Arc<Budget>,
    pub converters: Arc<Scheduler>,
    addresses: Addresses,
    /// Absent in that one itself.
    pub(crate) without_sites: Option<Arc<Self>>,
}

/// The parts of a site that its crawler shares.
struct Crawled {
    number: usize,
    scope: Arc<Scope>,
    apps: Arc<Apps>,
    renderer: Option<Arc<Renderer>>,
    index: Arc<Index>,
    fleet: Option<Arc<Fleet>>,
    metrics: Arc<SiteMetrics>,
}

impl Generation {
    /// Opens each site's index.
    pub fn open(
        config: Config,
        addresses: Addresses,
        metrics: Arc<Metrics>,
        converters: Arc<Scheduler>,
    ) -> Result<(Self, Vec<Crawler>), OpenError> {
        let bare = Self {
            cache: Arc::new(MarkdownCache::new(&config.cache)),
            files: FileCache::new(),
            twins: Arc::new(TwinCache::new()),
            parts: PartCache::new(),
            budget: Budget::new(&config.limits),
            config,
            sites: Vec::new(),
            metrics,
            converters,
            addresses,
            without_sites: None,
        };
        bare.with_sites(&[], &[])
    }

    /// The sites whose index and crawler would be just the same under `config`.
    pub fn unchanged_by(&self, config: &Config) -> Vec<Arc<Site>> {
        let old = &self.config;
        let is_alike = (&old.state_dir, &old.redis_url, &old.cache, old.limits.page_size)
            == (&config.state_dir, &config.redis_url, &config.cache, config.limits.page_size);
        let is_unchanged = |site: &&Arc<Site>| {
            let settings = &site.scope.site;
            config.sites.contains(settings)
                && origin_of(settings).is_ok_and(|origin| origin.trusts_as(&site.apps.main.origin))
                && site.index.searcher.semantic_status().state != SemanticState::Failed
        };
        self.sites.iter().filter(|_| is_alike).filter(is_unchanged).cloned().collect()
    }

    /// The next generation, with the crawlers of all sites but the `kept`. The others' must have stopped.
    pub fn reopen(&self, config: Config, kept: &[Arc<Site>]) -> Result<(Self, Vec<Crawler>), OpenError> {
        let cache = match config.cache == self.config.cache {
            true => self.cache.clone(),
            false => Arc::new(MarkdownCache::new(&config.cache)),
        };
        let budget = Budget::new(&config.limits);
        Self { config, cache, budget, sites: Vec::new(), without_sites: None, ..self.clone() }
            .with_sites(&self.sites, kept)
    }

    fn with_sites(
        mut self,
        earlier: &[Arc<Site>],
        kept: &[Arc<Site>],
    ) -> Result<(Self, Vec<Crawler>), OpenError> {
        let (all, mut crawlers) = (std::mem::take(&mut self.config.sites), Vec::new());
        self.without_sites = Some(Arc::new(self.clone()));
        // Other replicas may have taken purges while this one was away, and only Redis could tell.
        let redis = self.config.redis_url.clone();
        let lacks_redis = LazyCell::new(|| redis.is_some_and(|url| !agentedge_fleet::answers(&url)));
        for settings in &all {
            let crawled = match kept.iter().find(|site| site.scope.site == *settings).map(|site| &**site) {
                Some(Site { number, scope, apps, renderer, index, fleet, metrics, .. }) => Crawled {
                    number: *number,
                    scope: scope.clone(),
                    apps: apps.clone(),
                    renderer: renderer.clone(),
                    index: index.clone(),
                    fleet: fleet.clone(),
                    metrics: metrics.clone(),
                },
                None => self.open_index(settings, earlier, || *lacks_redis, &mut crawlers)?,
            };
            self.sites.push(Arc::new(self.site(crawled)?));
        }
        self.config.sites = all;
        Ok((self, crawlers))
    }

    fn open_index(
        &self,
        settings: &SiteConfig,
        earlier: &[Arc<Site>],
        may_have_missed_purges: impl FnOnce() -> bool,
        crawlers: &mut Vec<Crawler>,
    ) -> Result<Crawled, OpenError> {
        static NEXT_NUMBER: AtomicUsize = AtomicUsize::new(0);
        let (config, number) = (&self.config, NEXT_NUMBER.fetch_add(1, Ordering::Relaxed));
        let scope = Arc::new(Scope::new(settings.clone(), self.addresses.public, config.limits.page_size));
        let apps = Arc::new(Apps::new(&scope)?);
        let metrics = Arc::new(self.metrics.for_site(scope.urls.authority()));
        earlier.iter().filter(|old| old.metrics.site == metrics.site).for_each(|old| apps.inherit(&old.apps));
        let observer = Arc::new(CrawlObserver {
            site: number,
            metrics: metrics.clone(),
            cache: self.cache.clone(),
            twins: self.twins.clone(),
        });
        let renderer = Renderer::new(scope.clone(), apps.clone(), Some(self.addresses.internal));
        let fetcher =
            Fetcher { scope: scope.clone(), client: apps.clone(), renderer: renderer.clone(), observer };
        let (mut index, driver) = Index::open(
            &config.state_dir,
            fetcher,
            earlier.iter().map(|old| &*old.index),
            may_have_missed_purges,
        )?;
        let fleet = config.redis_url.as_ref().map(|redis| Arc::new(Fleet::join(redis, &scope, &mut index)));
        let embedder = settings.search.semantic.then(|| embedder(&index, settings, config));
        crawlers.push(Crawler { site: number, driver, embedder, fleet: fleet.clone() });
        Ok(Crawled { number, scope, apps, renderer, index: Arc::new(index), fleet, metrics })
    }

    fn site(
        &self,
        Crawled { number, scope, apps, renderer, index, fleet, metrics }: Crawled,
    ) -> Result<Site, OpenError> {
        let count_proof = Box::new(self.metrics.bots.proof_counter(scope.urls.authority()));
        let shape = format!(
            "{} {} {} {:?}",
            agentedge_markdown::VERSION,
            scope.urls.root(),
            scope.selection_key(),
            scope.site.markdown.json_ld
        );
        Ok(Site {
            number,
            cache_bypasses: Default::default(),
            fingerprint: xxh3_64(shape.as_bytes()),
            bots: BotPolicy::open(&scope.site.bots, &self.config.state_dir, count_proof)?,
            audits: Default::default(),
            rechecked: Default::default(),
            doors: agentedge_doors::Doors::new(scope.clone(), index.searcher.clone(), apps.clone()),
            scope,
            apps,
            renderer,
            index,
            fleet,
            metrics,
        })
    }
}
