//! The known URLs, in the order in which they are due.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Index;
use std::sync::Arc;

use agentedge_page::Withheld;
use foldhash::HashMap;

use super::rank;
use crate::store::{PageRecord, State};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    Purged,
    /// Pages that have left, and are expected back.
    Left,
    /// Public pages and start pages.
    Refresh,
    /// The rest, which are visited only while `max_pages` leaves room.
    Other,
}

impl Queue {
    fn of(page: &PageRecord) -> Self {
        match page.state {
            State::Withheld(Withheld::Purged) if page.failures == 0 => Self::Purged,
            State::Withheld(_) if page.left_at.is_some() => Self::Left,
            _ if page.is_verified() || rank::is_start(page.rank) => Self::Refresh,
            _ => Self::Other,
        }
    }
}

#[derive(Default)]
pub struct Table {
    pages: BTreeMap<i64, PageRecord>,
    ids: HashMap<Arc<str>, i64>,
    /// The pages that call another canonical, by its target.
    duplicates: BTreeSet<(Box<str>, i64)>,
    /// For each [`Queue`]: the time, rank and id of its pages.
    queues: [BTreeSet<(i64, i64, i64)>; 4],
    verified: usize,
    places: usize,
    unreached: usize,
    last_id: i64,
    changed: BTreeSet<i64>,
    removed: Vec<i64>,
    /// The first links that were turned away, for the operator to see. They are not stored.
    pub skipped: BTreeMap<Box<str>, Skip>,
}

/// Why a link was turned away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// robots.txt, `exclude` or `skip`.
    Rule,
    Query,
    Trap,
    NoRoom,
}

impl Index<i64> for Table {
    type Output = PageRecord;

    fn index(&self, id: i64) -> &PageRecord {
        &self.pages[&id]
    }
}

impl Table {
    pub fn new(records: Vec<PageRecord>, last_id: i64) -> Self {
        let mut table = Self { last_id, ..Self::default() };
        records.into_iter().for_each(|page| table.put(page));
        table
    }

    pub fn iter(&self) -> impl Iterator<Item = &PageRecord> {
        self.pages.values()
    }

    /// Whether the copy with this hash is the page's current one.
    pub fn shows(&self, id: i64, hash: i64) -> bool {
        self.get(id).is_some_and(|page| page.hash == Some(hash))
    }

    pub fn is_verified(&self, target: &str) -> bool {
        self.ids.get(target).and_then(|id| self.get(*id)).is_some_and(PageRecord::is_verified)
    }

    pub(super) fn len(&self) -> usize {
        self.pages.len()
    }

    pub fn verified(&self) -> usize {
        self.verified
    }

    /// How much of `max_pages` is taken.
    pub fn places(&self) -> usize {
        self.places
    }

    pub(super) fn has_unreached(&self) -> bool {
        self.unreached > 0
    }

    pub(super) fn get(&self, id: i64) -> Option<&PageRecord> {
        self.pages.get(&id)
    }

    pub(super) fn find(&self, target: &str) -> Option<&PageRecord> {
        self.get(*self.ids.get(target)?)
    }

    /// The pages that call `target` canonical.
    pub(super) fn duplicates_of(&self, target: &str) -> impl Iterator<Item = &PageRecord> {
        self.duplicates.range((target.into(), i64::MIN)..=(target.into(), i64::MAX)).map(|(_, id)| &self[*id])
    }

    pub(super) fn queue(&self, queue: Queue) -> impl Iterator<Item = &PageRecord> {
        self.queues[queue as usize].iter().map(|(.., id)| &self[*id])
    }

    pub(super) fn ids_where(&self, wanted: impl Fn(&PageRecord) -> bool) -> Vec<i64> {
        self.iter().filter(|page| wanted(page)).map(|page| page.id).collect()
    }

    /// Up to `count` ids, in the site's order.
    pub(super) fn first_where(&self, count: usize, wanted: impl Fn(&PageRecord) -> bool) -> Vec<i64> {
        let mut first = BTreeSet::new();
        for page in self.iter().filter(|page| wanted(page)) {
            first.insert((page.rank, page.id));
            if first.len() > count {
                first.pop_last();
            }
        }
        first.into_iter().map(|(_, id)| id).collect()
    }

    pub(super) fn add(&mut self, target: &str, rank: i64, chain: u32) -> i64 {
        self.last_id += 1;
        self.put(PageRecord {
            id: self.last_id,
            target: target.into(),
            rank,
            chain,
            ..PageRecord::default()
        });
        self.changed.insert(self.last_id);
        self.last_id
    }

    pub(super) fn update(&mut self, id: i64, change: impl FnOnce(&mut PageRecord)) {
        let Some(old) = self.get(id) else { return };
        let mut page = old.clone();
        change(&mut page);
        if page != *old {
            self.take(id);
            self.put(page);
            self.changed.insert(id);
        }
    }

    pub(super) fn update_all(
        &mut self,
        wanted: impl Fn(&PageRecord) -> bool,
        change: impl Fn(&mut PageRecord),
    ) {
        self.ids_where(wanted).into_iter().for_each(|id| self.update(id, &change));
    }

    pub(super) fn remove(&mut self, id: i64) -> Option<PageRecord> {
        self.changed.remove(&id);
        self.removed.push(id);
        self.take(id)
    }

    /// The ids removed and the records changed since the last call.
    pub(super) fn take_changes(&mut self) -> (Vec<i64>, Vec<PageRecord>) {
        let changed = std::mem::take(&mut self.changed).into_iter().map(|id| self[id].clone()).collect();
        (std::mem::take(&mut self.removed), changed)
    }

    fn put(&mut self, page: PageRecord) {
        self.queues[Queue::of(&page) as usize].insert((page.due_at, page.rank, page.id));
        self.verified += usize::from(page.is_verified());
        self.unreached += usize::from(!rank::is_reached(page.rank));
        self.places += usize::from(takes_place(&page));
        self.duplicates.extend(page.canonical.clone().map(|canonical| (canonical, page.id)));
        self.ids.insert(page.target.clone(), page.id);
        self.pages.insert(page.id, page);
    }

    fn take(&mut self, id: i64) -> Option<PageRecord> {
        let page = self.pages.remove(&id)?;
        self.queues[Queue::of(&page) as usize].remove(&(page.due_at, page.rank, page.id));
        self.verified -= usize::from(page.is_verified());
        self.unreached -= usize::from(!rank::is_reached(page.rank));
        self.places -= usize::from(takes_place(&page));
        if let Some(canonical) = &page.canonical {
            self.duplicates.remove(&(canonical.clone(), id));
        }
        self.ids.remove(&page.target);
        Some(page)
    }
}

/// A page that the new start pages have not led to yet keeps no other out.
fn takes_place(page: &PageRecord) -> bool {
    page.has_place() && rank::is_reached(page.rank)
}
