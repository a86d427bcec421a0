//! Follows the document's events, routes their text and cuts it into blocks.

use super::code::{Code, is_copy_label};
use super::footnotes::Footnotes;
use super::hints::Hints;
use super::inline::{Inline, MarkKind, Style};
use super::links::DoubtfulLink;
use super::lists::Containers;
use super::math::{self, MathMl};
use super::media::Media;
use super::position::{Place, Position, Zones};
use super::table::Tables;
use super::tabs::{MAX_LABEL_BYTES, Tabs};
use super::writer::{Checkpoint, Gap, SpanId, Writer, gap_of_whitespace};
use super::{Block, Kind};
use crate::Options;
use crate::facts::Facts;
use crate::html::{StartTag, Tag, Visitor};
use crate::text::push_bounded;

/// A heavier paragraph is cut at its next space, and at twice this weight anywhere.
const MAX_PARAGRAPH_WEIGHT: usize = 128 * 1024;
/// Blocks inside a heading are a part of it, until it is so long that its end tag must be missing.
const MAX_HEADING_BYTES: usize = 200;

/// Where text goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Sink {
    #[default]
    Prose,
    Code,
    MathMl,
    /// Into [`Builder::captured`], for the element's [`Role`] to use when it ends.
    Captured,
    TabLabel,
    /// Into a note of what the owner removed.
    Removed,
    Nowhere,
}

/// What an element hands down to everything inside it.
#[derive(Clone, Copy, Default)]
pub struct Context {
    pub sink: Sink,
    pub heading: u8,
    pub in_svg: bool,
    pub in_footnote: bool,
    pub in_note_reference: bool,
    pub in_permalink: bool,
    /// Inside `<video>` or `<audio>`, whose text is for browsers that cannot play them.
    pub in_player: bool,
    /// Inside a `<template>`, whose content is no part of the page.
    pub inert: bool,
}

/// What is left to do when an element ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Plain,
    Apart,
    Block,
    List,
    Container,
    Table,
    RowGroup,
    Row,
    Cell,
    Code,
    CodeLine {
        start: usize,
    },
    CodeGutter {
        start: usize,
    },
    DoubtfulLink,
    Button {
        copies: bool,
    },
    Quotation,
    Picture,
    TabLabel,
    TabPanel,
    MathMl,
    MathPart,
    /// May hold TeX between delimiters.
    MathSource,
    MathScript {
        display: bool,
    },
    Title,
    IconName,
    JsonLd,
    Ruby,
}

struct Frame {
    tag: Tag,
    hints: Hints,
    role: Role,
    span: SpanId,
    has_class: bool,
    /// The element is where the owner's selection begins.
    bounds_selection: bool,
    outer: Context,
}

pub struct Builder {
    pub facts: Facts,
    pub(super) context: Context,
    pub(super) position: Position,
    pub(super) writer: Writer,
    pub(super) containers: Containers,
    pub(super) tables: Tables,
    pub(super) tabs: Tabs,
    pub(super) footnotes: Footnotes,
    pub(super) media: Media,
    pub(super) code: Code,
    pub(super) math: Option<MathMl>,
    pub(super) doubtful_link: Option<DoubtfulLink>,
    /// Where the current button began.
    pub(super) button: Option<Checkpoint>,
    pub(super) captured: String,
    /// The language that an element at this depth named for the code inside it.
    pub(super) wrapper_language: Option<(usize, String)>,
    /// The style that the element being opened has started.
    pub(super) span: SpanId,
    frames: Vec<Frame>,
    place: Option<Place>,
    continues: bool,
    /// The gap that there will be if another element opens before any text.
    seam: Gap,
    explain: bool,
}

impl Builder {
    pub fn new(options: &Options) -> Self {
        Self {
            facts: Facts::new(options),
            context: Context::default(),
            position: Position::new(options),
            writer: Writer::default(),
            containers: Containers::default(),
            tables: Tables::default(),
            tabs: Tabs::default(),
            footnotes: Footnotes::default(),
            media: Media::default(),
            code: Code::default(),
            math: None,
            doubtful_link: None,
            button: None,
            captured: String::new(),
            wrapper_language: None,
            span: SpanId::default(),
            frames: Vec::with_capacity(32),
            place: None,
            continues: false,
            seam: Gap::None,
            explain: options.explain,
        }
    }

