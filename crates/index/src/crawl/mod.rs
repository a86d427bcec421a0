//! The crawler: keeps the store current and publishes what it holds.

mod chore;
mod free_path;
mod frontier;
pub mod health;
mod pacer;
mod page_visit;
pub mod prompts;
mod record_chore;
mod record_page;
mod schedule;
mod state;
mod survey;
pub mod visitor;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agentedge_fetch::Fetch;
use arc_swap::ArcSwap;
use tokio::sync::mpsc;

use self::health::Health;
use self::schedule::Schedule;
use self::state::State;
pub use self::visitor::FETCH_OUTCOMES;
use self::visitor::Visitor;
use crate::fleet::Fleet;
use crate::store::{Error, Folder, Result, Store};
use crate::{Command, Observer, Scope, Snapshot};

const WAIT_AFTER_STORE_FAILURE: Duration = Duration::from_secs(5);
const STORE_CHECK_GAP: Duration = Duration::from_secs(2);

pub struct Crawler {
    state_dir: PathBuf,
    folder: Folder,
    pub(crate) visitor: Visitor,
    pub(crate) snapshot: Arc<ArcSwap<Snapshot>>,
    pub(crate) commands: mpsc::Receiver<Command>,
    pub(crate) fleet: Option<Arc<Fleet>>,
    schedule: Option<Schedule>,
}

impl Crawler {
    pub(crate) fn open(
        state_dir: &Path,
        scope: Arc<Scope>,
        client: Arc<dyn Fetch>,
        observer: Arc<dyn Observer>,
        snapshot: Arc<ArcSwap<Snapshot>>,
        commands: mpsc::Receiver<Command>,
    ) -> Result<Self> {
        let mut crawler = Self {
            state_dir: state_dir.to_owned(),
            folder: claim(state_dir, &scope)?,
            visitor: Visitor::new(scope, client, observer),
            snapshot,
            commands,
            fleet: None,
            schedule: None,
        };
        crawler.schedule = Some(crawler.open_or_rebuild()?);
        Ok(crawler)
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.folder.database()
    }

    pub(crate) fn health(&self) -> Arc<Health> {
        self.visitor.health.clone()
    }

    /// Runs until the index is dropped. It blocks on SQLite, so give it a thread of its own.
    pub async fn run(mut self) {
        if let Some(fleet) = self.fleet.take() {
            return fleet.run(self).await;
        }
        while let Err(error) = self.run_until_failure().await {
            self.rest_after(error).await;
        }
    }

    /// The last published files keep being served meanwhile.
    pub(crate) async fn rest_after(&mut self, error: Error) {
        let fault = format!("the index has stopped, and will be opened again: {error}");
        tracing::error!(site = self.visitor.scope.urls.root(), "{fault}");
        *self.visitor.health.fault.lock() = Some(fault);
        tokio::time::sleep(WAIT_AFTER_STORE_FAILURE).await;
    }

    /// Opens the store unless it is open, and rebuilds it if need be.
    pub(crate) fn reopen(&mut self) -> Result<()> {
        self.schedule = Some(self.take_schedule()?);
        Ok(())
    }

    /// Leaves the store to another writer.
    pub(crate) fn close(&mut self) {
        self.schedule = None;
    }

    fn take_schedule(&mut self) -> Result<Schedule> {
        let schedule = match self.schedule.take() {
            Some(schedule) => schedule,
            None => self.restore_folder().and_then(|()| self.open_or_rebuild())?,
        };
        *self.visitor.health.fault.lock() = None;
        Ok(schedule)
    }

    pub(crate) async fn run_until_failure(&mut self) -> Result<()> {
        let schedule = self.take_schedule()?;
        let database = self.database();
        // SQLite goes on writing to a deleted file, which no reader can open.
        let deleted = async {
            while database.exists() {
                tokio::time::sleep(STORE_CHECK_GAP).await;
            }
        };
        let ended = tokio::select! {
            ended = schedule.run(&mut self.commands) => ended,
            () = deleted => Err(Error::Damaged("its file was deleted".to_owned())),
        };
        ended.map_err(|error| match error {
            Error::Sqlite(_) if !error.is_damage() => self.folder.unwritable(error),
            other => other,
        })
    }

    /// Makes the folder again if it was deleted. Readers know its path, so no other will do.
    fn restore_folder(&mut self) -> Result<()> {
        if self.database().parent().is_some_and(Path::is_dir) {
            return Ok(());
        }
        let folder = claim(&self.state_dir, &self.visitor.scope)?;
        if folder.database() != self.database() {
            return Err(self.folder.unwritable("it was deleted, and only a restart can make it again"));
        }
        self.folder = folder;
        Ok(())
    }

    fn open_or_rebuild(&self) -> Result<Schedule> {
        let open = || {
            let state =
                State::open(Store::open(&self.folder.database())?, self.visitor.clone(), schedule::now())?;
            Schedule::new(state, self.snapshot.clone())
        };
        let opened = match open() {
            Err(error) if error.is_damage() => {
                let moved_to = self.folder.set_aside()?;
                tracing::error!(?moved_to, cause = ?error.to_string(), "the page store is damaged; it was set aside and will be rebuilt");
                open()
            }
            opened => opened,
        };
        opened.map_err(|error| match error {
            Error::Sqlite(cause) => self.folder.unwritable(cause),
            other => other,
        })
    }
}

fn claim(state_dir: &Path, scope: &Scope) -> Result<Folder> {
    Folder::claim(state_dir, scope.site.public_url.as_ref().unwrap_or(&scope.site.origin))
}
