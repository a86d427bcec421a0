//! Moves a replica between following and crawling.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use agentedge_discovery::files::Kind;
use arc_swap::ArcSwap;
use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::sync::mpsc::error::TryRecvError;

use super::backlog::{Backlog, Notice};
use super::copier::{Copier, Head};
use super::layout::Summary;
use super::link::Link;
use super::messenger::Messenger;
use super::writer::Writer;
use super::{Fault, Fleet, Role, TICK};
use crate::publish::{self, Source};
use crate::store::{Error, Result, Store};
use crate::{Command, Crawler, MAX_WAITING_COMMANDS, Snapshot, publicity};

/// A follower that has not been in step for this long crawls for itself. It allows for the lease to change hands.
const PATIENCE: Duration = Duration::from_secs(20);
const TIMEOUT: Duration = Duration::from_secs(5);
/// A crawler that was still beating this long after a notice has acted on it.
const TIME_TO_ACT: Duration = Duration::from_secs(10);
const WAIT_AFTER_FAILED_WRITE: Duration = Duration::from_secs(1);

enum Turn {
    Follow,
    Crawl,
    Stop,
}

struct Member {
    fleet: Arc<Fleet>,
    site: String,
    snapshot: Arc<ArcSwap<Snapshot>>,
    link: Link,
    /// Weak, so that the queue closes when the messenger ends.
    own_queue: mpsc::WeakSender<Command>,
    /// What the crawler may not have acted on, should it be gone.
    unsettled: Backlog,
    last_beat: String,
    /// When a follower last had all that a live crawler had.
    in_step_at: Instant,
    last_fault: String,
}

impl Fleet {
    /// Takes the place of [`Crawler::run`].
    pub(crate) async fn run(self: Arc<Self>, mut crawler: Crawler) {
        let (site, snapshot) = (crawler.visitor.scope.urls.root().to_owned(), crawler.snapshot.clone());
        let (to_member, queue) = mpsc::channel(MAX_WAITING_COMMANDS);
        let own_queue = to_member.downgrade();
        let observer = crawler.visitor.observer.clone();
        let messenger = Messenger::new(self.clone(), &site, observer, snapshot.clone(), own_queue.clone());
        let _messenger = match messenger.spawn(std::mem::replace(&mut crawler.commands, queue), to_member) {
            Ok(thread) => thread,
            Err(cause) => {
                return tracing::error!(
                    site,
                    "the index has stopped, since no thread could be started: {cause}"
                );
            }
        };
        let mut member = Member {
            link: Link::new(&self.redis, TIMEOUT),
            fleet: self,
            site,
            snapshot,
            own_queue,
            unsettled: Backlog::default(),
            last_beat: String::new(),
            in_step_at: Instant::now(),
            last_fault: String::new(),
        };
        let mut turn = Ok(Turn::Follow);
        loop {
            turn = match turn {
                Ok(Turn::Follow) => member.follow(&mut crawler).await,
                Ok(Turn::Crawl) => member.crawl(&mut crawler).await,
                Ok(Turn::Stop) => return,
                Err(error) => member.recover(&mut crawler, error).await,
            };
        }
    }
}

impl Member {
    async fn follow(&mut self, crawler: &mut Crawler) -> Result<Turn> {
        self.take_role(Role::Follower);
        crawler.close();
        let store = Store::open(&crawler.database())?;
        let mut copier = Copier::new(self.fleet.clone(), crawler.visitor.observer.clone(), store);
        self.in_step_at = Instant::now();
        let mut rest = Duration::ZERO;
        loop {
            tokio::time::sleep(rest.max(TICK)).await;
            let mut was_purged = false;
            loop {
                let command = crawler.commands.try_recv();
                was_purged |= matches!(command, Ok(crate::Command::Purge(_)));
                match command.map(|command| Notice::of(&command)) {
                    Ok(Some(notice)) => self.unsettled.add(notice),
                    Ok(None) => return Err(Error::Damaged("a reader could not read it".to_owned())),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return Ok(Turn::Stop),
                }
            }
            if !crawler.database().exists() {
                return Err(Error::Damaged("its file was deleted".to_owned()));
            }
            let is_next = self.fleet.holds_lease();

            rest = Duration::ZERO;
            match self.copy(&mut copier, is_next).await {
                Ok(None) => {}
                Ok(Some((summary, now))) => {
                    let started = Instant::now();
                    self.publish(crawler, &copier.store, &summary, now)?;
                    // Making the files of a large index takes half of the time at most.
                    rest = started.elapsed();
                }
                Err(Fault::Store(error)) => return Err(error),
                Err(fault) => {
                    self.report(&fault);
                    // No other replica can act on the purge.
                    if was_purged {
                        return Ok(Turn::Crawl);
                    }
                }
            }
            if is_next || self.in_step_at.elapsed() >= PATIENCE {
                return Ok(Turn::Crawl);
            }
        }
    }

