//! What the index has published: an unchanging view that requests read without waiting.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use agentedge_discovery::doors::{Door, Service};
use agentedge_discovery::files::{Quotes, Relation};
use agentedge_discovery::robots::Additions;
use agentedge_page::{HeadFacts, Kind};
use agentedge_search::Catalog;

use crate::file::File;
use crate::full_text::FullText;
use crate::known_urls::{KnownUrls, UrlState};

/// What it takes to answer for robots.txt.
#[derive(Clone, Debug, Default)]
pub struct Robots {
    pub additions: Additions,
    /// The origin's file as the crawler last saw it. Empty once it is proved to have none.
    pub last_seen: Option<String>,
    /// The origin has none, even if it answers with a 403.
    pub is_free: bool,
}

/// What grows with the pages is shared between clones.
#[derive(Clone, Default)]
pub struct Snapshot {
    /// The first crawl has ended, and the files reflect it.
    pub ready: bool,
    /// The public pages, each with its kind and whether it declares a usable canonical.
    pub(crate) pages: Arc<foldhash::HashMap<Box<str>, (Kind, bool)>>,
    /// Those of them that have left since, and that the parts below may still hold.
    pub(crate) withdrawn: HashSet<Box<str>>,
    pub(crate) quotes: Arc<Quotes>,
    /// On a large site, these stand in when a page leaves that the name or the summary may quote.
    pub(crate) unquoted_files: HashMap<String, Arc<File>>,
    /// The URL that the files lie below.
    pub(crate) base: Option<url::Url>,
    /// Of the HTML pages, while `repair` is on.
    pub(crate) head_facts: Arc<HashMap<Box<str>, Arc<HeadFacts>>>,
    pub(crate) catalog: Arc<Catalog>,
    pub(crate) known: Arc<KnownUrls>,
    pub(crate) skipped: BTreeMap<Box<str>, crate::crawl::Skip>,
    pub(crate) absent: Arc<HashSet<Arc<str>>>,
    /// The store that holds the pages' text.
    pub(crate) database: PathBuf,
    /// `max_pages` is reached, so no page can be added.
    pub is_full: bool,
    pub(crate) files: HashMap<String, Arc<File>>,
    pub(crate) origin_sitemaps: HashSet<String>,
    pub full_text: Option<Arc<FullText>>,
    pub robots: Robots,
    /// Whether pages may point to `/llms.txt`.
    pub has_llms_txt: bool,
    /// Absent until the origin has been asked.
    pub report_path_is_free: Option<bool>,
    /// During the first crawl, the paths that we will serve unless the origin proves to have them.
    pub awaited_paths: HashSet<String>,
    pub content_signal: Option<String>,
    /// The first public page, which is where `/` leads if it redirects.
    pub home: Option<String>,
    /// The catalogs and doors that the home page links.
    pub home_links: Vec<Relation>,
    pub doors: Vec<Door>,
    /// Those of them that we serve ourselves.
    pub open_doors: Vec<crate::services::OpenDoor>,
    /// What the files call the site.
    pub name: String,
    /// Who answers at each well-known path: `generated`, `local`, `origin` or `none`.
    pub sources: BTreeMap<String, &'static str>,
    pub queued: usize,
    /// How many known URLs are not public, by reason.
    pub withheld: BTreeMap<&'static str, usize>,
    /// What keeps the index from being built, with the likely fix.
    pub problem: Option<String>,
}

impl Snapshot {
    pub fn page_count(&self) -> usize {
        self.pages.len() - self.withdrawn.len()
    }

    fn page(&self, target: &str) -> Option<&(Kind, bool)> {
        self.pages.get(target).filter(|_| !self.withdrawn.contains(target))
    }

    /// The public pages, in the site's order.
    pub(crate) fn targets(&self) -> impl Iterator<Item = &str> {
        self.catalog.targets().filter(|target| !self.withdrawn.contains(*target))
    }

    pub fn is_public(&self, target: &str) -> bool {
        self.page(target).is_some()
    }

    /// What a public page was read as.
    pub fn kind(&self, target: &str) -> Option<Kind> {
        self.page(target).map(|(kind, _)| *kind)
    }

    /// Whether the page has left or could not be had, so that a visitor who gets it brings news.
    pub fn is_absent(&self, target: &str) -> bool {
        self.absent.contains(target)
    }

    /// Whether the origin last answered this very target with a miss or a redirect.
    pub fn is_dead(&self, target: &str) -> bool {
        self.known.state(target) == Some(UrlState::Dead)
    }

    /// Whether an outsider got the text with this [`agentedge_page::Scope::text_hash`]. `None` if the page is not public.
    pub fn has_text(&self, target: &str, hash: u64) -> Option<bool> {
        let texts = self.known.spellings(target).filter_map(|(page, state)| match state {
            UrlState::Public(text) if self.is_public(page) => Some(text == Some(hash)),
            _ => None,
        });
        texts.max()
    }

    /// The visited pages that a purge of `target` concerns, and whether `target` may be a new page.
    pub fn concerned_by_purge(&self, target: &str) -> (Vec<&str>, bool) {
        self.known.concerned(target)
    }

    /// Whether the page is known to declare no usable canonical.
    pub fn lacks_canonical(&self, target: &str) -> bool {
        self.page(target).is_some_and(|(_, declares_one)| !declares_one)
    }

    pub fn head_facts(&self, target: &str) -> Option<&Arc<HeadFacts>> {
        self.page(target).and(self.head_facts.get(target))
    }

    pub fn open_door(&self, service: Service) -> Option<&crate::services::OpenDoor> {
        self.open_doors.iter().find(|door| door.service == service)
    }

    pub fn file(&self, path: &str) -> Option<&Arc<File>> {
        self.files.get(path)
    }

    pub fn is_origin_sitemap(&self, target: &str) -> bool {
        self.origin_sitemaps.contains(target)
    }
}
