//! Code blocks, without their gutters and copy buttons.

mod language;
mod lines;

pub use lines::{Code, is_line_numbers};

use super::builder::Builder;
use super::context::{Frame, Role, Sink};
use super::hints::Hints;
use super::writer::Gap;
use super::{Block, Inline, Kind, Zones};
use crate::html::{StartTag, Tag};
use language::language;

/// A wrapper names the language of code that is at most this many elements further in.
const MAX_WRAPPER_DISTANCE: usize = 8;

impl Builder {
    /// Notes the language that an element names for any code inside it.
    #[inline]
    pub(super) fn note_language(&mut self, tag: &StartTag, hints: Hints) {
        if (hints.contains(Hints::LANGUAGE) || tag.has("data-lang") || tag.has("data-language"))
            && let Some(language) = language(tag, hints)
        {
            self.wrapper_language = Some((self.position.depth(), language));
        }
    }

    pub(super) fn open_code(&mut self, tag: &StartTag, hints: Hints) -> Role {
        self.start_code(language(tag, hints));
        Role::Code
    }

    fn start_code(&mut self, language: Option<String>) {
        let depth = self.position.depth();
        let wrapper =
            self.wrapper_language.as_ref().filter(|(wrapper, _)| depth <= wrapper + MAX_WRAPPER_DISTANCE);
        let language = language.or_else(|| wrapper.map(|(_, language)| language.clone()));
        self.show_waiting_labels();
        self.flush();
        self.code = Code::default();
        self.code.language = language.unwrap_or_default();
        self.context.sink = Sink::Code;
        self.position.extend(&mut self.place);
    }

    /// Makes a block of a `<code>` without a `<pre>`, whose first content turns out to be lines.
    pub(super) fn promote_inline_code(&mut self) {
        let is_bare = |frame: &&mut Frame| frame.tag == Tag::Code && frame.role == Role::Plain;
        let Some(frame) = self.frames.last_mut().filter(is_bare).filter(|_| self.writer.content().is_empty())
        else {
            return;
        };
        frame.role = Role::Code;
        self.start_code(None);
    }

    pub(super) fn open_in_code(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        let is_copy_control = hints.contains(Hints::COPY) && matches!(name, Tag::A | Tag::Other);
        if is_copy_control || matches!(name, Tag::Button | Tag::Svg | Tag::Iframe) {
            return self.skip();
        }
        // Doxygen puts its tooltips after the last line, inside the block.
        if self.facts.is_documentation && name == Tag::Div && tag.is("class", "ttc") {
            let rest = self.code.take_rest();
            self.emit_code(rest);
            (self.place, self.context.sink) = (None, Sink::Prose);
            return Role::Block;
        }
        if let Some(place) = &mut self.place {
            place.zones |= self.position.zones & Zones::SELECTED;
        }
        if matches!(name, Tag::Code | Tag::Pre | Tag::Div)
            && self.code.len() == 0
            && let Some(language) = language(tag, hints)
        {
            self.code.language = language;
        }
        // Further in, such classes name the kinds of tokens.
        let is_line = matches!(self.parent_tag(), Tag::Pre | Tag::Code | Tag::Div)
            && (hints.intersects(Hints::CODE_LINE | Hints::FLEX) || tag.has("data-line"))
            && !self.parent_is_code_line();
        match name {
            Tag::Br => self.code.push("\n"),
            Tag::Code | Tag::Pre => {}
            _ if !is_line && (hints.contains(Hints::GUTTER) || tag.has("data-nosnippet")) => {
                self.code.settle();
                return Role::CodeGutter { start: self.code.len() };
            }
            Tag::Td | Tag::Th | Tag::Tbody | Tag::Table => {}
            _ if name.is_block() || is_line => {
                self.code.start_line();
                return Role::CodeLine { start: self.code.len() };
            }
            _ => {}
        }
        Role::Plain
    }

    fn parent_is_code_line(&self) -> bool {
        self.frames.last().is_some_and(|frame| matches!(frame.role, Role::CodeLine { .. }))
    }

    pub(super) fn emit_code(&mut self, text: String) {
        let Some(place) = self.place.clone().filter(|_| !text.is_empty()) else { return };
        let kind = Kind::Code { language: self.code.language.clone() };
        let continues = std::mem::replace(&mut self.code.continues, true);
        self.emit(Block {
            kind,
            content: Inline::plain(text),
            container: self.containers.current(),
            place,
            continues,
        });
    }

    /// Removes the label of a copy button, but not a command or a coupon that is itself such a button.
    pub(super) fn close_button(&mut self, copies: bool) {
        let is_label = |text: &str| {
            is_copy_label(text)
                || copies
                    && (text.starts_with("Cop") || !text.is_ascii())
                    && !text.contains(char::is_numeric)
                    && text.len() < 32
        };
        if let Some(start) = self
            .button
            .take()
            .filter(|start| self.writer.text_since(start).is_some_and(|text| is_label(text.trim())))
        {
            self.writer.rewind(start);
        }
        self.writer.gap(Gap::Apart);
    }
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