    /// The finished blocks, for the caller to take, and what is known of the page.
    pub fn output(&mut self) -> (&mut Vec<Block>, &mut Facts) {
        (&mut self.tables.finished, &mut self.facts)
    }

    /// Ends the last block, once every element is closed.
    pub fn finish(&mut self) {
        self.show_waiting_labels();
        self.flush();
    }

    pub(super) fn parent_tag(&self) -> Tag {
        self.frames.last().map_or(Tag::Other, |frame| frame.tag)
    }

    pub(super) fn parent_hints(&self) -> Hints {
        self.frames.last().map_or(Hints::empty(), |frame| frame.hints)
    }

    pub(super) fn prose(&mut self, mut text: &str) {
        if self.tabs.has_waiting_labels() && !text.trim_ascii().is_empty() {
            self.show_waiting_labels();
        }
        if self.writer.content().weight() > MAX_PARAGRAPH_WEIGHT {
            let must_cut = self.writer.content().weight() > 2 * MAX_PARAGRAPH_WEIGHT;
            if let Some(space) = text.find([' ', '\n']).or(must_cut.then_some(0)) {
                self.writer.text(&text[..space], false);
                self.flush();
                (self.continues, text) = (true, &text[space..]);
            }
        }
        if self.writer.text(text, self.position.zones.contains(Zones::LINK)) {
            self.position.extend(&mut self.place);
        }
        self.seam = Gap::None;
    }

    pub(super) fn atom(&mut self, kind: MarkKind, value: &str) {
        if self.writer.content().weight() > MAX_PARAGRAPH_WEIGHT {
            self.flush();
        }
        self.writer.atom(kind, value);
        self.position.extend(&mut self.place);
    }

    pub(super) fn styled(&mut self, style: Style, text: &str) {
        let span = self.writer.start(style);
        self.prose(text);
        self.writer.end(span);
    }

    pub(super) fn formula(&mut self, tex: &str, display: bool) {
        if display {
            self.break_block();
        }
        let tex = tex.trim();
        let bare = tex.strip_prefix("{\\displaystyle ").and_then(|tex| tex.strip_suffix('}')).unwrap_or(tex);
        self.styled(if display { Style::DisplayMath } else { Style::Math }, bare);
        if display {
            self.break_block();
        }
    }

    pub(super) fn show_waiting_labels(&mut self) {
        if self.tabs.has_waiting_labels() {
            let labels = self.tabs.take_waiting_labels();
            self.flush();
            if !labels.is_empty() {
                self.emit_here(Kind::Paragraph, Inline::plain(labels));
            }
        }
    }

    /// Ends the current block at the edge of a block element.
    pub(super) fn break_block(&mut self) {
        if self.context.heading > 0 && self.writer.content().text.len() < MAX_HEADING_BYTES {
            self.writer.gap(Gap::Space);
        } else {
            self.flush();
        }
    }

    #[inline]
    pub(super) fn flush(&mut self) {
        if let Some(place) = self.place.take() {
            self.end_block(place);
        }
    }

    fn end_block(&mut self, place: Place) {
        let continues = std::mem::take(&mut self.continues);
        let Some(content) = self.writer.take() else { return };
        let is_heading = self.context.heading > 0 && content.text.len() < 4 * MAX_HEADING_BYTES;
        let kind = if is_heading { Kind::Heading(self.context.heading) } else { Kind::Paragraph };
        if content.text.len() >= MAX_HEADING_BYTES {
            self.end_runaway_heading();
            self.wrapper_language = None;
        }
        self.emit(Block { kind, content, container: self.containers.current(), place, continues });
    }

    /// Makes the rest of a heading that was never closed ordinary text.
    pub(super) fn end_runaway_heading(&mut self) {
        if self.context.heading > 0 {
            self.context.heading = 0;
            self.frames.iter_mut().for_each(|frame| frame.outer.heading = 0);
        }
    }

