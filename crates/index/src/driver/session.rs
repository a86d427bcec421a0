//! One run of the crawl on one open store: events in, and its output carried out.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::task::{AbortHandle, JoinSet};

use super::Context;
use crate::crawl::{Answer, Crawl, Event, Failure, Output, Report, Request, SECOND};
use crate::notice::Notice;
use crate::publish::{self, Source};
use crate::snapshot::Snapshot;
use crate::store::journal::{Entry, Reader};
use crate::store::{Error, Result, Store};

/// How often another process's entries in the journal, and a deleted store, are looked for.
const CHECK_GAP: i64 = SECOND;
/// Before a longer wait, the store gives up its caches.
const REST: i64 = 5 * SECOND;

pub struct Session {
    context: Context,
    crawl: Crawl,
    store: Store,
    database: PathBuf,
    /// The store cannot be written. The crawl goes on, so that pages still leave.
    is_read_only: bool,
    reader: Reader,
    stored_position: Option<i64>,
    purges_read: u64,
    check_at: i64,
    /// The wall clock is read once, so that setting it disturbs no interval.
    epoch: (Instant, i64),
    /// Asked for while opening, when there may be no runtime.
    unsent: Vec<(u64, Request)>,
    fetches: JoinSet<(std::result::Result<Answer, Failure>, Duration)>,
    /// Each request in flight, with when it began.
    running: HashMap<u64, (AbortHandle, i64)>,
    /// Our own work kept the thread until then.
    busy_until: i64,
    /// The store has been used since it last gave up its caches.
    has_worked: bool,
}

impl Session {
    /// Publishes what the store holds, less what the settings and the journal forbid. Gives a write's error too.
    pub fn open(
        context: Context,
        store: Store,
        database: PathBuf,
        is_read_only: bool,
    ) -> Result<(Self, Result<()>)> {
        let (saved, stored_position) = (store.saved()?, store.journal_position()?);
        let position = match stored_position {
            None if saved.records.is_empty() => context.inbox.journal.end()?,
            known => known.unwrap_or(0),
        };
        let now = Timestamp::now().as_millisecond();
        let mut session = Self {
            epoch: (Instant::now(), now),
            crawl: Crawl::open(context.fetcher.scope.clone(), saved, now),
            context,
            store,
            database,
            is_read_only,
            reader: Reader::at(position),
            stored_position,
            purges_read: 0,
            check_at: 0,
            unsent: Vec::new(),
            fetches: JoinSet::new(),
            running: HashMap::new(),
            busy_until: 0,
            has_worked: true,
        };
        session.read_journal()?;
        let mut output = session.crawl.poll(session.now());
        let written = session.write(&mut output).and(session.index_new_copies());
        session.unsent = output.fetch;
        session.publish()?;
        // At start-up, hundreds of sites may be opened before the first one rests.
        session.store.free_memory();
        Ok((session, written))
    }

    /// After a failure, nothing more is written to it.
    pub fn check_store(&mut self) -> Result<()> {
        self.store.check().inspect_err(|_| self.is_read_only = true)
    }

    fn now(&self) -> i64 {
        self.epoch.1 + self.epoch.0.elapsed().as_millis() as i64
    }

    /// Runs until something fails. Run again after that, it stores nothing but the journal.
    pub async fn run(&mut self) -> Error {
        self.context.inbox.purges_published.send_replace(self.purges_read);
        loop {
            let wake_at = match self.step() {
                Ok(wake_at) => wake_at,
                Err(error) => {
                    self.is_read_only = true;
                    return error.in_folder(&self.database);
                }
            };
            if self.running.is_empty() && wake_at > self.now() + REST && std::mem::take(&mut self.has_worked)
            {
                self.store.free_memory();
            }
            self.wait(wake_at.min(self.check_at)).await;
        }
    }

    /// Like [`Self::run`] after a failure, when no further one is news.
    pub async fn carry_on(&mut self) {
        loop {
            let wake_at = self.step().unwrap_or(self.now() + SECOND / 4);
            self.wait(wake_at.min(self.check_at)).await;
        }
    }

    async fn wait(&mut self, until: i64) {
        let wait = Duration::from_millis((until - self.now()).max(0).unsigned_abs());
        let ended = tokio::select! {
            Some(ended) = self.fetches.join_next_with_id() => ended,
            () = self.context.inbox.wake.notified() => return,
            () = tokio::time::sleep(wait), if !wait.is_zero() => return,
            () = tokio::task::yield_now(), if wait.is_zero() => return,
        };
        let (task, (result, latency)) =
            ended.unwrap_or_else(|error| (error.id(), (Err(Failure::new(error)), Duration::ZERO)));
        let known = self.running.extract_if(|_, (handle, _)| handle.id() == task).next();
        if let Some((id, (_, began_at))) = known {
            let latency = (began_at >= self.busy_until).then_some(latency.as_millis() as i64);
            self.crawl.handle(Event::Fetched { id, result, latency }, self.now());
        }
    }

