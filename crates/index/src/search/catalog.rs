//! The public pages as one snapshot lists them. Nothing outside it is found, listed or read.

use std::collections::BTreeSet;

use super::words::Language;
use crate::store::StoredPage;

pub struct Entry {
    pub target: Box<str>,
    pub size: u64,
}

#[derive(Default)]
pub struct Catalog {
    /// In the site's order.
    pub(super) entries: Vec<Entry>,
    /// The store's ids in order, each with its page's position in `entries`.
    pub(super) positions: Vec<(i64, usize)>,
    pub(super) languages: Vec<Language>,
    pub(super) mean_size: f32,
}

impl Catalog {
    pub fn of(pages: &[StoredPage]) -> Self {
        let languages: BTreeSet<_> =
            pages.iter().map(|page| Language::of(page.facts.language.as_deref())).collect();
        let mut positions: Vec<_> = pages.iter().map(|page| page.id).zip(0..).collect();
        positions.sort_unstable();
        Self {
            entries: pages
                .iter()
                .map(|page| Entry { target: page.target.as_str().into(), size: page.size })
                .collect(),
            positions,
            languages: languages.into_iter().collect(),
            mean_size: (pages.iter().map(|page| page.size).sum::<u64>() / pages.len().max(1) as u64).max(1)
                as f32,
        }
    }

    /// The positions of the public pages among `ids`, which ascend.
    pub(super) fn positions_of(&self, ids: Vec<i64>) -> impl Iterator<Item = usize> {
        let mut rest = self.positions.iter().peekable();
        ids.into_iter().filter_map(move |wanted| {
            while rest.next_if(|(id, _)| *id < wanted).is_some() {}
            rest.next_if(|(id, _)| *id == wanted).map(|(_, position)| *position)
        })
    }
}
