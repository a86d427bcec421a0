//! Tracks where in the document the builder is: the evidence by which blocks are judged.

use std::sync::Arc;

use bitflags::bitflags;

use super::classes::{ClassCache, Classes, Cue, cue, cue_of_key};
use super::hints::Hints;
use super::trail::{Step, Trail};
use crate::html::{StartTag, Tag};
use crate::scan;
use crate::selector::Matcher;
use crate::{Options, Selector};

/// A block keeps the cues of its innermost ancestors.
const MAX_PLACE_CUES: usize = 160;

bitflags! {
    /// The kinds of element that something is inside.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub struct Zones: u32 {
        const MAIN = 1;
        const ARTICLE = 1 << 1;
        const NAV = 1 << 2;
        /// The page's header, not that of an article or section. Likewise the footer.
        const HEADER = 1 << 3;
        const FOOTER = 1 << 4;
        const ASIDE = 1 << 5;
        const FORM = 1 << 6;
        const DIALOG = 1 << 7;
        const HIDDEN = 1 << 8;
        const SCREEN_READER = 1 << 9;
        const NOSCRIPT = 1 << 10;
        const BUTTON = 1 << 11;
        /// A form control or its label.
        const CONTROL = 1 << 12;
        const LINK = 1 << 13;
        const LIST = 1 << 14;
        const QUOTE = 1 << 15;
        const FIGURE = 1 << 16;
        /// A question or an answer of an accordion, a `<details>` or a FAQ.
        const DISCLOSURE = 1 << 17;
        const TAB = 1 << 18;
        /// A footnote or an admonition.
        const NOTE = 1 << 19;
        /// Named as a menu, sidebar or the like by its class or id.
        const CHROME = 1 << 20;
        /// Named as a pop-up, a cookie notice or a comment form.
        const OVERLAY = 1 << 21;
        /// Where a documentation generator puts the page's content.
        const DOCS = 1 << 22;
        const EMBED = 1 << 23;
        const GUTTER = 1 << 24;
        /// A streamed segment that could not be moved to its placeholder.
        const STREAMED = 1 << 25;
        const SELECTED = 1 << 26;
        const REMOVED = 1 << 27;
        const SECTION = 1 << 28;

        const LANDMARKS = Self::NAV.bits() | Self::HEADER.bits() | Self::FOOTER.bits() | Self::ASIDE.bits()
            | Self::DIALOG.bits();
    }
}

/// Where a block stood.
#[derive(Clone, Default)]
pub struct Place {
    /// The zones that all of its content is in.
    pub zones: Zones,
    /// How many elements are around it.
    pub depth: usize,
    /// How many of them are also around the block before it.
    pub shared_depth: usize,
    /// The cues of those elements, outermost first.
    pub cues: Arc<[Cue]>,
    /// Where the cues of the innermost few begin.
    pub near: usize,
    /// The innermost element, when explaining.
    pub step: Option<Arc<Step>>,
}

struct Level {
    outer_zones: Zones,
    outer_cues: usize,
}

pub struct Position {
    pub zones: Zones,
    levels: Vec<Level>,
    cues: Vec<Cue>,
    /// The cues of the last place, which its siblings share.
    last_cues: Arc<[Cue]>,
    /// The least depth since the last content.
    low_water: usize,
    cache: ClassCache,
    /// The id that the last accordion button controls.
    controlled: String,
    select: Option<Matcher>,
    remove: Vec<Matcher>,
    trail: Option<Trail>,
}

impl Position {
    pub fn new(options: &Options) -> Self {
        Self {
            zones: Zones::empty(),
            levels: Vec::with_capacity(32),
            cues: Vec::with_capacity(MAX_PLACE_CUES),
            last_cues: Arc::default(),
            low_water: 0,
            cache: ClassCache::default(),
            controlled: String::new(),
            select: options.select.clone().map(Matcher::new),
            remove: options.remove.iter().cloned().map(Matcher::new).collect(),
            trail: options.explain.then(Trail::default),
        }
    }

    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    /// Enters an element, and returns what its attributes say that it is.
    #[inline]
    pub fn open(&mut self, tag: &StartTag, read_classes: bool) -> Hints {
        self.levels.push(Level { outer_zones: self.zones, outer_cues: self.cues.len() });
        if self.select.is_some() || !self.remove.is_empty() || self.trail.is_some() {
            self.follow_selectors(tag);
        }
        if tag.has("data-markdown-ignore") {
            self.zones |= Zones::REMOVED;
        }
        if !read_classes {
            return Hints::empty();
        }
        let hints = self.read_names(tag) | tag.raw("style").map_or(Hints::empty(), hints_of_style);
        self.enter_zones(tag, hints);
        hints
    }

