//! Reads `class` and `id` values for hints at structure and for the scorer's cues.

use std::ops::Range;

use super::hints::{CONVENTIONS, Hints, pair_key};
use crate::scan::{self, key, key_in, spread};

/// A word of a class, an id, a role or a text, as a number. An element's name has the complement.
pub type Cue = u32;

const MAX_CUES: usize = 8;
const CACHE_SLOTS: usize = 512;

#[derive(Clone, Copy, Default)]
pub struct Classes {
    pub hints: Hints,
    count: u32,
    cues: [Cue; MAX_CUES],
}

/// Pages repeat the same class attributes over and over.
pub struct ClassCache {
    slots: Vec<(u64, Classes)>,
}

impl Default for ClassCache {
    fn default() -> Self {
        Self { slots: vec![(0, Classes::default()); CACHE_SLOTS] }
    }
}

impl ClassCache {
    #[inline]
    pub fn read(&mut self, value: &str) -> &Classes {
        let hash = xxhash_rust::xxh3::xxh3_64(value.as_bytes());
        let slot = &mut self.slots[hash as usize % CACHE_SLOTS];
        if slot.0 != hash {
            *slot = (hash, Classes::read(value));
        }
        &slot.1
    }
}

/// The cue of a word, in any case.
pub fn cue(word: &str) -> Cue {
    cue_of_key(key(word))
}

#[inline]
pub fn cue_of_key(key: u64) -> Cue {
    spread(key, Cue::BITS) as Cue
}

/// The words of a name such as `post-body`, `postBody` or `post_body_3`, as ranges of `bytes`.
///
/// A utility class with a variant or an arbitrary value, such as `md:hidden`, applies only at times and has
/// none.
#[inline]
pub fn words_of_name(bytes: &[u8], name: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let start = name.start;
    let [lower, upper, colons, brackets] = scan::masks(bytes, name.clone(), |lanes| {
        [lanes.within(b'a', b'z'), lanes.within(b'A', b'Z'), lanes.any_of([b':']), lanes.any_of([b'['])]
    });
    // A colon at the very end, as in `brush: python`, starts no variant.
    let is_conditional = brackets != 0 || (colons.trailing_zeros() as usize) < name.len().min(64) - 1;
    let letters = if is_conditional { 0 } else { lower | upper };
    let humps = upper & lower << 1 & letters;
    let words = scan::runs(letters & !(letters << 1) | humps, letters & !(letters >> 1) | humps >> 1);
    words.map(move |word| start + word.start..start + word.end)
}

impl Classes {
    pub fn read(value: &str) -> Self {
        let (bytes, conventions) = (value.as_bytes(), &*CONVENTIONS);
        let mut classes = Self::default();
        let mut start = 0;
        while start < bytes.len() {
            let name = start..scan::find(bytes, start, scan::Lanes::blank);
            start = name.end + 1;
            if name.is_empty() {
                continue;
            }
            let mut hints = conventions.get(key_in(bytes, name.clone())).whole;
            let (mut previous, mut meaning) = (0, conventions.get(0));
            for word in words_of_name(bytes, name) {
                let key = key_in(bytes, word.clone());
                if meaning.starts_pair {
                    hints |= conventions.get(pair_key(previous, key)).anywhere;
                }
                meaning = conventions.get(key);
                hints |= if previous == 0 { meaning.anywhere | meaning.first } else { meaning.anywhere };
                previous = key;
                classes.add(cue_of_key(key), word.len() > 1);
            }
            hints |= meaning.last;
            classes.hints |= if hints.contains(Hints::INDIRECT) { Hints::empty() } else { hints };
        }
        classes
    }

    #[inline]
    fn add(&mut self, cue: Cue, is_wanted: bool) {
        let is_known = self.cues.iter().fold(false, |found, &known| found | (known == cue));
        if let Some(free) = self.cues.get_mut(self.count as usize) {
            let is_new = is_wanted & !is_known;
            *free = if is_new { cue } else { 0 };
            self.count += u32::from(is_new);
        }
    }

    /// Copies all the slots and then cuts them back, which needs no call to `memcpy`.
    #[inline]
    pub fn append_cues_to(&self, cues: &mut Vec<Cue>) {
        let end = cues.len() + self.count as usize;
        cues.extend_from_slice(&self.cues);
        cues.truncate(end);
    }
}
