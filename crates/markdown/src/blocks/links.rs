//! Links, among them the permalinks of headings and the references to footnotes.

use super::builder::Builder;
use super::context::Role;
use super::hints::Hints;
use super::inline::{MarkKind, Style};
use super::position::Zones;
use super::writer::Checkpoint;
use crate::html::StartTag;
use crate::text::strip_prefix_ignore_case;

/// A link whose text decides, once it is known, whether it is a link at all.
pub struct DoubtfulLink {
    start: Checkpoint,
    /// The id of the footnote that it may refer to.
    footnote: Option<String>,
    /// It may be the number with which a footnote links back to its reference.
    leads_footnote: bool,
    is_permalink: bool,
}

fn is_permalink_symbol(c: char) -> bool {
    matches!(
        c,
        '¶' | '#' | '§' | '🔗' | '⚓' | '∞' | '↩' | '↑' | ' ' | '\u{fe0e}' | '\u{fe0f}' | '\u{e000}'
            ..='\u{f8ff}'
    )
}

impl Builder {
    pub(super) fn open_link(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let Some(href) = tag.get("href") else { return Role::Plain };
        let fragment = href.trim_start().strip_prefix('#');
        let in_heading = self.context.heading > 0;
        let follows_text = !self.writer.content().text.is_empty();
        let is_permalink = hints.contains(Hints::PERMALINK) && href.contains('#');
        if fragment.is_none() && !is_permalink && !(in_heading && follows_text && href.contains('#')) {
            self.span = self.writer.start_link(&href);
            return Role::Plain;
        }
        let raised = self.writer.wants(Style::Superscript);
        let footnote = fragment.filter(|id| {
            let is_marked = hints.contains(Hints::FOOTNOTE) || self.context.in_note_reference;
            let is_named = ["fn", "ftn", "note"].iter().any(|part| id.contains(part));
            is_marked || tag.is("role", "doc-noteref") || tag.has("data-footnote-ref") || raised && is_named
        });
        self.doubtful_link = Some(DoubtfulLink {
            start: self.writer.checkpoint(),
            footnote: footnote.map(str::to_owned),
            leads_footnote: self.context.in_footnote && !follows_text,
            is_permalink: is_permalink && in_heading && follows_text,
        });
        self.context.in_permalink = is_permalink || in_heading;
        // A heading that links to itself is just a heading, and `#` alone is a hook for a script.
        if in_heading && (is_permalink || !follows_text) || fragment == Some("") {
            self.position.zones.set(Zones::LINK, !in_heading);
        } else {
            self.span = self.writer.start_link(&href);
        }
        Role::DoubtfulLink
    }

    pub(super) fn close_doubtful_link(&mut self) {
        let Some(link) = self.doubtful_link.take() else { return };
        let Some(text) = self.writer.text_since(&link.start).filter(|text| !text.is_empty()) else { return };
        let is_backlink = link.leads_footnote && text.chars().filter(|c| c.is_alphabetic()).count() <= 1;
        let names_itself = ["permalink", "link", "anchor", "direct link"]
            .iter()
            .any(|name| strip_prefix_ignore_case(text.trim(), name).is_some());
        if is_backlink || link.is_permalink && names_itself || text.chars().all(is_permalink_symbol) {
            self.writer.rewind(link.start);
        } else if let Some(label) = link.footnote.and_then(|id| self.footnotes.refer(&id, text)) {
            self.writer.rewind(link.start);
            self.writer.atom(MarkKind::FootnoteReference, &label);
        }
    }
}
