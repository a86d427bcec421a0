//! llms-full.txt: planned when the index is published, and streamed from the store on request.

use std::path::PathBuf;
use std::sync::Arc;

use agentedge_discovery::{files, llms_full};
use tokio::sync::mpsc;
use xxhash_rust::xxh3::Xxh3;

use crate::store::{Error, Result, Store};
use crate::{Command, Scope};

const BATCH_BYTES: usize = 128 * 1024;

/// A page's text in the store.
pub(crate) struct Part {
    pub id: i64,
    pub hash: i64,
    pub size: u64,
}

struct Entry {
    id: i64,
    title: Option<String>,
    url: String,
}

pub struct FullText {
    head: String,
    entries: Vec<Entry>,
    /// Says that the file was cut, if it was.
    tail: String,
    /// Changes whenever the text does.
    pub hash: u64,
}

impl FullText {
    /// `parts` go with `site.pages`, one for one.
    pub(crate) fn plan(scope: &Scope, site: &files::Site, parts: &[Part], llms_txt: Option<&str>) -> Self {
        let cap = scope.site.discovery.llms_full_size;
        let notice = |included| llms_full::cut_notice(included, parts.len(), cap, llms_txt);
        let head = llms_full::head(site);
        let mut room = cap.saturating_sub((head.len() + notice(parts.len()).len()) as u64);
        let mut hasher = Xxh3::new();
        let mut entries = Vec::new();
        for (page, part) in site.pages.iter().zip(parts) {
            let entry =
                Entry { id: part.id, title: page.title.clone(), url: scope.urls.url(&page.target).into() };
            // A page that does not fit is passed over whole, and smaller ones after it may still fit.
            let Some(left) = room.checked_sub(part.size) else { continue };
            let frame = llms_full::entry(entry.title.as_deref(), &entry.url, "-");
            let Some(left) = left.checked_sub(frame.len() as u64) else { continue };
            room = left;
            hasher.update(frame.as_bytes());
            hasher.update(&part.hash.to_le_bytes());
            entries.push(entry);
        }
        let tail = if entries.len() < parts.len() { notice(entries.len()) } else { String::new() };
        hasher.update(head.as_bytes());
        hasher.update(tail.as_bytes());
        Self { head, entries, tail, hash: hasher.digest() }
    }
}

pub struct FullTextReader {
    /// Away while a batch is being read, and gone after the last.
    cursor: Option<Cursor>,
    commands: mpsc::Sender<Command>,
}

struct Cursor {
    text: Arc<FullText>,
    database: PathBuf,
    // In a mutex only to be `Sync`, which the request's future must be.
    store: parking_lot::Mutex<Option<Store>>,
    next: usize,
}

impl FullTextReader {
    pub(crate) fn new(text: Arc<FullText>, database: PathBuf, commands: mpsc::Sender<Command>) -> Self {
        Self { cursor: Some(Cursor { text, database, store: Default::default(), next: 0 }), commands }
    }

    /// The next pages, or `None` after the last.
    pub async fn batch(&mut self) -> Result<Option<String>> {
        let Some(mut cursor) = self.cursor.take() else { return Ok(None) };
        let read = tokio::task::spawn_blocking(move || cursor.read().map(|batch| (batch, cursor))).await;
        let (batch, cursor) =
            read.map_err(|cause| Error::Damaged(cause.to_string())).flatten().inspect_err(|_| {
                let _ = self.commands.try_send(Command::CheckStore);
            })?;
        self.cursor = Some(cursor).filter(|cursor| cursor.next < cursor.text.entries.len());
        Ok(Some(batch))
    }
}

impl Cursor {
    /// Each page is read by itself, so a slow client holds no transaction, and a page withdrawn meanwhile is left out.
    fn read(&mut self) -> Result<String> {
        let mut batch = String::new();
        let store = match self.store.get_mut() {
            Some(store) => store,
            unopened => {
                batch.push_str(&self.text.head);
                unopened.insert(Store::open_for_reading(&self.database)?)
            }
        };
        while batch.len() < BATCH_BYTES
            && let Some(entry) = self.text.entries.get(self.next)
        {
            if let Some(markdown) = store.markdown(entry.id)? {
                batch.push_str(&llms_full::entry(entry.title.as_deref(), &entry.url, &markdown));
            }
            self.next += 1;
        }
        if self.next == self.text.entries.len() {
            batch.push_str(&self.text.tail);
        }
        Ok(batch)
    }
}