    fn follow_selectors(&mut self, tag: &StartTag) {
        if self.select.as_mut().is_some_and(|matcher| matcher.open(tag)) {
            self.zones |= Zones::SELECTED;
        }
        let mut removed_by: Option<&Selector> = None;
        for matcher in &mut self.remove {
            if matcher.open(tag) {
                self.zones |= Zones::REMOVED;
                removed_by = Some(matcher.selector());
            }
        }
        if let Some(trail) = &mut self.trail {
            trail.open(tag, removed_by);
        }
    }

    fn read_names(&mut self, tag: &StartTag) -> Hints {
        if !matches!(tag.tag(), Tag::Div | Tag::Span) {
            // The complement keeps `<nav>` apart from `class="nav"`.
            self.cues.push(!cue_of_key(tag.name.key));
        }
        let mut hints = Hints::empty();
        if let Some(class) = tag.raw("class") {
            let classes = self.cache.read(class);
            classes.append_cues_to(&mut self.cues);
            hints = classes.hints;
        }
        // The id of a section or heading is made of its title, which says nothing of its kind.
        if matches!(tag.tag(), Tag::Div | Tag::Ul | Tag::Table | Tag::Td | Tag::Form | Tag::Aside)
            && let Some(id) = tag.raw("id")
            && !tag.raw("class").is_some_and(is_section_class)
        {
            let classes = Classes::read(id);
            classes.append_cues_to(&mut self.cues);
            hints |= classes.hints & (Hints::CHROME | Hints::OVERLAY | Hints::FAQ | Hints::DOCS);
        }
        for word in [tag.raw("role"), tag.raw("itemprop")].into_iter().flatten() {
            self.cues.push(cue(word));
        }
        hints
    }

    fn enter_zones(&mut self, tag: &StartTag, hints: Hints) {
        let in_panel = self.zones.intersects(Zones::DISCLOSURE | Zones::TAB | Zones::NOTE);
        let in_content =
            in_panel || self.zones.intersects(Zones::MAIN | Zones::ARTICLE | Zones::SECTION | Zones::QUOTE);
        let mut entered = match tag.tag() {
            Tag::Main => Zones::MAIN,
            Tag::Article => Zones::ARTICLE,
            Tag::Section => Zones::SECTION,
            Tag::Nav => Zones::NAV,
            Tag::Header if !in_content => Zones::HEADER,
            Tag::Footer if !in_content => Zones::FOOTER,
            Tag::Aside if !hints.intersects(Hints::ADMONITION | Hints::FOOTNOTE) => Zones::ASIDE,
            Tag::Form => Zones::FORM,
            Tag::Dialog => Zones::DIALOG,
            Tag::Noscript | Tag::Noframes => Zones::NOSCRIPT,
            Tag::Button => Zones::BUTTON,
            Tag::Select | Tag::Label | Tag::Textarea | Tag::Legend => Zones::CONTROL,
            Tag::A if tag.has("href") => Zones::LINK,
            Tag::Li | Tag::Dl => Zones::LIST,
            Tag::Blockquote => Zones::QUOTE,
            Tag::Figure | Tag::Caption => Zones::FIGURE,
            Tag::Details => Zones::DISCLOSURE,
            _ => Zones::empty(),
        };
        entered |= match tag.raw("role") {
            None => Zones::empty(),
            Some("main") => Zones::MAIN,
            Some("article") => Zones::ARTICLE,
            Some("navigation" | "menu" | "menubar" | "search") => Zones::NAV,
            Some("banner") => Zones::HEADER,
            Some("contentinfo") => Zones::FOOTER,
            Some("complementary") => Zones::ASIDE,
            Some("dialog" | "alertdialog") => Zones::DIALOG,
            Some("button") => Zones::BUTTON,
            Some(_) => Zones::empty(),
        };
        if !hints.is_empty() {
            entered.set(Zones::HIDDEN, hints.contains(Hints::HIDDEN));
            entered.set(Zones::SCREEN_READER, hints.contains(Hints::SCREEN_READER));
            // A panel has a header and a footer of its own.
            entered.set(Zones::CHROME, hints.contains(Hints::CHROME) && (!in_panel || tag.tag() == Tag::Ul));
            let may_float =
                matches!(tag.tag(), Tag::Div | Tag::Section | Tag::Aside | Tag::Form | Tag::Other);
            entered.set(Zones::OVERLAY, hints.contains(Hints::OVERLAY) && may_float);
            entered.set(Zones::DOCS, hints.contains(Hints::DOCS));
        }
        if tag.has("hidden") || tag.is("aria-hidden", "true") {
            entered |= Zones::HIDDEN;
        }
        if hints.contains(Hints::FAQ) || self.is_disclosure(tag) {
            entered |= Zones::DISCLOSURE;
        }
        if tag.is_streamed_segment() {
            entered |= Zones::STREAMED;
        }
        if entered.contains(Zones::MAIN) {
            // Whatever a wrapper of the main element is called, it is not a menu.
            self.zones -= Zones::CHROME | Zones::OVERLAY | Zones::DISCLOSURE | Zones::HEADER;
            entered -= Zones::CHROME | Zones::OVERLAY;
        }
        self.zones |= entered;
    }

