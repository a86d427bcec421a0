//! Images and embedded players.

use std::borrow::Cow;

use super::builder::Builder;
use super::hints::Hints;
use super::inline::{LINE_BREAK, MarkKind, Style};
use super::position::Zones;
use super::writer::Gap;
use crate::html::{StartTag, Tag};
use crate::text::{one_line, strip_prefix_ignore_case};

const MAX_DESCRIPTION_BYTES: usize = 1000;

#[derive(Default)]
pub struct Media {
    /// From the first `<source>` of the current `<picture>`.
    picture_source: Option<String>,
    /// A lazy image is often followed by a copy of itself in `<noscript>`.
    last_source: String,
    /// The title of a player that is still waiting for a `<source>`.
    player: Option<String>,
}

fn is_usable(source: &str) -> bool {
    let source = source.trim_ascii();
    !source.is_empty()
        && !["data:", "about:", "javascript:", "#"]
            .iter()
            .any(|start| strip_prefix_ignore_case(source, start).is_some())
}

/// The largest candidate of a `srcset`. URLs may hold commas, so only those after a space or at an end count.
fn largest_candidate(srcset: &str) -> Option<String> {
    let mut best: Option<(f32, &str)> = None;
    let mut rest = srcset;
    loop {
        rest = rest.trim_start_matches(|c: char| c == ',' || c.is_ascii_whitespace());
        if rest.is_empty() {
            return best.map(|(_, url)| url.to_owned());
        }
        let (url, after) = rest.split_once(|c: char| c.is_ascii_whitespace()).unwrap_or((rest, ""));
        let descriptor;
        (descriptor, rest) =
            if url.ends_with(',') { ("", after) } else { after.split_once(',').unwrap_or((after, "")) };
        let size = descriptor.trim().trim_end_matches(['w', 'x']).parse().unwrap_or(1.0);
        if is_usable(url) && best.is_none_or(|(largest, _)| size > largest) {
            best = Some((size, url.trim_end_matches(',')));
        }
    }
}

/// Lazy loaders keep the real source in an attribute of their own, and a placeholder in `src`.
fn source<'a>(tag: &StartTag<'a>) -> Option<Cow<'a, str>> {
    let usable = |value: Option<Cow<'a, str>>| value.filter(|value| is_usable(value));
    let from_set = |value: Option<Cow<str>>| largest_candidate(&value?).map(Cow::Owned);
    usable(tag.get("data-src"))
        .or_else(|| usable(tag.get("data-lazy-src")))
        .or_else(|| usable(tag.get("data-original")))
        .or_else(|| usable(tag.get("data-lazy")))
        .or_else(|| from_set(tag.get("data-srcset")))
        .or_else(|| usable(tag.get("src")))
        .or_else(|| from_set(tag.get("srcset")))
}

/// A tracking pixel, a spacer or an invisible frame.
fn is_speck(tag: &StartTag) -> bool {
    [tag.number("width"), tag.number("height")].iter().any(|size| matches!(size, Some(0 | 1)))
}

impl Builder {
    pub(super) fn image(&mut self, tag: &StartTag, hints: Hints) {
        let description =
            tag.get("alt").or_else(|| tag.get("aria-label")).or_else(|| tag.get("title")).unwrap_or_default();
        if hints.contains(Hints::EMOJI) {
            return self.prose(&description);
        }
        if (hints | self.parent_hints()).contains(Hints::MATH) && !description.is_empty() {
            return self.formula(&description, false);
        }
        let from_picture = self.media.picture_source.take().map(Cow::Owned);
        let Some(source) = source(tag).or(from_picture) else { return self.tables.name_cell(&description) };
        let is_copy = self.position.zones.contains(Zones::NOSCRIPT) && self.media.last_source == source;
        let is_ornament = description.is_empty() && matches!(tag.number("width"), Some(..=32));
        if is_copy || (is_speck(tag) || is_ornament) && !tag.has("data-src") {
            return;
        }
        source.as_ref().clone_into(&mut self.media.last_source);
        let mut value = one_line(&description, MAX_DESCRIPTION_BYTES);
        value.push(LINE_BREAK);
        value.push_str(&source);
        self.atom(MarkKind::Image, &value);
    }

    /// An `<iframe>`, a player, or a `<source>` of a player or picture.
    pub(super) fn embed(&mut self, tag: &StartTag, hints: Hints) {
        let kind = match tag.tag() {
            Tag::Source if self.parent_tag() == Tag::Picture => {
                if self.media.picture_source.is_none() {
                    self.media.picture_source = source(tag).map(Cow::into_owned);
                }
                return;
            }
            Tag::Video => "Video",
            Tag::Audio => "Audio",
            _ => "Embedded content",
        };
        let title = if tag.tag() == Tag::Source {
            let Some(title) = self.media.player.take() else { return };
            title
        } else {
            one_line(
                tag.text("title").or_else(|| tag.text("aria-label")).as_deref().unwrap_or(kind),
                MAX_DESCRIPTION_BYTES,
            )
        };
        let Some(source) = source(tag).or_else(|| tag.text("data").filter(|data| is_usable(data))) else {
            self.media.player = matches!(tag.tag(), Tag::Video | Tag::Audio).then_some(title);
            return;
        };
        if is_speck(tag) || hints.contains(Hints::HIDDEN) || self.writer.wants(Style::Link) {
            return;
        }
        self.position.zones |= Zones::EMBED;
        self.writer.gap(Gap::Space);
        let link = self.writer.start_link(&source);
        self.prose(&title);
        self.writer.end(link);
        self.writer.gap(Gap::Space);
    }

    pub(super) fn close_picture(&mut self) {
        self.media.picture_source = None;
    }
}
