//! The crawler: keeps the store current and publishes what it holds.

mod chore;
mod frontier;
mod pacer;
mod page_visit;
mod record_chore;
mod record_page;
mod schedule;
mod state;
mod survey;
pub mod visitor;

use std::sync::Arc;
use std::time::Duration;

use agentedge_fetch::Fetch;
use arc_swap::ArcSwap;
use tokio::sync::mpsc;

use self::schedule::Schedule;
use self::state::State;
pub use self::visitor::FETCH_OUTCOMES;
use self::visitor::Visitor;
use crate::store::{Error, Folder, Result, Store};
use crate::{Command, Observer, Scope, Snapshot};

const WAIT_AFTER_STORE_FAILURE: Duration = Duration::from_secs(5);

pub struct Crawler {
    folder: Folder,
    visitor: Visitor,
    snapshot: Arc<ArcSwap<Snapshot>>,
    commands: mpsc::Receiver<Command>,
    schedule: Option<Schedule>,
}

impl Crawler {
    pub(crate) fn open(
        folder: Folder,
        scope: Arc<Scope>,
        client: Arc<dyn Fetch>,
        observer: Arc<dyn Observer>,
        snapshot: Arc<ArcSwap<Snapshot>>,
        commands: mpsc::Receiver<Command>,
    ) -> Result<Self> {
        let mut crawler = Self {
            folder,
            visitor: Visitor::new(scope, client, observer),
            snapshot,
            commands,
            schedule: None,
        };
        crawler.schedule = Some(crawler.open_or_rebuild()?);
        Ok(crawler)
    }

    /// Runs until the index is dropped. It blocks on SQLite, so give it a thread of its own.
    pub async fn run(mut self) {
        loop {
            let opened = self.schedule.take().map_or_else(|| self.open_or_rebuild(), Ok);
            let ended = match opened {
                Ok(schedule) => schedule.run(&mut self.commands).await,
                Err(error) => Err(error),
            };
            let Err(error) = ended else { return };
            // The last published files keep being served meanwhile.
            tracing::error!(
                site = self.visitor.scope.urls.root(),
                "the index has stopped, and will be opened again: {error}"
            );
            tokio::time::sleep(WAIT_AFTER_STORE_FAILURE).await;
        }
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
