//! A site's live index: the crawler, the page store, and the discovery files made from them.

mod crawl;
mod fleet;
mod full_text;
mod known;
mod likeness;
mod publicity;
mod publish;
pub mod reading;
pub mod search;
pub mod services;
mod snapshot;
mod spelling;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use agentedge_config::{Site, SiteUrls};
use agentedge_discovery::files::Kind;
use agentedge_fetch::Fetch;
use arc_swap::{ArcSwap, Guard};
use tokio::sync::mpsc;

use crawl::health::Health;
pub use crawl::health::Pause;
use crawl::prompts::Prompt;
pub use crawl::visitor::{OUTSIDE_ADDRESS, anonymous_headers};
pub use crawl::{Crawler, FETCH_OUTCOMES};
pub use fleet::{Role, Standing};
pub use full_text::{FullText, FullTextReader};
pub use likeness::{Likeness, made_up_sibling};
pub use publicity::{TOKEN, header_says_noindex, is_html_shell, is_robots_txt, may_fetch};
pub use snapshot::{File, Robots, Snapshot};
pub use spelling::Spelling;
pub use store::Error;

/// Where the audit's report is served, if the origin leaves that path free.
pub const REPORT_PATH: &str = "/_agentcheck";

const MAX_WAITING_COMMANDS: usize = 4096;

/// A site's settings, with the addresses that follow from them.
pub struct Scope {
    pub site: Site,
    pub urls: SiteUrls,
    /// The most decoded HTML that is converted for one page.
    pub page_size: u64,
}

/// Hears what the crawler does.
pub trait Observer: Send + Sync {
    /// A request to the origin ended in one of [`FETCH_OUTCOMES`].
    fn fetched(&self, outcome: &'static str);
    /// A page that was public has changed or left.
    fn outdated(&self, target: &str);
    /// Another replica has purged a page, twin or file, or with `None` may have purged anything.
    fn purged_elsewhere(&self, target: Option<&str>);
}

#[derive(Debug)]
enum Command {
    /// Traffic suggests that a page, or robots.txt, is no longer as it was stored.
    Recheck(String, Prompt),
    /// The operator wants one target, or all, fetched again.
    Purge(Option<String>),
    /// A reader could not read the store.
    CheckStore,
}

/// The side of the index that requests use. Nothing here waits for the crawler.
pub struct Index {
    snapshot: Arc<ArcSwap<Snapshot>>,
    commands: mpsc::Sender<Command>,
    database: PathBuf,
    pub library: search::Library,
    health: Arc<Health>,
    fleet: Option<Arc<fleet::Fleet>>,
}

impl Index {
    /// Opens the site's store and publishes what it holds. Run the crawler to keep it current.
    pub fn open(
        state_dir: &Path,
        scope: Arc<Scope>,
        client: Arc<dyn Fetch>,
        observer: Arc<dyn Observer>,
    ) -> Result<(Self, Crawler), Error> {
        let (commands, inbox) = mpsc::channel(MAX_WAITING_COMMANDS);
        let snapshot = Arc::<ArcSwap<Snapshot>>::default();
        let crawler = Crawler::open(state_dir, scope, client, observer, snapshot.clone(), inbox)?;
        let (database, health) = (crawler.database(), crawler.health());
        let library = search::Library::new(snapshot.clone(), commands.clone(), database.clone());
        let index = Self { snapshot, commands, database, library, health, fleet: None };
        Ok((index, crawler))
    }

    pub fn snapshot(&self) -> Guard<Arc<Snapshot>> {
        self.snapshot.load()
    }

    /// What keeps the index from being built or kept current, with the likely fix.
    pub fn problem(&self) -> Option<String> {
        self.health.fault.lock().clone().or_else(|| self.snapshot().problem.clone())
    }

    pub fn pause(&self) -> Option<Pause> {
        self.health.pause()
    }

    /// An anonymous request for `target` suggests that it is no longer public.
    pub fn recheck(&self, target: &str) {
        for page in self.snapshot().known.public_meanings(target) {
            // Another spelling may always have failed, so it proves less.
            self.prompt(page, if page == target { Prompt::Withdrawn } else { Prompt::Changed });
        }
    }

    /// Traffic suggests that the page at `target` has changed.
    pub fn recheck_text(&self, target: &str) {
        self.snapshot().known.public_meanings(target).for_each(|page| self.prompt(page, Prompt::Changed));
    }

    pub fn recheck_robots(&self) {
        self.prompt(Kind::Robots.main_path(), Prompt::Withdrawn);
    }

    /// Traffic may fill only half of the queue, so that a purge always finds room.
    fn prompt(&self, target: &str, prompt: Prompt) {
        if self.commands.capacity() > MAX_WAITING_COMMANDS / 2 {
            self.send(Command::Recheck(target.to_owned(), prompt));
        }
    }

    /// Has one target, or everything, fetched again. False when too many requests are waiting.
    pub fn purge(&self, target: Option<&str>) -> bool {
        self.send(Command::Purge(target.map(str::to_owned)))
    }

    pub fn read_full_text(&self, text: Arc<FullText>) -> FullTextReader {
        FullTextReader::new(text, self.database.clone(), self.commands.clone())
    }

    fn send(&self, command: Command) -> bool {
        self.commands.try_send(command).is_ok()
    }
}

#[cfg(test)]
pub(crate) fn test_scope(change: impl FnOnce(&mut Site)) -> Scope {
    let mut site = Site::new("http://127.0.0.1:3000".parse().unwrap());
    site.public_url = Some("https://www.example.com".parse().unwrap());
    change(&mut site);
    Scope { urls: SiteUrls::new(&site, "127.0.0.1:8080".parse().unwrap()), site, page_size: 1 << 20 }
}
