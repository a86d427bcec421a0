//! New text that several pages suddenly share, as they do behind a maintenance page.

use std::collections::{BTreeMap, VecDeque};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::MINUTE;
use crate::store::{PageCopy, PageRecord};

const REMEMBERED_FOR: i64 = 10 * MINUTE;
const MAX_CHANGES: usize = 512;
const MAX_DISPUTES: usize = 256;
const MAX_WORDS: usize = 500;
const PART_BITS: u32 = 28;
const PART_MASK: u64 = (1 << PART_BITS) - 1;

/// A page's title and heading, its text, and the order of its size, in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint(pub i64);

impl Fingerprint {
    pub fn of(copy: &PageCopy) -> Self {
        let names = [&copy.facts.title, &copy.facts.heading].map(|name| name.as_deref().unwrap_or_default());
        // A title may count the visitors or the unread posts.
        let title = xxh3_64(names.join("\n").replace(|it: char| it.is_ascii_digit(), "").as_bytes());
        // A layout may put each page's own name around a maintenance notice.
        let lines = copy.markdown.lines().filter(|line| !line.starts_with("# ")).take(MAX_WORDS);
        let lines = lines.map(|line| {
            names
                .iter()
                .filter(|name| !name.is_empty())
                .fold(line.to_owned(), |line, name| line.replace(name, ""))
        });
        let body = lines.collect::<Vec<_>>().join("\n");
        let mut text = Xxh3::new();
        // A maintenance page may tell the time, a request's id or the path that was asked for.
        let varies = |word: &str| word.bytes().filter(u8::is_ascii_digit).count() >= 4 || word.contains('/');
        let words = body.split_whitespace().filter(|word| !varies(word));
        words.take(MAX_WORDS).for_each(|word| text.update(word.as_bytes()));
        let size = u64::from((copy.markdown.len() + 1).ilog2());
        Self(
            (size << (2 * PART_BITS) | (title & PART_MASK) << PART_BITS | text.digest() & PART_MASK)
                .cast_signed(),
        )
    }

    /// A copy from before there were fingerprints gets one that only its duplicates share.
    pub fn last_of(page: &PageRecord) -> Option<Self> {
        page.fingerprint.or(page.hash).map(Self)
    }

    pub fn title(self) -> u64 {
        self.0.cast_unsigned() >> PART_BITS & PART_MASK
    }

    pub fn text(self) -> u64 {
        self.0.cast_unsigned() & PART_MASK
    }

    /// One for the title with the text, and one for the text alone, as in a layout that keeps each page's title.
    fn keys(self) -> [u64; 2] {
        [(self.title() + 1) << PART_BITS | self.text(), self.text()]
    }

    /// Whether it looks like another page, rather than an edit.
    pub fn replaces(self, old: Self) -> bool {
        self.title() != old.title()
            || self.text() != old.text() && self.0 >> (2 * PART_BITS) < old.0 >> (2 * PART_BITS)
    }
}

/// A page's new title or text.
#[derive(Clone, Copy)]
pub struct Change {
    pub id: i64,
    pub old: Option<Fingerprint>,
    pub new: Fingerprint,
    pub at: i64,
}

impl Change {
    /// The keys that are new on this page, each with what it replaces.
    fn new_keys(&self) -> impl Iterator<Item = (u64, Option<u64>)> {
        let (new, old) = (self.new.keys(), self.old.map(Fingerprint::keys));
        (0..2).map(move |part| (new[part], old.map(|old| old[part]))).filter(|(new, old)| Some(*new) != *old)
    }

    /// Pages that were alike before, as two spellings of one page are, may well change alike.
    fn shared_with(&self, other: &Self) -> Option<u64> {
        let mut keys = self.new_keys().filter(|_| self.id != other.id);
        keys.find(|(key, old)| {
            other.new_keys().any(|(theirs, their_old)| theirs == *key && their_old != *old)
        })
        .map(|(key, _)| key)
    }
}

pub enum Judgement {
    Own,
    /// Two pages that were not known before are the same. Real sites have duplicates too.
    Duplicate {
        of: i64,
        is_first: bool,
    },
    /// It is not believed yet, and neither are the same changes to the `others`.
    Disputed {
        key: u64,
        others: Vec<Change>,
    },
}

#[derive(Default)]
pub struct SharedText {
    changes: VecDeque<Change>,
    /// For each shared key, when it was last seen and whether it is believed.
    disputes: BTreeMap<u64, (i64, bool)>,
}

impl SharedText {
    /// After a restart it is not known which of the latest copies were changes, so each is taken for one.
    pub fn resume<'a>(pages: impl Iterator<Item = &'a PageRecord>, now: i64) -> Self {
        let recent = pages.filter(|page| page.is_verified() && now < page.answered_at + REMEMBERED_FOR);
        let change = |page: &PageRecord| {
            Some(Change { id: page.id, old: None, new: Fingerprint(page.fingerprint?), at: page.answered_at })
        };
        let mut changes: Vec<Change> = recent.filter_map(change).collect();
        changes.sort_by_key(|change| change.at);
        changes.drain(..changes.len().saturating_sub(MAX_CHANGES));
        Self { changes: changes.into(), ..Self::default() }
    }

    pub fn judge(&mut self, change: Change) -> Judgement {
        if change.new_keys().next().is_none() {
            return Judgement::Own;
        }
        self.changes.retain(|other| other.id != change.id && change.at < other.at + REMEMBERED_FOR);
        self.disputes
            .retain(|_, (seen_at, is_believed)| !*is_believed || change.at < *seen_at + REMEMBERED_FOR);
        let verdicts = || change.new_keys().filter_map(|(key, _)| Some((key, self.disputes.get(&key)?.1)));
        let is_believed = verdicts().any(|(_, is_believed)| is_believed);
        let known = verdicts().map(|(key, _)| key).next();
        let key = known.or_else(|| self.changes.iter().find_map(|other| change.shared_with(other)));
        if let Some(key) = key {
            self.disputes.insert(key, (change.at, is_believed));
            if self.disputes.len() > MAX_DISPUTES {
                let oldest = self.disputes.iter().min_by_key(|(_, (seen_at, _))| *seen_at);
                oldest.map(|(key, _)| *key).and_then(|key| self.disputes.remove(&key));
            }
            if !is_believed {
                let has_key = |other: &Change| other.new_keys().any(|(theirs, _)| theirs == key);
                let (others, rest): (Vec<_>, Vec<_>) = self.changes.iter().partition(|other| has_key(other));
                self.changes = rest.into();
                return Judgement::Disputed { key, others };
            }
        }
        let mut same =
            self.changes.iter().filter(|other| other.old.is_none() && other.new.text() == change.new.text());
        let judgement = match same.next().filter(|_| change.old.is_none()) {
            Some(other) => Judgement::Duplicate { of: other.id, is_first: same.next().is_none() },
            None => Judgement::Own,
        };
        if self.changes.len() >= MAX_CHANGES {
            self.changes.pop_front();
        }
        self.changes.push_back(change);
        judgement
    }

    pub fn forget(&mut self, id: i64) {
        self.changes.retain(|change| change.id != id);
    }

    pub fn believe(&mut self, key: u64, now: i64) {
        self.disputes.insert(key, (now, true));
    }

    /// The pages whose title or text became another one since then.
    pub fn pages_since(&self, since: i64) -> Vec<i64> {
        self.changes
            .iter()
            .filter(|change| change.at >= since && change.old.is_some())
            .map(|it| it.id)
            .collect()
    }
}
