//! The order of one round of chores. No I/O.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::chore::Chore;

const MAX_SITEMAPS: usize = 1000;
const MAX_SITEMAP_DEPTH: u32 = 4;
/// How often a chore is tried while the origin asks for patience.
const MAX_TRIES: u32 = 3;

/// How a sitemap came to be known.
#[derive(Clone, Copy, PartialEq)]
pub struct SitemapLead {
    pub depth: u32,
    pub guessed: bool,
}

#[derive(Default)]
pub struct Survey {
    pub started_at: i64,
    /// The chore at the front stays there until it is done.
    waiting: VecDeque<Chore>,
    tries: HashMap<Chore, u32>,
    sitemap_leads: HashMap<String, SitemapLead>,
    pub sitemaps: BTreeMap<String, bool>,
    pub listed_pages: usize,
    pub had_trouble: bool,
    pub sitemaps_failed: bool,
    pub ended: bool,
}

impl Survey {
    pub fn new(started_at: i64) -> Self {
        let mut survey = Self { started_at, ..Self::default() };
        survey.add(Chore::Robots);
        survey
    }

    pub fn next(&self) -> Option<&Chore> {
        self.waiting.front()
    }

    /// Adds a chore, unless this survey has already had it.
    pub fn add(&mut self, chore: Chore) {
        if !self.tries.contains_key(&chore) {
            self.tries.insert(chore.clone(), 0);
            self.waiting.push_back(chore);
        }
    }

    /// Has a chore done next, even if it was done before.
    pub fn repeat(&mut self, chore: Chore) {
        self.waiting.retain(|waiting| *waiting != chore);
        self.tries.insert(chore.clone(), 0);
        self.waiting.push_front(chore);
    }

    /// Sitemaps go before the remaining probes, since the pages wait for them.
    pub fn add_sitemap(&mut self, target: &str, lead: SitemapLead) {
        let is_new = !self.sitemap_leads.contains_key(target);
        if is_new && lead.depth <= MAX_SITEMAP_DEPTH && self.sitemap_leads.len() < MAX_SITEMAPS {
            self.sitemap_leads.insert(target.to_owned(), lead);
            let last_before =
                self.waiting.iter().rposition(|chore| matches!(chore, Chore::Sitemap(_) | Chore::MadeUpPage));
            self.waiting
                .insert(last_before.map_or(0, |position| position + 1), Chore::Sitemap(target.to_owned()));
        }
    }

    pub fn sitemap_lead(&self, target: &str) -> SitemapLead {
        self.sitemap_leads.get(target).copied().unwrap_or(SitemapLead { depth: 0, guessed: true })
    }

    pub fn done(&mut self, chore: &Chore) {
        self.waiting.retain(|waiting| waiting != chore);
    }

    /// Notes a failure, and gives the chore up unless it is worth another try.
    pub fn failed(&mut self, chore: &Chore, worth_retrying: bool) {
        let tries = self.tries.entry(chore.clone()).or_default();
        *tries += 1;
        if !worth_retrying || *tries >= MAX_TRIES {
            self.had_trouble = true;
            self.sitemaps_failed |= matches!(chore, Chore::Sitemap(_));
            self.done(chore);
        }
    }

    pub fn awaits(&self, kind: impl Fn(&Chore) -> bool) -> bool {
        self.waiting.iter().any(kind)
    }

    pub fn has_had(&self, chore: &Chore) -> bool {
        self.tries.contains_key(chore)
    }

    pub fn has_asked_for(&self, target: &str) -> bool {
        self.tries.keys().any(|chore| chore.target() == target)
    }
}