    /// A button that shows a panel, that panel, or a question marked up as such.
    fn is_disclosure(&mut self, tag: &StartTag) -> bool {
        if let Some(id) = tag.raw("aria-controls").filter(|_| !tag.has("aria-haspopup")) {
            id.clone_into(&mut self.controlled);
            return true;
        }
        (!self.controlled.is_empty() && tag.raw("id") == Some(&self.controlled))
            || tag.raw("itemtype").is_some_and(|kind| kind.ends_with("/FAQPage"))
    }

    #[inline]
    pub fn close(&mut self) {
        let Some(level) = self.levels.pop() else { return };
        self.zones = level.outer_zones;
        self.cues.truncate(level.outer_cues);
        self.low_water = self.low_water.min(self.levels.len());
        self.select.iter_mut().chain(&mut self.remove).for_each(Matcher::close);
        if let Some(trail) = &mut self.trail {
            trail.close();
        }
    }

    /// Ends a zone early, for all that is inside the element with `depth` ancestors.
    pub fn leave_zone(&mut self, zone: Zones, depth: usize) {
        self.zones -= zone;
        self.levels.iter_mut().skip(depth + 1).for_each(|level| level.outer_zones -= zone);
    }

    pub fn step(&self) -> Option<Arc<Step>> {
        self.trail.as_ref().and_then(Trail::current)
    }

    pub fn here(&mut self) -> Place {
        let (cues, near) = self.cues_at(self.depth());
        Place {
            zones: self.zones,
            depth: self.depth(),
            shared_depth: self.low_water,
            cues,
            near,
            step: self.step(),
        }
    }

    /// The cues of the outer `depth` elements, and where those of the innermost three begin.
    fn cues_at(&mut self, depth: usize) -> (Arc<[Cue]>, usize) {
        let cues_to = |depth: usize| self.levels.get(depth).map_or(self.cues.len(), |level| level.outer_cues);
        let (end, near) = (cues_to(depth), cues_to(depth.saturating_sub(3)));
        let skipped = end.saturating_sub(MAX_PLACE_CUES);
        if *self.last_cues != self.cues[skipped..end] {
            self.last_cues = self.cues[skipped..end].into();
        }
        (self.last_cues.clone(), near.saturating_sub(skipped))
    }

    /// Notes that content here belongs to the block whose place this is.
    #[inline]
    pub fn extend(&mut self, place: &mut Option<Place>) {
        match place {
            None => *place = Some(self.here()),
            Some(place) => {
                place.zones &= self.zones;
                if self.low_water < place.depth {
                    self.widen(place);
                }
            }
        }
        self.low_water = self.depth();
    }

    /// Moves a place out to the element that holds both its earlier content and the present one.
    fn widen(&mut self, place: &mut Place) {
        (place.cues, place.near) = self.cues_at(self.low_water);
        place.depth = self.low_water;
        place.step = place.step.take().and_then(|step| step.ancestor(self.low_water));
    }
}

/// How Docutils, DocBook, Asciidoctor, Texinfo and Pandoc write a section without the element.
fn is_section_class(class: &str) -> bool {
    matches!(
        class.trim_end_matches(|c: char| c.is_ascii_digit()),
        "chapter" | "section" | "subsection" | "subsubsection" | "sect" | "refsect" | "section level"
    )
}

fn hints_of_style(style: &str) -> Hints {
    let mut hints = Hints::empty();
    let mut start = 0;
    while start < style.len() {
        let colon = scan::find(style.as_bytes(), start, |lanes| lanes.any_of([b':']));
        let end = scan::find(style.as_bytes(), colon, |lanes| lanes.any_of([b';']));
        let (property, value) =
            (&style[start..colon], style.get(colon + 1..end).unwrap_or_default().trim_ascii_start());
        start = end + 1;
        hints |= match property.trim_ascii() {
            "display" if value.starts_with("none") => Hints::HIDDEN,
            "display" if value.starts_with("block") => Hints::APART | Hints::CODE_LINE,
            "display" if value.contains("flex") || value.contains("grid") => Hints::FLEX,
            "visibility" if value.starts_with("hidden") => Hints::HIDDEN,
            "text-decoration" | "text-decoration-line" if value.contains("line-through") => Hints::STRUCK,
            "user-select" | "-webkit-user-select" if value.starts_with("none") => Hints::GUTTER,
            _ => continue,
        };
    }
    hints
}
