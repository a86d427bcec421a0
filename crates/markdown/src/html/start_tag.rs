//! Reads one tag and its attributes, without copying them.

use std::borrow::Cow;
use std::ops::Range;

use super::tag::{Name, Tag};
use crate::invisible;
use crate::name_key::{key, key_at_start, key_in, spread};
use crate::simd::{self, Lanes};

/// Longer values are inline images and serialised state. They read as empty.
pub const MAX_VALUE_BYTES: usize = 16 * 1024;
const MAX_ATTRIBUTES: usize = 256;

pub struct Attribute {
    key: u64,
    value: Range<usize>,
}

pub struct StartTag<'a> {
    pub name: Name,
    pub self_closing: bool,
    /// The tag as written, from `<` to `>`.
    pub source: &'a str,
    attributes: &'a [Attribute],
    /// One bit for each attribute's key, which answers most questions about absent ones.
    present: [u64; 4],
}

/// The input ended inside a tag.
pub struct Unfinished {
    /// The offset of the quote that opens the value in which it ended, if any.
    pub open_quote: Option<usize>,
}

const CUT: Unfinished = Unfinished { open_quote: None };

/// The word and the bit that stand for a key.
#[inline(always)]
const fn presence_bit(key: u64) -> (usize, u64) {
    let bit = spread(key, 8);
    (bit / 64, 1 << (bit % 64))
}

/// The key and the end of a name whose first byte, at `start`, belongs to it whatever it is.
#[inline(always)]
fn read_name<const N: usize>(bytes: &[u8], start: usize, ends: [u8; N]) -> Result<(u64, usize), Unfinished> {
    let ends = move |lanes: Lanes| lanes.blank() | lanes.any_of(ends);
    if let Some(chunk) = bytes[start..].first_chunk() {
        let found = ends(Lanes::of(chunk)) as u16 & !1;
        if found != 0 {
            let length = found.trailing_zeros() as usize;
            return Ok((key_at_start(chunk, length), start + length));
        }
    }
    read_long_name(bytes, start, ends).ok_or(CUT)
}

/// Rare, and kept apart so that the loop over attributes stays small.
#[inline(never)]
fn read_long_name(bytes: &[u8], start: usize, ends: impl Fn(Lanes) -> u32) -> Option<(u64, usize)> {
    let end = simd::find(bytes, start + 1, ends);
    (end < bytes.len()).then(|| (key_in(bytes, start..end), end))
}

#[inline(always)]
fn skip_spaces(bytes: &[u8], mut at: usize) -> Result<(u8, usize), Unfinished> {
    loop {
        let byte = *bytes.get(at).ok_or(CUT)?;
        if byte > b' ' {
            return Ok((byte, at));
        }
        at += 1;
    }
}

/// Reads the value that the `quote` at `at` opens, and returns it with the offset that follows it.
#[inline(always)]
fn read_quoted(bytes: &[u8], at: usize, quote: u8) -> Result<(Range<usize>, usize), Unfinished> {
    let end = simd::find(bytes, at + 1, |lanes| lanes.any_of([quote]));
    if end < bytes.len() { Ok((at + 1..end, end + 1)) } else { Err(Unfinished { open_quote: Some(at) }) }
}

/// Like [`read_quoted`], for a value in any form or none after an attribute's name.
fn read_value(bytes: &[u8], after_name: usize) -> Result<(Range<usize>, usize), Unfinished> {
    let (next, at) = skip_spaces(bytes, after_name)?;
    if next != b'=' {
        return Ok((0..0, at));
    }
    let (first, at) = skip_spaces(bytes, at + 1)?;
    if first == b'"' || first == b'\'' {
        return read_quoted(bytes, at, first);
    }
    let length =
        bytes[at..].iter().position(|&byte| byte == b'>' || byte.is_ascii_whitespace()).ok_or(CUT)?;
    Ok((at..at + length, at + length))
}

