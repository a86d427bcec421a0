//! Hashes the names of elements, attributes and classes, so that they compare as numbers.

use std::hash::{BuildHasher, Hasher, RandomState};
use std::ops::Range;
use std::sync::LazyLock;

use crate::simd::{WIDTH, padded};

const MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// Folds a name into a number, ignoring ASCII case. Names of up to eight letters never collide.
#[inline(always)]
pub const fn key(name: &str) -> u64 {
    key_of_bytes(name.as_bytes())
}

/// For a literal, this compiles to a constant.
#[inline(always)]
const fn key_of_bytes(mut bytes: &[u8]) -> u64 {
    let mut key = 0_u64;
    while let Some((chunk, rest @ [_, ..])) = bytes.split_first_chunk() {
        key = (key ^ fold(u128::from_le_bytes(*chunk), WIDTH)).wrapping_mul(MULTIPLIER).rotate_left(29);
        bytes = rest;
    }
    key ^ fold(padded(bytes), bytes.len())
}

/// Folds the first `length` bytes of `chunk`, in lower case.
#[inline(always)]
const fn fold(chunk: u128, length: usize) -> u64 {
    const FIRST_BYTES: &[u128; WIDTH + 1] = &{
        let mut masks = [0; WIDTH + 1];
        let mut count = 1;
        while count <= WIDTH {
            masks[count] = masks[count - 1] << 8 | 0xff;
            count += 1;
        }
        masks
    };
    let chunk = (chunk | u128::from_le_bytes([0x20; WIDTH])) & FIRST_BYTES[length];
    chunk as u64 ^ ((chunk >> 64) as u64).wrapping_mul(MULTIPLIER).rotate_left(31)
}

/// The [`key`] of a part of `bytes`. Reading past the part saves the branches on its length.
#[inline(always)]
pub fn key_in(bytes: &[u8], range: Range<usize>) -> u64 {
    match bytes[range.start..].first_chunk() {
        Some(chunk) if range.len() <= WIDTH => key_at_start(chunk, range.len()),
        _ => key_of_bytes(&bytes[range]),
    }
}

/// The [`key`] of the first `length` bytes of `chunk`.
#[inline(always)]
pub fn key_at_start(chunk: &[u8; WIDTH], length: usize) -> u64 {
    fold(u128::from_le_bytes(*chunk), length)
}

/// A short list of words, in which a word is found by its key.
#[derive(Clone, Copy)]
pub struct Words(pub &'static [u64]);

impl Words {
    #[inline]
    pub fn has(self, word: &str) -> bool {
        self.0.contains(&key(word))
    }

    /// Whether any run of letters in `text` is one of the words.
    pub fn any_in(self, text: &str) -> bool {
        letter_runs(text).any(|word| self.has(word))
    }
}

pub fn letter_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !c.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

/// The keys of the `N` words in a list that single spaces part.
pub const fn keys_of<const N: usize>(list: &str) -> [u64; N] {
    let (mut keys, mut rest, mut index) = ([0; N], list.as_bytes(), 0);
    while index < N {
        let mut length = 0;
        while length < rest.len() && rest[length] != b' ' {
            length += 1;
        }
        keys[index] = key_of_bytes(rest.split_at(length).0);
        rest = rest.split_at(if length < rest.len() { length + 1 } else { length }).1;
        index += 1;
    }
    keys
}

pub const fn count_of_words(list: &str) -> usize {
    let (mut count, mut index) = (1, 0);
    while index < list.len() {
        count += (list.as_bytes()[index] == b' ') as usize;
        index += 1;
    }
    count
}

/// [`Words`] from a list that single spaces part.
macro_rules! words {
    ($list:expr) => {
        $crate::name_key::Words(
            &const { $crate::name_key::keys_of::<{ $crate::name_key::count_of_words($list) }>($list) },
        )
    };
}
pub(crate) use words;

/// Spreads a key over `bits` bits, to index a table with.
#[inline(always)]
pub const fn spread(key: u64, bits: u32) -> usize {
    ((key ^ key >> 32).wrapping_mul(MULTIPLIER) >> (64 - bits)) as usize
}

/// Hashes keys for a map at the cost of one multiplication. Its seed keeps a page from choosing collisions.
#[derive(Clone, Copy)]
pub struct KeyHasher(u64);

impl Default for KeyHasher {
    fn default() -> Self {
        static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0));
        Self(*SEED)
    }
}

impl BuildHasher for KeyHasher {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, key: u64) {
        let product = u128::from(self.0 ^ key) * u128::from(MULTIPLIER);
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_ways_to_a_key_agree_at_every_length_and_offset() {
        let text = "Data-Some-Rather-Long-Attribute-Name-2";
        for start in 0..text.len() {
            for end in start..=text.len() {
                assert_eq!(
                    key_in(text.as_bytes(), start..end),
                    key(&text[start..end].to_lowercase()),
                    "{start}..{end}"
                );
            }
        }
    }
}
