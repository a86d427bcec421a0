//! Collects a code block: its lines as they are displayed, and its language.

use super::hints::Hints;
use super::{Block, Zones};
use crate::html::{StartTag, Tag};

/// A longer block is passed on in pieces.
const MAX_PIECE_BYTES: usize = 64 * 1024;
/// A longer line is broken.
const MAX_LINE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Code {
    text: String,
    pub language: String,
    /// An element that makes a line has ended. A newline that follows it is the same line end.
    line_ended: bool,
    after_carriage_return: bool,
    /// The length of the text up to its last newline.
    whole_lines: usize,
    /// A piece of this block has been passed on.
    pub continues: bool,
}

impl Code {
    pub fn len(&self) -> usize {
        self.text.len()
    }

    pub fn push(&mut self, mut text: &str) {
        if std::mem::replace(&mut self.after_carriage_return, text.ends_with('\r')) {
            text = text.strip_prefix('\n').unwrap_or(text);
        }
        if text.is_empty() {
            return;
        }
        let start = self.text.len();
        if std::mem::take(&mut self.line_ended) && !text.starts_with(['\n', '\r']) {
            self.text.push('\n');
        }
        if text.bytes().any(|byte| matches!(byte, 0 | b'\r' | 0xc2)) {
            self.text.push_str(
                &text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ").replace('\0', ""),
            );
        } else {
            self.text.push_str(text);
        }
        if let Some(newline) = self.text[start..].rfind('\n') {
            self.whole_lines = start + newline + 1;
        }
    }

    /// Writes the line end that is pending, if one is.
    pub fn settle(&mut self) {
        if self.line_ended {
            self.push("\n");
        }
    }

    pub fn start_line(&mut self) {
        if self.line_ended || self.whole_lines < self.text.len() {
            self.push("\n");
        }
    }

    /// Ends the line that an element began when the text was `start` bytes long.
    pub fn end_line(&mut self, start: usize) {
        self.line_ended |= self.text.len() == start || self.whole_lines < self.text.len();
    }

    /// Removes the text from `start` on, if it is only line numbers.
    pub fn remove_gutter(&mut self, start: usize) {
        if self.text.get(start..).is_some_and(is_line_numbers) {
            self.text.truncate(start);
            self.whole_lines = self.whole_lines.min(start);
            self.line_ended = false;
        }
    }

    /// The whole lines so far, once there are too many to hold.
    pub fn take_piece(&mut self) -> Option<String> {
        let end = match self.whole_lines {
            MAX_PIECE_BYTES.. => self.whole_lines,
            _ if self.text.len() > MAX_LINE_BYTES => self.text.len(),
            _ => return None,
        };
        let rest = self.text.split_off(end);
        self.whole_lines = 0;
        let mut piece = std::mem::replace(&mut self.text, rest);
        piece.truncate(piece.strip_suffix('\n').map_or(end, str::len));
        Some(self.without_leading_blank_lines(piece))
    }

    pub fn take_rest(&mut self) -> String {
        let mut rest = std::mem::take(&mut self.text);
        rest.truncate(rest.trim_end().len());
        self.without_leading_blank_lines(rest)
    }

    fn without_leading_blank_lines(&self, mut text: String) -> String {
        let blank = &text[..text.len() - text.trim_ascii_start().len()];
        if let Some(newline) = blank.rfind('\n').filter(|_| !self.continues) {
            text.replace_range(..=newline, "");
        }
        text
    }
}

pub fn is_line_numbers(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace() || matches!(byte, b':' | b'|'))
}

/// Adds a block to its neighbours, leaving out line numbers that stand just before or after code.
pub fn push_without_gutter(blocks: &mut Vec<Block>, mut block: Block) {
    let is_gutter =
        |block: &Block| block.place.zones.contains(Zones::GUTTER) && is_line_numbers(&block.content.text);
    if is_gutter(&block) && blocks.last().is_some_and(Block::is_code) {
        return;
    }
    while let Some(gutter) = blocks.pop_if(|last| block.is_code() && is_gutter(last)) {
        block.place.shared_depth = block.place.shared_depth.min(gutter.place.shared_depth);
    }
    blocks.push(block);
}

/// Whether a button with this text or name only copies something.
pub fn is_copy_label(label: &str) -> bool {
    const LABELS: [&str; 6] =
        ["copy", "copied", "copied!", "copy code", "copy to clipboard", "copy code to clipboard"];
    LABELS.iter().any(|known| label.eq_ignore_ascii_case(known))
}

/// The language that a code element, or a wrapper of one, names.
pub fn language(tag: &StartTag, hints: Hints) -> Option<String> {
    let is_code = matches!(tag.tag(), Tag::Pre | Tag::Code);
    let class = tag.raw("class").filter(|_| hints.contains(Hints::LANGUAGE)).unwrap_or_default();
    let mut names = class.split_ascii_whitespace();
    let prefixes = ["language-", "lang-", "highlight-source-", "highlight-text-", "highlight-"];
    let named = names
        .clone()
        .find_map(|name| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix)))
        .or_else(|| tag.raw("data-language"))
        .or_else(|| tag.raw("data-lang"))
        .or_else(|| tag.raw("data-code-language"))
        .or_else(|| class.split_once("brush:")?.1.split([' ', ';']).find(|name| !name.is_empty()))
        .or_else(|| tag.raw("lang").or_else(|| tag.raw("language")).filter(|_| is_code))
        .or_else(|| {
            let has_bare_name =
                is_code && names.clone().any(|name| matches!(name, "hljs" | "sourceCode" | "rust"));
            names.find(|name| has_bare_name && !matches!(*name, "hljs" | "sourceCode") && !name.contains('-'))
        })?;
    let name = named.split([',', ':']).next()?.to_ascii_lowercase();
    let is_name = (1..=32).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+#-_.".contains(&byte));
    let says_nothing = matches!(
        name.split('-').next()?,
        "default" | "none" | "plain" | "plaintext" | "undefined" | "auto" | "wrapper" | "container" | "box" | "block"
        // Wrappers also name the language of their prose.
        | "en" | "de" | "fr" | "es" | "it" | "pt" | "nl" | "ru" | "ja" | "ko" | "zh"
    );
    (is_name && !says_nothing).then_some(name)
}