    /// An index whose writer is gone may be old, so only the next crawler takes it, and carries on from there.
    async fn copy(
        &mut self,
        copier: &mut Copier,
        is_next: bool,
    ) -> std::result::Result<Option<(Summary, Timestamp)>, Fault> {
        let head = Head::read(&self.fleet, &mut self.link).await?;
        let Some(head) = head.filter(|head| head.is_live || is_next) else { return Ok(None) };
        let news = copier.catch_up(&mut self.link, &head).await?;
        if self.is_new_beat(head) {
            self.in_step_at = Instant::now();
            if let Some(acted_on) = self.in_step_at.checked_sub(TIME_TO_ACT) {
                self.unsettled.forget_before(acted_on);
            }
        }
        Ok(news)
    }

    fn is_new_beat(&mut self, head: Head) -> bool {
        head.is_live && std::mem::replace(&mut self.last_beat, head.beat) != self.last_beat
    }

    /// With the crawler's time, since some files hold a date.
    fn publish(&self, crawler: &Crawler, store: &Store, summary: &Summary, now: Timestamp) -> Result<()> {
        let Summary { notes, problem } = summary;
        let built = publish::build(&Source {
            scope: &crawler.visitor.scope,
            store,
            notes,
            origin_robots: &publicity::read_rules(notes.robots.as_deref().unwrap_or_default()),
            problem: problem.as_deref(),
            now,
        })?;
        self.snapshot.store(Arc::new(built.snapshot));
        Ok(())
    }

    async fn crawl(&mut self, crawler: &mut Crawler) -> Result<Turn> {
        crawler.reopen()?;
        let store = Store::open_for_reading(&crawler.database())?;
        if let Some(queue) = self.own_queue.upgrade() {
            for command in self.unsettled.take(queue.capacity()).into_iter().filter_map(Notice::into_command)
            {
                let _ = queue.try_send(command);
            }
        }
        tokio::select! {
            ended = crawler.run_until_failure() => ended.map(|()| Turn::Stop),
            turn = self.share(store) => turn,
        }
    }

    /// Shares the crawl whenever this replica holds the lease. Ends once another one is sharing its own.
    async fn share(&mut self, store: Store) -> Result<Turn> {
        let mut writer = None;
        loop {
            let outcome = if self.fleet.holds_lease() {
                self.write(&mut writer, &store).await.map(|()| Role::Crawler)
            } else {
                writer = None;
                self.take_role(Role::Alone);
                self.hears_another().await.map(|heard| if heard { Role::Follower } else { Role::Alone })
            };
            match outcome {
                Ok(Role::Follower) => {
                    // This replica may have read a newer robots.txt than the one that it is about to copy.
                    self.fleet.outbox.lock().add(Notice::withdrawn(Kind::Robots.main_path()));
                    return Ok(Turn::Follow);
                }
                Ok(role) => self.take_role(role),
                Err(Fault::Store(error)) => return Err(error),
                Err(fault) => {
                    self.report(&fault);
                    self.take_role(Role::Alone);
                    tokio::time::sleep(WAIT_AFTER_FAILED_WRITE).await;
                }
            }
            tokio::time::sleep(TICK).await;
        }
    }

    async fn write(&mut self, slot: &mut Option<Writer>, store: &Store) -> std::result::Result<(), Fault> {
        let mut writer = match slot.take() {
            Some(writer) => writer,
            None => Writer::start(self.fleet.clone(), &mut self.link).await?,
        };
        writer.share(&mut self.link, store, self.snapshot.load_full()).await?;
        *slot = Some(writer);
        Ok(())
    }

    async fn hears_another(&mut self) -> std::result::Result<bool, Fault> {
        let head = Head::read(&self.fleet, &mut self.link).await?;
        Ok(head.is_some_and(|head| !head.beat.starts_with(&self.fleet.name) && self.is_new_beat(head)))
    }

    async fn recover(&mut self, crawler: &mut Crawler, error: Error) -> Result<Turn> {
        self.fleet.may_lead.store(false, Ordering::Relaxed);
        self.fleet.standing.lock().role = Role::Alone;
        crawler.rest_after(error).await;
        if crawler.commands.is_closed() {
            return Ok(Turn::Stop);
        }
        crawler.reopen()?;
        self.fleet.may_lead.store(true, Ordering::Relaxed);
        Ok(Turn::Follow)
    }

    fn take_role(&mut self, role: Role) {
        if std::mem::replace(&mut self.fleet.standing.lock().role, role) == role {
            return;
        }
        let site = &self.site;
        match role {
            Role::Crawler => tracing::info!(site, "this replica crawls for the fleet"),
            Role::Follower => tracing::info!(site, "this replica copies the index from another"),
            Role::Alone => {
                return tracing::warn!(site, "this replica is cut off from the fleet, and crawls for itself");
            }
        }
        self.last_fault.clear();
    }

    /// Once for each cause. A lost connection is the messenger's to report.
    fn report(&mut self, fault: &Fault) {
        let cause = fault.to_string();
        if self.fleet.standing.lock().connected == Some(true) && cause != self.last_fault {
            tracing::warn!(site = self.site, "the index could not be shared through Redis: {cause}");
            self.last_fault = cause;
        }
    }
}