    /// Carries out all that can be, even past an error. Gives the time of the next step.
    fn step(&mut self) -> Result<i64> {
        let mut outcome = self.read_inbox();
        loop {
            let mut output = self.crawl.poll(self.now());
            outcome = outcome.and(self.write(&mut output));
            output.outdated.iter().for_each(|target| self.context.fetcher.observer.outdated(target));
            let table = self.crawl.table();
            let gone: Vec<&str> =
                output.outdated.iter().map(|it| &**it).filter(|it| !table.is_verified(it)).collect();
            self.context.inbox.withdrawals.withdraw(&self.context.snapshot, &gone);
            output
                .warnings
                .iter()
                .for_each(|text| tracing::warn!(site = self.context.fetcher.scope.urls.root(), "{text}"));
            self.send(&output.cancel, output.fetch);
            *self.context.status.pause.lock() = self.crawl.pause();
            if !output.publish {
                return outcome.map(|()| output.wake_at);
            }
            outcome = outcome.and(self.index_new_copies());
            let published = self.publish();
            self.context.inbox.purges_published.send_replace(self.purges_read);
            published?;
        }
    }

    fn read_inbox(&mut self) -> Result<()> {
        let (inbox, now, mut purges) = (self.context.inbox.clone(), self.now(), Vec::new());
        for notice in inbox.take() {
            match notice {
                Notice::Recheck(hint, target, source) => {
                    self.crawl.handle(Event::Reported(Report { target, hint, source }), now);
                }
                Notice::Purge(target) => purges.push(target),
                Notice::Evict(_) => {}
            }
        }
        let stored = if purges.is_empty() { Ok(()) } else { inbox.purge(purges).1 };
        if inbox.purges() != self.purges_read || now >= self.check_at {
            self.check_at = now + CHECK_GAP;
            self.read_journal()?;
            // SQLite goes on writing to a deleted file, which no reader can open.
            if !self.database.exists() {
                return Err(Error::Damaged("its file was deleted".to_owned()));
            }
            inbox.journal.flush()?;
        }
        if inbox.take_damage_report() {
            Err(Error::Damaged("a reader could not read it".to_owned()))
        } else {
            stored
        }
    }

    fn read_journal(&mut self) -> Result<()> {
        let purges = self.context.inbox.purges();
        for entry in self.context.inbox.journal.read(&mut self.reader)? {
            if let Entry::Purge(target) = &entry {
                self.context.fetcher.observer.purged_elsewhere(target.as_deref());
            }
            self.crawl.handle(Event::Journal(entry), self.now());
        }
        if std::mem::replace(&mut self.purges_read, purges) != purges {
            self.crawl.publish_soon();
        }
        Ok(())
    }

    fn write(&mut self, output: &mut Output) -> Result<()> {
        let mut journaled = Ok(());
        if !output.journal.is_empty() {
            journaled =
                self.context.inbox.journal.append(std::mem::take(&mut output.journal), Some(&self.reader));
            // Reading moves the position past them.
            self.check_at = 0;
        }
        let position = self.reader.position;
        if !self.is_read_only && (!output.writes.is_empty() || self.stored_position != Some(position)) {
            // Later writes would build on those that were lost.
            self.store.write(&output.writes, position).inspect_err(|_| self.is_read_only = true)?;
            (self.stored_position, self.has_worked) = (Some(position), true);
        }
        journaled
    }

    fn index_new_copies(&mut self) -> Result<()> {
        if self.is_read_only { Ok(()) } else { self.store.index_new_copies() }
    }

    fn send(&mut self, cancelled: &[u64], requests: Vec<(u64, Request)>) {
        for (id, request) in std::mem::take(&mut self.unsent).into_iter().chain(requests) {
            let handle = self.fetches.spawn(self.context.fetcher.clone().fetch(request));
            self.running.insert(id, (handle, self.now()));
        }
        cancelled.iter().filter_map(|id| self.running.remove(id)).for_each(|(handle, _)| handle.abort());
    }

    fn publish(&mut self) -> Result<()> {
        let (scope, started) = (&self.context.fetcher.scope, self.now());
        let built = publish::build(&Source {
            scope,
            store: &self.store,
            database: &self.database,
            table: self.crawl.table(),
            notes: self.crawl.notes(),
            problem: self.crawl.problem(),
            now: Timestamp::now(),
        });
        // The last files may list a page that has left since.
        let built = built.inspect_err(|_| self.context.snapshot.store(Snapshot::default().into()))?;
        let (old, new) = (self.context.snapshot.load(), &built.snapshot);
        if let Some(problem) = new.problem.as_ref().filter(|problem| old.problem.as_ref() != Some(problem)) {
            tracing::warn!(site = scope.urls.root(), "{problem}");
        }
        if new.ready && !old.ready {
            tracing::info!(site = scope.urls.root(), pages = new.page_count(), "the index is ready");
        }
        drop(old);
        self.context.publish(built.snapshot, self.purges_read);
        (self.busy_until, self.has_worked) = (self.now(), true);
        let cost = (self.busy_until - started).min(60 * SECOND);
        self.crawl.handle(Event::Published { nested_paths: built.nested_paths, cost }, self.busy_until);
        Ok(())
    }
}
