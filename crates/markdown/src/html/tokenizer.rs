//! Splits text into tags, text and comments, as the HTML standard's tokenizer does.
//!
//! Only an unfinished tag is ever carried from one window to the next. Scripts, comments and huge attribute
//! values are skipped as they pass.

#[cfg(test)]
mod tests;

use memchr::{memchr, memrchr};

use super::start_tag::{Attribute, MAX_VALUE_BYTES, StartTag, plain_end_tag};
use super::tag::{Name, Tag};
use crate::simd;

/// A tag that is still unfinished at this length loses its attributes so far.
const MAX_TAG_BYTES: usize = 256 * 1024;
/// Longer than any character reference, and than the name of any element that holds raw text.
const LOOK_AHEAD: usize = 40;

pub trait TokenSink {
    fn start(&mut self, tag: &StartTag);
    fn end(&mut self, name: Name);
    /// Text as written, never cut inside a character reference.
    fn text(&mut self, text: &str);
    /// Text that is known to hold no character reference.
    fn plain_text(&mut self, text: &str);
    /// Nothing but whitespace between two tags.
    fn blank(&mut self, text: &str);
    /// A piece of a script, style or the like, in which references mean nothing.
    fn raw_text(&mut self, text: &str);
    /// One of the comments that React starts with `$` or `/$`.
    fn marker(&mut self, _comment: &str) {}
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Data,
    Comment,
    /// In a doctype, a processing instruction or another construct that ends at `>`.
    Declaration,
    Raw(Tag, Escape),
    /// Inside an overlong value, whose tag waits in the `kept` bytes at the start of the buffer.
    Skipping {
        quote: u8,
        kept: usize,
    },
}

/// After `<!--` and then `<script`, a script's next end tag belongs to a string within it.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    Commented,
    Nested,
}

/// How far a step read, and whether it stopped for want of input.
enum Step {
    Continue(usize),
    Wait(usize),
}

#[derive(Default)]
pub struct Tokenizer {
    state: State,
    attributes: Vec<Attribute>,
    open_quote: Option<usize>,
}

impl Tokenizer {
    /// Reads `buffer`, and leaves in it what cannot be read until more is appended.
    pub fn feed(&mut self, buffer: &mut String, last: bool, sink: &mut impl TokenSink) {
        if let State::Skipping { quote, kept } = self.state {
            let Some(length) = memchr(quote, &buffer.as_bytes()[kept..]) else {
                return buffer.truncate(kept);
            };
            buffer.replace_range(kept..kept + length, "");
            self.state = State::Data;
        }
        self.open_quote = None;
        let mut at = 0;
        loop {
            let rest = &buffer[at..];
            let step = match self.state {
                State::Data | State::Skipping { .. } => self.data(rest, last, sink),
                State::Comment => self.comment(rest),
                State::Declaration => self.declaration(rest),
                State::Raw(tag, escape) => self.raw(rest, tag, escape, last, sink),
            };
            match step {
                Step::Continue(length) => at += length,
                Step::Wait(length) => break buffer.replace_range(..at + length, ""),
            }
        }
        self.shorten_unfinished_tag(buffer);
    }

    fn shorten_unfinished_tag(&mut self, buffer: &mut String) {
        let is_overlong = buffer.len() > MAX_TAG_BYTES;
        let cut_value =
            self.open_quote.filter(|quote| is_overlong || buffer.len() - quote > MAX_VALUE_BYTES + 1);
        let quote = cut_value.map(|at| buffer.as_bytes()[at]);
        buffer.truncate(cut_value.unwrap_or(buffer.len()));
        if buffer.len() > MAX_TAG_BYTES {
            let awaits_value = buffer.trim_ascii_end().ends_with('=');
            let name = buffer.bytes().take(LOOK_AHEAD).skip(2).take_while(u8::is_ascii_alphanumeric).count();
            buffer.truncate(name + 2);
            buffer.push_str(if awaits_value { " _=" } else { " _" });
        }
        if let Some(quote) = quote {
            buffer.push(char::from(quote));
            self.state = State::Skipping { quote, kept: buffer.len() };
        }
    }

    fn data(&mut self, input: &str, last: bool, sink: &mut impl TokenSink) -> Step {
        let bytes = input.as_bytes();
        let mut at = 0;
        loop {
            if bytes.get(at) != Some(&b'<') {
                at = read_text(input, at, last, sink);
                if bytes.get(at) != Some(&b'<') {
                    return Step::Wait(at);
                }
            }
            let name_start = match bytes[at + 1..] {
                [first, ..] if first.is_ascii_alphabetic() => 1,
                [b'/', first, ..] if first.is_ascii_alphabetic() => 2,
                _ if bytes.len() - at < LOOK_AHEAD && !last => return Step::Wait(at),
                [b'!', b'-', b'-', ..] => return Step::Continue(at + self.open_comment(&input[at..], sink)),
                [b'!' | b'?', ..] | [b'/', _, ..] => {
                    self.state = State::Declaration;
                    return Step::Continue(at + 2);
                }
                _ => {
                    sink.text("<");
                    at += 1;
                    continue;
                }
            };
            if name_start == 2
                && let Some((name, length)) = plain_end_tag(&bytes[at..])
            {
                sink.end(name);
                at += length;
                continue;
            }
            let tag = match StartTag::parse(&input[at..], name_start, &mut self.attributes) {
                Ok(tag) => tag,
                Err(unfinished) => {
                    self.open_quote = unfinished.open_quote;
                    return Step::Wait(at);
                }
            };
            at += tag.source.len();
            if name_start == 2 {
                sink.end(tag.name);
                continue;
            }
            sink.start(&tag);
            // Browsers ignore the slash of `<script/>` outside XHTML and SVG, and lose the rest of the page.
            if tag.tag().is_raw() && !tag.self_closing {
                self.state = State::Raw(tag.tag(), Escape::None);
                return Step::Continue(at);
            }
        }
    }

