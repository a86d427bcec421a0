//! A site's index, as requests use it.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use agentedge_discovery::files::Kind;
use agentedge_page::Withheld;
use arc_swap::Guard;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::driver::{Context, Driver, Fetcher};
use crate::embedder::{Embedder, LoadModel};
use crate::full_text::Part;
use crate::inbox::Inbox;
use crate::notice::{Hint, Notice, NoticeQueue};
use crate::searcher::Searcher;
use crate::snapshot::Snapshot;
use crate::store::journal::Entry;
use crate::store::{Error, Folder, State, site_folder};
use crate::withdrawal::is_worthwhile;

/// How long a purge waits for the files to reflect it. It is stored by then in any case.
const LONGEST_WAIT_FOR_FILES: Duration = Duration::from_secs(5);
const LONGEST_WAIT_FOR_ORIGIN: Duration = Duration::from_millis(500);

/// A wait that the origin asked for, or that its failures caused.
pub struct Pause {
    pub remaining: Duration,
    pub cause: String,
}

/// No request waits for the crawler here, but the operator's purge.
pub struct Index {
    context: Context,
    pub searcher: Searcher,
    outbox: Option<Arc<Mutex<NoticeQueue>>>,
}

impl Index {
    /// Opens the site's store and publishes what it holds. Run the driver to keep it current.
    ///
    /// At a reload, what is waiting in the `earlier` index of the same site is taken over. Without one, if
    /// `may_have_missed_purges`, no stored page is published until the origin has given it again.
    pub fn open<'a>(
        state_dir: &Path,
        fetcher: Fetcher,
        earlier: impl IntoIterator<Item = &'a Self>,
        may_have_missed_purges: impl FnOnce() -> bool,
    ) -> Result<(Self, Driver), Error> {
        let site = &fetcher.scope.site;
        let folder = site_folder(state_dir, site.identity());
        let inbox = earlier.into_iter().map(|index| &index.context.inbox).find(|it| it.site_folder == folder);
        let inbox = inbox.cloned().unwrap_or_else(|| {
            let inbox = Inbox::new(folder);
            if Folder::has_store(&inbox.site_folder) && may_have_missed_purges() {
                tracing::warn!(
                    "purges may have been missed, so the stored pages are hidden until they are fetched again"
                );
                let _holds_even_if_unstored = inbox.journal.append(vec![Entry::Gap], None);
            }
            Arc::new(inbox)
        });
        let context = Context { fetcher, inbox, snapshot: Arc::default(), status: Arc::default() };
        let driver = Driver::open(context.clone())?;
        let searcher = Searcher::new(context.snapshot.clone(), context.inbox.clone());
        Ok((Self { context, searcher, outbox: None }, driver))
    }

    /// From now on, what other replicas must be told is also put in the queue that this gives.
    pub fn open_outbox(&mut self) -> Arc<Mutex<NoticeQueue>> {
        self.outbox.get_or_insert_default().clone()
    }

    /// Turns search by meaning on. Run the embedder beside the driver.
    pub fn embedder(&self, load: LoadModel) -> Embedder {
        let Context { fetcher, snapshot, .. } = &self.context;
        Embedder::new(fetcher.scope.urls.root(), snapshot.clone(), self.searcher.semantic.clone(), load)
    }

    fn tell_replicas(&self, notice: Notice) {
        if let Some(outbox) = &self.outbox {
            outbox.lock().add(notice);
        }
    }

    pub fn snapshot(&self) -> Guard<Arc<Snapshot>> {
        self.context.snapshot.load()
    }

    /// What keeps the index from being built or kept current, with the likely fix.
    pub fn problem(&self) -> Option<String> {
        self.context.status.fault.lock().clone().or_else(|| self.snapshot().problem.clone())
    }

    pub fn pause(&self) -> Option<Pause> {
        let pause = self.context.status.pause.lock().clone()?;
        let remaining = u64::try_from(pause.until - Timestamp::now().as_millisecond()).ok()?;
        Some(Pause { remaining: Duration::from_millis(remaining), cause: pause.cause })
    }

    /// An anonymous request suggests that `target` is no longer public. `source` stands for the visitor.
    pub fn report_withdrawn(&self, target: &str, source: impl Fn() -> u64) {
        for page in self.snapshot().known.public_meanings(target) {
            // Another spelling may always have failed, so it proves less.
            match page == target {
                true => self.report(Hint::Withdrawn, page, source()),
                false => self.report(Hint::Changed, page, 0),
            }
        }
    }

    /// Traffic suggests that the page at `target` has changed.
    pub fn report_changed(&self, target: &str) {
        self.snapshot().known.public_meanings(target).for_each(|page| self.report(Hint::Changed, page, 0));
    }

    /// An anonymous request got a page that [`Snapshot::is_absent`].
    pub fn report_returned(&self, target: &str) {
        self.report(Hint::Changed, target, 0);
    }

    pub fn report_robots_changed(&self) {
        self.report(Hint::Withdrawn, Kind::Robots.main_path(), 0);
    }

    fn report(&self, hint: Hint, target: &str, source: u64) {
        let notice = Notice::Recheck(hint, target.to_owned(), source);
        self.tell_replicas(notice.clone());
        self.context.inbox.post([notice]);
    }

    /// Hides each target until it has been fetched again. `None` has everything fetched again.
    ///
    /// After an error the purge still holds in this process, and is stored as soon as it can be.
    pub async fn purge(&self, targets: Vec<Option<String>>) -> Result<(), Error> {
        let Context { inbox, snapshot, .. } = self.context.clone();
        let pages: Arc<[String]> = targets.iter().flatten().cloned().collect();
        let (notices, purged) = (targets.clone().into_iter().map(Notice::Purge), pages.clone());
        let storing = tokio::task::spawn_blocking(move || {
            let is_all = targets.contains(&None);
            let (number, stored) = inbox.purge(targets);
            let is_large = is_worthwhile(&snapshot.load(), purged.len());
            (number, stored, is_large && inbox.withdrawals.purge(&snapshot, number, purged) && !is_all)
        });
        let (number, stored, is_out) = storing.await.map_err(|cause| Error::Panic(cause.to_string()))?;
        notices.for_each(|notice| self.tell_replicas(notice));
        if is_out {
            return stored;
        }
        let mut published = self.context.inbox.purges_published.subscribe();
        let built = published.wait_for(|count| *count >= number);
        if tokio::time::timeout(LONGEST_WAIT_FOR_FILES, built).await.is_err() {
            // The crawler's thread is held up, perhaps by another site.
            let Context { inbox, snapshot, .. } = self.context.clone();
            let _ =
                tokio::task::spawn_blocking(move || inbox.withdrawals.purge(&snapshot, number, pages)).await;
        }
        // So that a script which purges and then reads finds the new page, if the origin is prompt.
        let is_settled =
            |_: &u64| !self.snapshot().withheld.contains_key(State::Withheld(Withheld::Purged).name());
        drop(tokio::time::timeout(LONGEST_WAIT_FOR_ORIGIN, published.wait_for(is_settled)).await);
        stored
    }

    /// Has the other replicas end what they have cached for `target`, now or once Redis is back.
    pub fn evict_elsewhere(&self, target: &str) {
        self.tell_replicas(Notice::Evict(target.to_owned()));
    }

    /// The work of reading a part of llms-full.txt, which blocks. See [`Part::read`].
    pub fn part_reader(&self, part: Arc<Part>) -> impl FnOnce() -> Result<(String, bool), Error> + use<> {
        let (snapshot, inbox) = (self.context.snapshot.clone(), self.context.inbox.clone());
        move || {
            let snapshot = snapshot.load();
            part.read(&snapshot.database, |target| snapshot.is_public(target))
                .inspect_err(|_| inbox.report_damage())
        }
    }
}
