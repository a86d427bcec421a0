//! Follows the document's events, routes their text and cuts it into blocks.

use super::code::{Code, is_copy_label};
use super::context::{Context, Frame, Role, Sink};
use super::footnotes::Footnotes;
use super::hints::Hints;
use super::inline::{Inline, MarkKind, Style};
use super::links::DoubtfulLink;
use super::lists::Containers;
use super::math::{self, MathMl};
use super::media::Media;
use super::position::{Place, Position, Zones};
use super::table::{Group, Tables};
use super::tabs::{MAX_LABEL_BYTES, Tabs};
use super::writer::{Checkpoint, Gap, SpanId, Writer, gap_of_whitespace};
use super::{Block, Kind};
use crate::Options;
use crate::facts::Facts;
use crate::html::{StartTag, Tag, Visitor};
use crate::text::{is_currency, push_bounded};

/// A heavier paragraph is cut at its next space, and at twice this weight anywhere.
const MAX_PARAGRAPH_WEIGHT: usize = 128 * 1024;
/// Blocks inside a heading are a part of it, until it is so long that its end tag must be missing.
const MAX_HEADING_BYTES: usize = 200;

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
    pub(super) frames: Vec<Frame>,
    pub(super) place: Option<Place>,
    continues: bool,
    /// The gap that there will be if another element opens before any text.
    seam: Gap,
    /// The element that closed last, if it only changed the font.
    last_font: Option<Tag>,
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
            last_font: None,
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

    pub(super) fn show_waiting_labels(&mut self) {
        if self.tabs.has_waiting_labels() {
            let labels = self.tabs.take_waiting_labels();
            self.flush();
            if !labels.is_empty() {
                // They belong where they stood, though the text that ends their wait may be the footer's.
                let zones = self.tabs.zones_of_labels() | Zones::TAB;
                let zones_here = std::mem::replace(&mut self.position.zones, zones);
                self.emit_here(Kind::Paragraph, Inline::plain(labels));
                self.position.zones = zones_here;
            }
        }
    }

    /// Ends the current block at the edge of a block element.
    pub(super) fn break_block(&mut self) {
        let text = &self.writer.content().text;
        if self.context.heading > 0 && text.len() < MAX_HEADING_BYTES {
            self.writer.gap(Gap::Space);
        } else if text.len() <= 3 && text.starts_with(is_currency) && text.ends_with(is_currency) {
            // The sign of a price is often a box of its own beside the amount.
            self.writer.gap(Gap::Apart);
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

    pub(super) fn emit(&mut self, block: Block) {
        if !(block.place.zones.contains(Zones::BUTTON) && is_copy_label(&block.content.text)) {
            self.facts.see_block(&block);
            self.tables.add(block);
        }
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
            Role::RowGroup => self.flush_then(|builder| builder.tables.set_group(Group::Body)),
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
            Role::Ligature => self.close_ligature(&text),
            Role::TabLabel => self.tabs.close_label(&text),
            Role::MathScript { display } => self.formula(&text, display),
            Role::MathSource => match math::strip_delimiters(&text) {
                Some((tex, display)) => self.formula(tex, display),
                None => self.prose(&text),
            },
            _ => {}
        }
    }

    fn flush_then(&mut self, then: impl FnOnce(&mut Self)) {
        self.flush();
        then(self);
    }
}

impl Visitor for Builder {
    fn open(&mut self, tag: &StartTag) {
        let starts_line = || {
            tag.tag() == Tag::Div
                || tag.tag() == Tag::Span && tag.raw("class").is_some_and(|class| class.ends_with("line"))
        };
        if self.parent_tag() == Tag::Code && self.context.sink == Sink::Prose && starts_line() {
            self.promote_inline_code();
        }
        let (name, outer, outer_zones) = (tag.tag(), self.context, self.position.zones);
        let is_shown = !matches!(outer.sink, Sink::Nowhere | Sink::Removed)
            && !name.is_shape()
            && !matches!(name, Tag::Link | Tag::Meta);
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
        let has_class = tag.has("class") || matches!(name, Tag::A | Tag::Other);
        let is_font = !has_class && (name.is_formatting() || name == Tag::Font || tag.has("style"));
        // Editors cut a word or a number into several runs of the same element.
        let resumes_run = is_font && self.last_font == Some(name);
        if self.seam != Gap::None && !resumes_run && !matches!(name, Tag::Sub | Tag::Sup | Tag::Wbr) {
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
        self.frames.push(Frame { tag: name, hints, role, span, has_class, is_font, bounds_selection, outer });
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
            self.last_font = frame.is_font.then_some(frame.tag);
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
        let zones = self.position.zones;
        self.position.close();
        if (zones - self.position.zones).contains(Zones::TAB) {
            self.tabs.resume();
        }
    }

    fn text(&mut self, text: &str) {
        if self.context.sink == Sink::Prose
            && self.parent_hints().contains(Hints::LANGUAGE)
            && text.trim().contains('\n')
        {
            self.promote_inline_code();
        }
        match self.context.sink {
            Sink::Prose if self.context.in_player => {}
            Sink::Prose if self.facts.typesets_math => self.prose_with_tex(text),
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
            Sink::Captured => {
                self.raw_text(text);
                if self.captured.len() > math::MAX_FORMULA_BYTES
                    && self.frames.last().is_some_and(|frame| frame.role == Role::MathSource)
                {
                    self.release_captured();
                }
            }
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