    fn open_comment(&mut self, input: &str, sink: &mut impl TokenSink) -> usize {
        let body = &input[4..];
        if let Some(empty) = [">", "->"].into_iter().find(|end| body.starts_with(end)) {
            return 4 + empty.len();
        }
        if body.starts_with(['$', '/'])
            && let Some((marker, _)) = crate::text::prefix(body, 5).split_once("-->")
        {
            sink.marker(marker);
        }
        self.state = State::Comment;
        4
    }

    fn comment(&mut self, input: &str) -> Step {
        let mut closers = memchr::memchr_iter(b'>', input.as_bytes());
        match closers.find(|&at| input[..at].ends_with("--") || input[..at].ends_with("--!")) {
            Some(at) => {
                self.state = State::Data;
                Step::Continue(at + 1)
            }
            None => Step::Wait(input.floor_char_boundary(input.len().saturating_sub(3))),
        }
    }

    fn declaration(&mut self, input: &str) -> Step {
        let Some(at) = memchr(b'>', input.as_bytes()) else { return Step::Wait(input.len()) };
        self.state = State::Data;
        Step::Continue(at + 1)
    }

    fn raw(
        &mut self,
        input: &str,
        tag: Tag,
        mut escape: Escape,
        last: bool,
        sink: &mut impl TokenSink,
    ) -> Step {
        let bytes = input.as_bytes();
        let mut settled = if last { bytes.len() } else { bytes.len().saturating_sub(LOOK_AHEAD) };
        let (mut at, mut closed) = (0, false);
        while at < settled && tag != Tag::Plaintext {
            let unread = &bytes[at..settled];
            let found = if escape == Escape::None {
                memchr(b'<', unread)
            } else {
                memchr::memchr2(b'<', b'-', unread)
            };
            let Some(found) = found else { break };
            at += found;
            match &bytes[at..] {
                [b'<', b'/', name @ ..] if starts_with_name(name, tag) => {
                    if escape != Escape::Nested {
                        (settled, closed) = (at, true);
                        break;
                    }
                    escape = Escape::Commented;
                }
                [b'-', b'-', b'>', ..] => escape = Escape::None,
                [b'<', b'!', b'-', b'-', ..] if tag == Tag::Script && escape == Escape::None => {
                    escape = Escape::Commented;
                }
                [b'<', name @ ..] if escape == Escape::Commented && starts_with_name(name, tag) => {
                    escape = Escape::Nested;
                }
                _ => {}
            }
            at += 1;
        }
        let mut end = input.floor_char_boundary(settled);
        if matches!(tag, Tag::Title | Tag::Textarea) {
            end = settled_text(&bytes[..end], last || closed);
            sink.text(&input[..end]);
        } else {
            sink.raw_text(&input[..end]);
        }
        self.state = if closed { State::Data } else { State::Raw(tag, escape) };
        if closed { Step::Continue(end) } else { Step::Wait(end) }
    }
}

/// Passes on the text from `start` up to a `<`, or as much of it as is settled, and returns where it ends.
#[inline(always)]
fn read_text(input: &str, start: usize, last: bool, sink: &mut impl TokenSink) -> usize {
    let bytes = input.as_bytes();
    let first = simd::find(bytes, start, |lanes| !lanes.any_of([b' ', b'\n', b'\t', b'\r']));
    if bytes.get(first) == Some(&b'<') {
        sink.blank(&input[start..first]);
        return first;
    }
    let special = simd::find(bytes, first, |lanes| lanes.any_of([b'<', b'&']));
    if bytes.get(special) != Some(&b'&') {
        sink.plain_text(&input[start..special]);
        return special;
    }
    let end =
        special + memchr(b'<', &bytes[special..]).unwrap_or_else(|| settled_text(&bytes[special..], last));
    sink.text(&input[start..end]);
    end
}

fn starts_with_name(bytes: &[u8], tag: Tag) -> bool {
    let name = tag.as_str().as_bytes();
    bytes.get(name.len()).is_some_and(|&next| next == b'>' || next == b'/' || next.is_ascii_whitespace())
        && bytes[..name.len()].eq_ignore_ascii_case(name)
}

/// The length of the text without a character reference that the next window may complete.
fn settled_text(text: &[u8], last: bool) -> usize {
    let tail = text.len().saturating_sub(LOOK_AHEAD);
    memrchr(b'&', &text[tail..]).filter(|_| !last).map_or(text.len(), |at| tail + at)
}
