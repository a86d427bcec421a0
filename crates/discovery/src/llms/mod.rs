//! llms.txt, its nested files, and the Markdown map of the site.
//!
//! The stages: [`Identity`] names the site; `entries` words a line for each page; [`Outline`] sorts the
//! lines into languages and sections; `layout` fits the sections into files.

mod entries;
mod identity;
mod languages;
mod layout;
mod map;
mod order;
mod outline;
mod paths;
mod titles;

pub(crate) use identity::Identity;
pub(crate) use layout::index_files;
pub(crate) use map::markdown_map;
pub(crate) use outline::Outline;

use std::collections::HashMap;
use std::hash::Hash;

/// Every file is shorter than this. Counting bytes keeps it under 50,000 characters however they are counted.
const MAX_FILE_BYTES: usize = 50_000;

fn tally<T: Hash + Eq>(items: impl IntoIterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    for item in items {
        *counts.entry(item).or_default() += 1;
    }
    counts
}

/// The most frequent item and its count. A tie goes to the smaller item, so that the result is repeatable.
fn most_common<T: Hash + Ord>(items: impl IntoIterator<Item = T>) -> Option<(T, usize)> {
    tally(items).into_iter().max_by(|a, b| a.1.cmp(&b.1).then_with(|| b.0.cmp(&a.0)))
}

/// Groups items by key, keeping the order in which keys and items first appear.
fn group_by<K: Hash + Eq + Clone, T>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<(K, Vec<T>)> {
    let mut positions = HashMap::new();
    let mut groups: Vec<(K, Vec<T>)> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert_with_key(|key| {
            groups.push((key.clone(), Vec::new()));
            groups.len() - 1
        });
        groups[position].1.push(item);
    }
    groups
}