    pub(super) fn emit_here(&mut self, kind: Kind, content: Inline) {
        self.position.extend(&mut self.place);
        let place = self.place.take().unwrap_or_default();
        self.emit(Block { kind, content, container: self.containers.current(), place, continues: false });
    }

    fn emit(&mut self, block: Block) {
        if !(block.place.zones.contains(Zones::BUTTON) && is_copy_label(&block.content.text)) {
            self.facts.see_block(&block);
            self.tables.add(block);
        }
    }

    pub(super) fn open_code(&mut self, language: String) {
        self.flush();
        self.code = Code::default();
        self.code.language = language;
        self.context.sink = Sink::Code;
        self.position.extend(&mut self.place);
    }

    fn emit_code(&mut self, text: String) {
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

    /// Gives up on capturing an element's text, which turned out to be more than a formula or a label.
    pub(super) fn release_captured(&mut self) {
        let sink = self.context.sink;
        self.context.sink = Sink::Prose;
        for frame in self.frames.iter_mut().rev().take_while(|frame| frame.outer.sink == sink) {
            frame.outer.sink = Sink::Prose;
        }
        let text = std::mem::take(&mut self.captured);
        self.prose(&text);
    }

    fn close_role(&mut self, role: Role) {
        match role {
            Role::Plain => {}
            Role::Apart => self.writer.gap(Gap::Apart),
            Role::Block => self.break_block(),
            Role::List => self.flush_then(|builder| builder.containers.leave_list()),
            Role::Container => self.flush_then(|builder| builder.containers.leave()),
            Role::Table => self.flush_then(|builder| builder.tables.close_table()),
            Role::RowGroup => self.flush_then(|builder| builder.tables.set_in_head(false)),
            Role::Row => self.flush_then(|builder| builder.tables.close_row()),
            Role::Cell => self.flush_then(|builder| builder.tables.close_cell()),
            Role::Code => {
                let rest = self.code.take_rest();
                self.emit_code(rest);
                self.place = None;
            }
            Role::CodeLine { start } => self.code.end_line(start),
            Role::CodeGutter { start } => self.code.remove_gutter(start),
            Role::DoubtfulLink => self.close_doubtful_link(),
            Role::Button { copies } => self.close_button(copies),
            Role::Quotation => self.prose("”"),
            Role::Ruby => self.prose(")"),
            Role::Picture => self.close_picture(),
            Role::TabPanel => {
                self.show_waiting_labels();
                self.flush_then(|builder| builder.tabs.close_panel());
            }
            Role::MathPart => self.math.iter_mut().for_each(MathMl::close),
            Role::MathMl => {
                if let Some(mut math) = self.math.take() {
                    self.formula(&math.take(), math.is_display);
                }
            }
            _ => self.close_capturing_role(role),
        }
    }

    fn close_capturing_role(&mut self, role: Role) {
        let text = std::mem::take(&mut self.captured);
        match role {
            Role::Title => self.facts.see_title(&text),
            Role::JsonLd => self.facts.see_json_ld(&text),
            Role::IconName => self.tables.name_cell(&text),
            Role::TabLabel => self.tabs.close_label(&text),
            Role::MathScript { display } => self.formula(&text, display),
            Role::MathSource => match math::strip_delimiters(&text) {
                Some((tex, display)) => self.formula(tex, display),
                None => self.prose(&text),
            },
            _ => {}
        }
    }

    /// Removes the label of a copy button, but not a command or a coupon that is itself such a button.
    fn close_button(&mut self, copies: bool) {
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

    fn flush_then(&mut self, then: impl FnOnce(&mut Self)) {
        self.flush();
        then(self);
    }
}

impl Visitor for Builder {
    fn open(&mut self, tag: &StartTag) {
        let (name, outer, outer_zones) = (tag.tag(), self.context, self.position.zones);
        let is_shown = !matches!(outer.sink, Sink::Nowhere | Sink::Removed) && !name.is_shape();
        // The classes of the root describe the whole page, and so no part of it.
        let hints = self.position.open(tag, is_shown && !matches!(name, Tag::Html | Tag::Body));
        if !outer.inert {
            self.facts.see_element(tag, self.position.zones);
        }
        let entered = self.position.zones - outer_zones;
        let bounds_selection = entered.contains(Zones::SELECTED) && outer.sink == Sink::Prose;
        if bounds_selection {
            self.flush();
        }
        let has_class = tag.has("class") || name == Tag::A;
        if self.seam != Gap::None && !matches!(name, Tag::Sub | Tag::Sup | Tag::Wbr) {
            self.writer.gap(if has_class { self.seam } else { Gap::Seam });
        }
        let role = if entered.contains(Zones::REMOVED) && is_shown {
            self.context.sink = if self.explain { Sink::Removed } else { Sink::Nowhere };
            self.facts.open_removed(self.position.step());
            if name.is_block() && outer.sink == Sink::Prose {
                self.break_block();
            }
            if outer.sink == Sink::Prose { self.open_removed(tag) } else { Role::Plain }
        } else {
            self.open_role(tag, hints)
        };
        let span = std::mem::take(&mut self.span);
        self.frames.push(Frame { tag: name, hints, role, span, has_class, bounds_selection, outer });
    }

    fn close(&mut self) {
        let Some(frame) = self.frames.pop() else { return };
        self.writer.end(frame.span);
        if self.context.heading != frame.outer.heading {
            self.flush();
        }
        self.close_role(frame.role);
        if frame.bounds_selection {
            self.flush();
        }
        if self.place.is_some() && self.context.sink == Sink::Prose && !frame.tag.is_void() {
            let is_verbatim = self.writer.wants(Style::Code);
            let seam = if frame.has_class { Gap::StyledSeam } else { Gap::Seam };
            if seam > self.seam && !is_verbatim && !matches!(frame.tag, Tag::Sub | Tag::Sup) {
                self.seam = seam;
            }
        }
        if self.wrapper_language.as_ref().is_some_and(|(depth, _)| *depth == self.position.depth()) {
            self.wrapper_language = None;
        }
        self.context = Context { heading: frame.outer.heading.min(self.context.heading), ..frame.outer };
        self.position.close();
    }

    fn text(&mut self, text: &str) {
        match self.context.sink {
            Sink::Prose if self.context.in_player => {}
            Sink::Prose => self.prose(text),
            Sink::Code => {
                self.code.push(text);
                if let Some(piece) = self.code.take_piece() {
                    self.emit_code(piece);
                }
            }
            Sink::MathMl => {
                let Some(math) = &mut self.math else { return };
                math.text(text);
                if math.is_full() {
                    let (tex, display) = (math.take(), math.is_display);
                    self.formula(&tex, display);
                }
            }
            Sink::Captured => self.raw_text(text),
            Sink::TabLabel => {
                self.captured.push_str(text);
                if self.captured.len() > 16 * MAX_LABEL_BYTES
                    || self.captured.trim().len() > 4 * MAX_LABEL_BYTES
                {
                    self.release_captured();
                }
            }
            Sink::Removed => self.facts.see_removed_text(text),
            Sink::Nowhere => {}
        }
    }

    #[inline]
    fn blank(&mut self, text: &str) {
        if self.context.sink == Sink::Prose {
            self.writer.gap(gap_of_whitespace(text));
            self.seam = Gap::None;
        } else {
            self.text(text);
        }
    }

    fn raw_text(&mut self, text: &str) {
        match self.context.sink {
            Sink::Captured => push_bounded(&mut self.captured, text, crate::facts::MAX_JSON_LD_BYTES),
            Sink::Code => self.text(text),
            _ => {}
        }
    }

    fn end_formatting(&mut self, depth: usize) {
        let Some(frame) = self.frames.get(depth) else { return };
        self.writer.end(frame.span);
        if frame.tag == Tag::A {
            self.position.leave_zone(Zones::LINK, depth);
        }
    }

    fn stray_break(&mut self, tag: Tag) {
        match (self.context.sink, tag) {
            (Sink::Prose, Tag::P) => self.break_block(),
            (Sink::Prose, Tag::Br) => self.line_break(),
            _ => {}
        }
    }
}
