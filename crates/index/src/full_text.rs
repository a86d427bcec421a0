//! llms-full.txt: planned when the index is published, and read from the store in parts.

use std::path::Path;
use std::sync::Arc;

use agentedge_discovery::{files, llms_full};
use agentedge_page::Scope;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use crate::store::{Result, Store};

const PART_BYTES: u64 = 128 * 1024;

/// A page's text in the store.
pub(crate) struct Body {
    pub id: i64,
    pub hash: i64,
    pub size: u64,
}

#[derive(Clone)]
struct Entry {
    id: i64,
    hash: i64,
    title: Option<String>,
    target: String,
    url: String,
}

/// Some whole pages of the file.
#[derive(Clone, Default)]
pub struct Part {
    pub(crate) head: String,
    entries: Vec<Entry>,
    /// Says that the file was cut, if it was.
    tail: String,
    /// Changes whenever the text does.
    pub hash: u64,
    /// About how many bytes it has.
    pub size: u64,
}

pub struct FullText {
    pub parts: Vec<Arc<Part>>,
    /// Changes whenever the text does.
    pub hash: u64,
}

impl FullText {
    /// `bodies` go with `site.pages`, one for one.
    pub(crate) fn plan(
        scope: &Scope,
        site: &files::SiteInfo,
        bodies: &[Body],
        llms_txt: Option<&str>,
    ) -> Self {
        let cap = scope.site.discovery.llms_full_size;
        let notice = |included| llms_full::cut_notice(included, bodies.len(), cap, llms_txt);
        let mut part = Part { head: llms_full::head(site), ..Part::default() };
        let mut room = cap.saturating_sub((part.head.len() + notice(bodies.len()).len()) as u64);
        let (mut parts, mut hasher, mut included) = (Vec::new(), Xxh3::new(), 0);
        for (page, body) in site.pages.iter().zip(bodies) {
            // A page that does not fit is passed over whole, and smaller ones after it may still fit.
            let Some(left) = room.checked_sub(body.size) else { continue };
            let frame = llms_full::entry(page.title.as_deref(), scope.urls.url(&page.target).as_str(), "-");
            let Some(left) = left.checked_sub(frame.len() as u64) else { continue };
            if part.size >= PART_BYTES {
                parts.push(std::mem::take(&mut part).finish(std::mem::take(&mut hasher)));
            }
            (part.size, room, included) = (part.size + room - left, left, included + 1);
            hasher.update(frame.as_bytes());
            hasher.update(&body.hash.to_le_bytes());
            let url = scope.urls.url(&page.target).into();
            part.entries.push(Entry {
                id: body.id,
                hash: body.hash,
                title: page.title.clone(),
                target: page.target.clone(),
                url,
            });
        }
        part.tail = if included < bodies.len() { notice(included) } else { String::new() };
        parts.push(part.finish(hasher));
        let mut hasher = Xxh3::new();
        parts.iter().for_each(|part| hasher.update(&part.hash.to_le_bytes()));
        Self { parts, hash: hasher.digest() }
    }

    /// Parts leave out what is not public as they are read, so only the head and the validator have to change.
    pub(crate) fn without(&self, targets: &[&str], quotes: &files::Quotes) -> Self {
        let mut parts = self.parts.clone();
        if let Some(first) = parts.first_mut()
            && let Some(head) = quotes.without(&first.head, targets)
        {
            let hash = xxh3_64_with_seed(head.as_bytes(), first.hash);
            *first = Arc::new(Part { head, hash, ..Part::clone(first) });
        }
        Self { parts, hash: xxh3_64_with_seed(targets.concat().as_bytes(), self.hash) }
    }
}

impl Part {
    fn finish(self, mut hasher: Xxh3) -> Arc<Self> {
        hasher.update(self.head.as_bytes());
        hasher.update(self.tail.as_bytes());
        Arc::new(Self { hash: hasher.digest(), ..self })
    }

    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.target.as_str())
    }

    /// Its text without the pages that have left since it was planned, and whether it is just as planned.
    pub(crate) fn read(&self, database: &Path, is_public: impl Fn(&str) -> bool) -> Result<(String, bool)> {
        let store = Store::open_for_reading(database)?;
        let (mut text, mut is_as_planned) = (self.head.clone(), true);
        for entry in &self.entries {
            let found = store.markdown_and_hash(entry.id)?.filter(|_| is_public(&entry.target));
            is_as_planned &= found.as_ref().is_some_and(|(_, hash)| *hash == entry.hash);
            text.extend(
                found.map(|(markdown, _)| llms_full::entry(entry.title.as_deref(), &entry.url, &markdown)),
            );
        }
        Ok((text + &self.tail, is_as_planned))
    }
}
