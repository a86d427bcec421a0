//! Reads one tag and its attributes, without copying them.

use std::borrow::Cow;
use std::ops::Range;

use super::names::{Name, Tag, extend_key, key};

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
    present: u64,
}

/// The input ended inside a tag.
pub struct Unfinished {
    /// The offset of the quote that opens the value in which it ended, if any.
    pub open_quote: Option<usize>,
}

const CUT: Unfinished = Unfinished { open_quote: None };

#[inline(always)]
const fn presence_bit(key: u64) -> u64 {
    1 << (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

const ENDS_TAG_NAME: u8 = 1;
const ENDS_ATTRIBUTE_NAME: u8 = 2;

static ENDS: [u8; 256] = {
    let mut ends = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        ends[byte] = match byte as u8 {
            b'\t' | b'\n' | b'\x0c' | b'\r' | b' ' | b'/' | b'>' => ENDS_TAG_NAME | ENDS_ATTRIBUTE_NAME,
            b'=' => ENDS_ATTRIBUTE_NAME,
            _ => 0,
        };
        byte += 1;
    }
    ends
};

/// Reads a name whose first byte, at `start`, belongs to it whatever it is.
#[inline(always)]
fn read_name(bytes: &[u8], start: usize, end: u8) -> Result<(u64, usize), Unfinished> {
    let mut key = extend_key(0, *bytes.get(start).ok_or(CUT)?);
    let mut at = start + 1;
    loop {
        let byte = *bytes.get(at).ok_or(CUT)?;
        if ENDS[usize::from(byte)] & end != 0 {
            return Ok((key, at));
        }
        key = extend_key(key, byte);
        at += 1;
    }
}

#[inline(always)]
fn skip_spaces(bytes: &[u8], mut at: usize) -> Result<(u8, usize), Unfinished> {
    loop {
        let byte = *bytes.get(at).ok_or(CUT)?;
        if !byte.is_ascii_whitespace() {
            return Ok((byte, at));
        }
        at += 1;
    }
}

/// Reads the value after an `=`, and returns it with the offset that follows it.
#[inline(always)]
fn read_value(bytes: &[u8], after_equals: usize) -> Result<(Range<usize>, usize), Unfinished> {
    let (first, at) = skip_spaces(bytes, after_equals)?;
    if first == b'"' || first == b'\'' {
        let length = memchr::memchr(first, &bytes[at + 1..]).ok_or(Unfinished { open_quote: Some(at) })?;
        return Ok((at + 1..at + 1 + length, at + length + 2));
    }
    let length =
        bytes[at..].iter().position(|&byte| byte == b'>' || byte.is_ascii_whitespace()).ok_or(CUT)?;
    Ok((at..at + length, at + length))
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
        let (name, mut at) = read_name(bytes, name_start, ENDS_TAG_NAME)?;
        let (mut present, mut self_closing) = (0, false);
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
            let (key, name_end) = read_name(bytes, start, ENDS_ATTRIBUTE_NAME)?;
            let (next, next_at) = skip_spaces(bytes, name_end)?;
            let value;
            (value, at) = if next == b'=' { read_value(bytes, next_at + 1)? } else { (0..0, next_at) };
            if attributes.len() < MAX_ATTRIBUTES {
                present |= presence_bit(key);
                attributes
                    .push(Attribute { key, value: if value.len() > MAX_VALUE_BYTES { 0..0 } else { value } });
            }
        }
    }

    pub fn tag(&self) -> Tag {
        self.name.tag
    }

    pub fn written_name(&self) -> &'a str {
        let name = &self.source[1..];
        &name[..name.bytes().position(|byte| ENDS[usize::from(byte)] & ENDS_TAG_NAME != 0).unwrap_or(0)]
    }

    /// An attribute's value as written, with any character references.
    #[inline(always)]
    pub fn raw(&self, name: &str) -> Option<&'a str> {
        let key = key(name);
        if self.present & presence_bit(key) == 0 { None } else { self.find(key) }
    }

    fn find(&self, key: u64) -> Option<&'a str> {
        let attribute = self.attributes.iter().find(|attribute| attribute.key == key)?;
        self.source.get(attribute.value.clone())
    }

    /// An attribute's value, with character references decoded.
    #[inline(always)]
    pub fn get(&self, name: &str) -> Option<Cow<'a, str>> {
        self.raw(name).map(htmlize::unescape_attribute)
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
