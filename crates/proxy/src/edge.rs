//! Everything that requests share, built from the settings.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use agentedge_config::{Config, SiteUrls};
use agentedge_fetch::{Client, Origin, Timeouts};
use agentedge_index::{Crawler, Index, Observer, Scope};
use arc_swap::ArcSwap;
use ipnet::IpNet;
use tokio::sync::Semaphore;
use xxhash_rust::xxh3::xxh3_64;

use crate::Error;
use crate::cache::{Key, MarkdownCache};
use crate::files::FileCache;
use crate::metrics::{Metrics, SiteMetrics};
use crate::render::TwinMemory;
use crate::site::Site;

/// How many of the origin's sitemaps, of up to 50 MiB each, are held for editing at once.
const MAX_SITEMAP_EDITS: usize = 4;

pub struct Edge {
    pub sites: ArcSwap<Vec<Arc<Site>>>,
    pub trusted_proxies: Vec<IpNet>,
    pub cache: Arc<MarkdownCache>,
    pub files: FileCache,
    pub twins: TwinMemory,
    pub metrics: Metrics,
    pub conversions: Arc<Semaphore>,
    pub sitemap_edits: Semaphore,
    pub draining: AtomicBool,
}

impl Edge {
    /// Opens each site's index. `listener` is the address that was really bound.
    pub fn open(config: &Config, listener: SocketAddr) -> Result<(Self, Vec<Crawler>), Error> {
        let metrics = Metrics::new()?;
        let cache = Arc::new(MarkdownCache::new(&config.cache));
        let (mut sites, mut crawlers) = (Vec::new(), Vec::new());
        for (number, settings) in config.sites.iter().enumerate() {
            let urls = SiteUrls::new(settings, listener);
            let scope = Arc::new(Scope { site: settings.clone(), urls, page_size: config.limits.page_size });
            let timeouts = Timeouts { connect: settings.timeouts.connect, read: settings.timeouts.read };
            let origin = Arc::new(Origin::new(&settings.origin, timeouts));
            let site_metrics = Arc::new(metrics.for_site(scope.urls.authority()));
            let watcher =
                Arc::new(CrawlWatcher { site: number, metrics: site_metrics.clone(), cache: cache.clone() });
            let crawl_client = Arc::new(Client::new(origin.clone()));
            let (index, crawler) = Index::open(&config.state_dir, scope.clone(), crawl_client, watcher)?;
            let shape =
                format!("{} {} {}", agentedge_markdown::VERSION, scope.urls.root(), scope.selection_key());
            sites.push(Arc::new(Site {
                number,
                client: Client::new(origin.clone()),
                fingerprint: xxh3_64(shape.as_bytes()),
                metrics: site_metrics,
                scope,
                origin,
                index,
            }));
            crawlers.push(crawler);
        }
        let edge = Self {
            sites: ArcSwap::from_pointee(sites),
            trusted_proxies: config.trusted_proxies.clone(),
            cache,
            files: FileCache::new(),
            twins: TwinMemory::new(),
            metrics,
            conversions: Arc::new(Semaphore::new(config.limits.conversions)),
            sitemap_edits: Semaphore::new(MAX_SITEMAP_EDITS),
            draining: AtomicBool::new(false),
        };
        Ok((edge, crawlers))
    }
}

struct CrawlWatcher {
    site: usize,
    metrics: Arc<SiteMetrics>,
    cache: Arc<MarkdownCache>,
}

impl Observer for CrawlWatcher {
    fn fetched(&self, outcome: &'static str) {
        self.metrics.crawled(outcome);
    }

    fn outdated(&self, target: &str) {
        self.cache.remove(&Key::new(self.site, target));
    }
}