fn decode(value: &str) -> Cow<'_, str> {
    let is_plain =
        simd::find(value.as_bytes(), 0, |lanes| lanes.any_of([b'&', invisible::FIRST_BYTE])) == value.len();
    if is_plain { Cow::Borrowed(value) } else { invisible::without(htmlize::unescape_attribute(value)) }
}

/// The name and the length of an end tag that holds nothing but its name, as nearly all do.
#[inline(always)]
pub fn plain_end_tag(bytes: &[u8]) -> Option<(Name, usize)> {
    let (key, end) = read_name(bytes, 2, [b'/', b'>']).ok()?;
    (bytes[end] == b'>').then(|| (Name::from_key(key), end + 1))
}

impl<'a> StartTag<'a> {
    /// Reads the tag at the start of `input`, whose name begins at `name_start`.
    #[inline(always)]
    pub fn parse(
        input: &'a str,
        name_start: usize,
        attributes: &'a mut Vec<Attribute>,
    ) -> Result<Self, Unfinished> {
        let bytes = input.as_bytes();
        let (name, mut at) = read_name(bytes, name_start, [b'/', b'>'])?;
        let (mut present, mut self_closing) = ([0; 4], false);
        attributes.clear();
        loop {
            let (byte, start) = skip_spaces(bytes, at)?;
            if byte == b'>' {
                let (name, source) = (Name::from_key(name), &input[..=start]);
                return Ok(Self {
                    name,
                    self_closing: self_closing && start == at,
                    source,
                    attributes,
                    present,
                });
            }
            self_closing = byte == b'/';
            if self_closing {
                at = start + 1;
                continue;
            }
            let (key, end) = read_name(bytes, start, [b'/', b'>', b'='])?;
            let value;
            (value, at) = if bytes[end..].starts_with(b"=\"") {
                read_quoted(bytes, end + 1, b'"')?
            } else {
                read_value(bytes, end)?
            };
            if attributes.len() < MAX_ATTRIBUTES {
                let (word, bit) = presence_bit(key);
                present[word] |= bit;
                attributes
                    .push(Attribute { key, value: if value.len() > MAX_VALUE_BYTES { 0..0 } else { value } });
            }
        }
    }

    pub fn tag(&self) -> Tag {
        self.name.tag
    }

    pub fn written_name(&self) -> &'a str {
        &self.source[1..read_name(self.source.as_bytes(), 1, [b'/', b'>']).map_or(1, |(_, end)| end)]
    }

    /// The key and the decoded value of each attribute, repeated ones too.
    #[cfg(test)]
    pub fn attributes(&self) -> impl Iterator<Item = (u64, Cow<'a, str>)> {
        self.attributes.iter().map(|attribute| (attribute.key, decode(&self.source[attribute.value.clone()])))
    }

    /// An attribute's value as written, with any character references.
    #[inline(always)]
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        let key = key(name);
        let (word, bit) = presence_bit(key);
        if self.present[word] & bit == 0 { None } else { self.find(key) }
    }

    #[inline]
    fn find(&self, key: u64) -> Option<&'a str> {
        let attribute = self.attributes.iter().find(|attribute| attribute.key == key)?;
        self.source.get(attribute.value.clone())
    }

    /// An attribute's value, with character references decoded.
    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<Cow<'a, str>> {
        self.raw(name).map(decode)
    }

    /// Like [`Self::get`], but a blank value counts as absent.
    #[inline(always)]
    pub fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name).filter(|value| !value.trim().is_empty())
    }

    #[inline(always)]
    pub fn has(&self, name: &str) -> bool {
        self.raw(name).is_some()
    }

    #[inline(always)]
    pub fn is(&self, name: &str, value: &str) -> bool {
        self.raw(name).is_some_and(|found| found.trim_ascii().eq_ignore_ascii_case(value))
    }

    /// The integer with which a value starts, as in `colspan="2;"` or `width="1px"`.
    pub fn number(&self, name: &str) -> Option<u32> {
        let value = self.raw(name)?.trim_ascii_start();
        value[..value.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
    }
}
