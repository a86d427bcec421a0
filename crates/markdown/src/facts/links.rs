//! Collects a page's links for a crawler.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use crate::Link;
use crate::html::StartTag;
use crate::text::has_token;
use crate::urls::Urls;

const MAX_LINKS: usize = 50_000;
const MAX_TOTAL_BYTES: usize = 6 << 20;

#[derive(Default)]
pub struct Links {
    list: Vec<Link>,
    index_by_hash: HashMap<u64, usize>,
    bytes: usize,
}

impl Links {
    pub fn add(&mut self, tag: &StartTag, urls: &Urls) {
        if self.list.len() == MAX_LINKS || self.bytes > MAX_TOTAL_BYTES {
            return;
        }
        let Some(mut url) =
            tag.get("href").or_else(|| tag.get("src")).and_then(|target| urls.web_url(&target))
        else {
            return;
        };
        url.set_fragment(None);
        let nofollow = tag.raw("rel").is_some_and(|relation| has_token(relation, "nofollow"));
        match self.index_by_hash.entry(xxhash_rust::xxh3::xxh3_64(url.as_str().as_bytes())) {
            Entry::Occupied(seen) => self.list[*seen.get()].nofollow &= nofollow,
            Entry::Vacant(unseen) => {
                unseen.insert(self.list.len());
                self.bytes += url.as_str().len();
                // The copy has no spare capacity, where the original has room for its fragment and more.
                self.list.push(Link { url: url.clone(), nofollow });
            }
        }
    }

    pub fn into_list(self) -> Vec<Link> {
        self.list
    }
}
