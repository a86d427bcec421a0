//! Decides what each element is, from its name, its ARIA role and its classes.

use super::builder::Builder;
use super::code;
use super::context::{Role, Sink};
use super::hints::Hints;
use super::inline::{Inline, MarkKind, Style};
use super::math::MathMl;
use super::position::Zones;
use super::table::Group;
use super::writer::Gap;
use super::{ContainerKind, Kind};
use crate::html::{StartTag, Tag};
use crate::text::strip_prefix_ignore_case;

/// Elements whose content a reader of the page never sees as text.
fn is_unseen(tag: &StartTag) -> bool {
    use Tag::*;
    match tag.tag() {
        Script | Style | Noembed | Datalist | Rp | Desc | Defs | Symbol | Metadata => true,
        Template => !tag.has("shadowrootmode"),
        // The drawing that MathJax 2 puts before a formula's script.
        Span => tag.raw("id").is_some_and(|id| id.starts_with("MathJax-Element-")),
        _ => false,
    }
}

fn is_json_ld(tag: &StartTag) -> bool {
    tag.tag() == Tag::Script && tag.is("type", "application/ld+json")
}

impl Builder {
    pub(super) fn open_role(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        if name.is_shape() || matches!(name, Tag::Link | Tag::Meta) {
            return Role::Plain;
        }
        if self.context.sink == Sink::Captured
            && self.frames.last().is_some_and(|frame| frame.role == Role::MathSource)
        {
            if hints.contains(Hints::LABEL) {
                return self.skip();
            }
            // Markup inside what looked like TeX means that it has been typeset already.
            self.release_captured();
        }
        if (self.context.sink == Sink::Prose || self.context.sink == Sink::Nowhere && !self.context.inert)
            && let Some(role) = self.open_metadata(tag)
        {
            return role;
        }
        if is_unseen(tag) || hints.contains(Hints::MATH_COPY) {
            self.context.inert |= name == Tag::Template;
            return self.skip();
        }
        match self.context.sink {
            Sink::Prose => self.open_in_prose(tag, hints),
            Sink::Code => self.open_in_code(tag, hints),
            Sink::MathMl => {
                self.math.iter_mut().for_each(|math| math.open(tag));
                Role::MathPart
            }
            Sink::TabLabel if name == Tag::Title || hints.contains(Hints::ICON_FONT) => self.skip(),
            Sink::TabLabel | Sink::Removed => {
                if !name.is_formatting() {
                    crate::html::Visitor::text(self, " ");
                }
                Role::Plain
            }
            Sink::Captured | Sink::Nowhere => Role::Plain,
        }
    }

    /// An element that the owner removed. A cell keeps its place, so that its row stays aligned.
    pub(super) fn open_removed(&mut self, tag: &StartTag) -> Role {
        if matches!(tag.tag(), Tag::Td | Tag::Th) && self.parent_tag() == Tag::Tr {
            self.flush();
            self.tables.open_cell(tag, self.position.zones);
            return Role::Cell;
        }
        Role::Plain
    }

    pub(super) fn skip(&mut self) -> Role {
        self.context.sink = Sink::Nowhere;
        Role::Plain
    }

    pub(super) fn capture(&mut self, sink: Sink, role: Role) -> Role {
        self.captured.clear();
        self.context.sink = sink;
        role
    }

    fn open_metadata(&mut self, tag: &StartTag) -> Option<Role> {
        let role = match tag.tag() {
            Tag::Title if self.context.in_svg => Role::IconName,
            Tag::Title => Role::Title,
            Tag::Script if self.position.zones.contains(Zones::REMOVED) => return None,
            Tag::Script if is_json_ld(tag) => Role::JsonLd,
            Tag::Script if self.context.sink == Sink::Prose => {
                let mode = strip_prefix_ignore_case(tag.raw("type")?, "math/tex")?;
                Role::MathScript { display: mode.contains("display") }
            }
            _ => return None,
        };
        Some(self.capture(Sink::Captured, role))
    }

    fn open_in_prose(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        if let Some(role) = self.open_by_convention(tag, hints) {
            return role;
        }
        if name.is_block() {
            return self.open_block(tag, hints);
        }
        // Typesetters put a drawing of a formula, hidden from screen readers, right after its MathML.
        if name == Tag::Span && tag.is("aria-hidden", "true") && self.writer.is_just_after(Style::Math) {
            return self.skip();
        }
        let role = self.open_inline(tag, hints);
        let is_apart = hints.intersects(Hints::APART | Hints::SCREEN_READER | Hints::HIDDEN | Hints::STRUCK)
            || matches!(name, Tag::Label | Tag::Option | Tag::Svg | Tag::Text | Tag::Input | Tag::Noscript)
            || matches!(name, Tag::Del | Tag::S | Tag::Strike)
            || tag.has("hidden")
            || self.parent_hints().contains(Hints::FLEX) && !matches!(name, Tag::Sub | Tag::Sup);
        if is_apart && role == Role::Plain {
            self.writer.gap(Gap::Apart);
            return Role::Apart;
        }
        role
    }

    pub(super) fn open_container(&mut self, kind: ContainerKind) -> Role {
        self.flush();
        self.containers.enter(kind);
        Role::Container
    }

    pub(super) fn open_heading(&mut self, level: u8) -> Role {
        self.flush();
        self.writer.forget(Style::Strong);
        self.context.heading = level;
        Role::Block
    }

    fn open_block(&mut self, tag: &StartTag, hints: Hints) -> Role {
        use Tag::*;
        let name = tag.tag();
        if !self.footnotes.is_empty()
            && matches!(name, Li | Div | P | Aside | Dd)
            && let Some(label) = tag.raw("id").and_then(|id| self.footnotes.label(id))
        {
            self.position.zones |= Zones::NOTE;
            self.context.in_footnote = true;
            return self.open_container(ContainerKind::Footnote { label });
        }
        if let Some(level) = name.heading_level() {
            return self.open_heading(level);
        }
        // Doxygen's name for a code block is a step of a slide elsewhere.
        let is_fragment = self.facts.is_documentation && name == Div && tag.is("class", "fragment");
        if is_fragment || matches!(name, Pre | Listing | Xmp | Plaintext) {
            return self.open_code(tag, hints);
        }
        self.note_language(tag, hints);
        if matches!(name, Ul | Ol | Table | Blockquote | P)
            && self.context.heading > 0
            && !self.writer.content().is_empty()
        {
            self.flush();
            self.end_runaway_heading();
        }
        match name {
            Ul | Ol | Menu | Dir => {
                self.flush();
                self.containers.enter_list(tag, self.parent_tag());
                return Role::List;
            }
            Li => {
                self.flush();
                self.containers.enter_item(tag);
                return Role::Container;
            }
            Blockquote => return self.open_container(ContainerKind::Quote),
            Table | Thead | Tbody | Tfoot | Tr | Td | Th => return self.open_table_part(tag, name),
            _ => self.break_block(),
        }
        match name {
            Hr if self.context.heading == 0 => self.emit_here(Kind::Rule, Inline::default()),
            Dt if hints.contains(Hints::SIGNATURE) => self.span = self.writer.start(self::Style::Code),
            Dt | Summary => self.span = self.writer.start(self::Style::Strong),
            _ if hints.contains(Hints::TITLE) => self.span = self.writer.start(self::Style::Strong),
            _ if hints.contains(Hints::STRUCK) => self.span = self.writer.start(self::Style::Struck),
            _ => {}
        }
        Role::Block
    }

    pub(super) fn open_table_part(&mut self, tag: &StartTag, part: Tag) -> Role {
        self.flush();
        match part {
            Tag::Table => {
                self.show_waiting_labels();
                self.tables.open_table(tag, self.position.here(), self.containers.current());
                Role::Table
            }
            _ if !self.tables.is_open() => Role::Block,
            Tag::Tr => {
                self.tables.close_row();
                Role::Row
            }
            // AsciiDoc lays an admonition out as a table of its icon and its text.
            Tag::Td if tag.is("class", "icon") && self.starts_admonition_table() => {
                self.tables.declare_layout();
                Role::Block
            }
            Tag::Td | Tag::Th => {
                self.tables.open_cell(tag, self.position.zones);
                self.tables
                    .name_cell(&tag.get("aria-label").or_else(|| tag.get("title")).unwrap_or_default());
                Role::Cell
            }
            _ => {
                self.tables.set_group(match part {
                    Tag::Thead => Group::Head,
                    Tag::Tfoot => Group::Foot,
                    _ => Group::Body,
                });
                Role::RowGroup
            }
        }
    }

    /// Whether a cell here is the first of a table whose parent is an admonition.
    fn starts_admonition_table(&self) -> bool {
        let mut outwards = self.frames.iter().rev().skip_while(|frame| frame.tag != Tag::Table);
        outwards.nth(1).is_some_and(|frame| frame.hints.contains(Hints::ADMONITION))
            && self.tables.has_no_cell_yet()
    }

    fn open_inline(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let style = match tag.tag() {
            _ if hints.contains(Hints::STRUCK) && tag.tag() != Tag::A => Style::Struck,
            Tag::Span if !hints.contains(Hints::TITLE) => return Role::Plain,
            Tag::A => return self.open_link(tag, hints),
            Tag::B | Tag::Strong => Style::Strong,
            _ if hints.contains(Hints::TITLE) => Style::Strong,
            Tag::Em | Tag::I => Style::Emphasis,
            Tag::Del | Tag::S | Tag::Strike => Style::Struck,
            Tag::Sub => Style::Subscript,
            Tag::Sup => {
                self.context.in_note_reference |= hints.contains(Hints::FOOTNOTE) || tag.has("data-fn");
                Style::Superscript
            }
            Tag::Code
                if tag
                    .raw("style")
                    .is_some_and(|style| style.replace(' ', "").contains("white-space:pre"))
                    && hints.contains(Hints::APART) =>
            {
                return self.open_code(tag, hints);
            }
            Tag::Code | Tag::Kbd | Tag::Samp | Tag::Tt => {
                self.note_language(tag, hints);
                Style::Code
            }
            _ => return self.open_object(tag, hints),
        };
        if style == Style::Strong && self.context.heading > 0 {
            return Role::Plain;
        }
        self.span = self.writer.start(style);
        Role::Plain
    }

    /// Inline elements that are more than a style of text.
    fn open_object(&mut self, tag: &StartTag, hints: Hints) -> Role {
        match tag.tag() {
            Tag::Br => self.line_break(),
            Tag::Img => self.image(tag, hints),
            Tag::Picture => return Role::Picture,
            Tag::Iframe | Tag::Frame | Tag::Embed | Tag::Object | Tag::Video | Tag::Audio | Tag::Source => {
                self.embed(tag, hints);
                self.context.in_player = matches!(tag.tag(), Tag::Video | Tag::Audio);
            }
            Tag::Button => {
                self.writer.gap(Gap::Apart);
                self.button = Some(self.writer.checkpoint());
                let name = tag.raw("aria-label").or_else(|| tag.raw("title")).unwrap_or_default();
                return Role::Button {
                    copies: hints.contains(Hints::COPY)
                        || name.contains("clipboard")
                        || code::is_copy_label(name),
                };
            }
            Tag::Svg => self.context.in_svg = true,
            Tag::Math => {
                self.math = Some(MathMl::new(tag));
                self.context.sink = Sink::MathMl;
                return Role::MathMl;
            }
            Tag::Q => {
                self.prose("“");
                return Role::Quotation;
            }
            Tag::Rt => {
                self.prose("(");
                return Role::Ruby;
            }
            Tag::Option
                if !self.writer.content().text.is_empty() && !self.writer.content().text.ends_with('/') =>
            {
                self.prose(" / ")
            }
            Tag::Input if tag.is("type", "checkbox") => self.checkbox(tag),
            Tag::Input => self.input_value(tag),
            _ => {}
        }
        Role::Plain
    }

    /// The label of a button, or text that is there to be read or copied.
    fn input_value(&mut self, tag: &StartTag) {
        let is_button = tag.is("type", "submit") || tag.is("type", "button");
        let is_text = tag.has("readonly") && (!tag.has("type") || tag.is("type", "text"));
        if let Some(value) = tag.get("value").filter(|_| is_button || is_text) {
            self.position.zones.set(Zones::BUTTON, is_button);
            self.writer.gap(Gap::Apart);
            self.prose(&value);
        }
    }

    fn checkbox(&mut self, tag: &StartTag) {
        let checked = tag.has("checked");
        if self.tables.in_cell() {
            self.tables.guess_cell_name(if checked { "☑" } else { "☐" });
        } else if self.writer.content().is_empty()
            && self.containers.in_item()
            && (tag.has("disabled") || !tag.has("name") && !tag.has("id"))
        {
            self.atom(MarkKind::Checkbox { checked }, "");
            self.writer.gap(Gap::Space);
        }
    }

    pub(super) fn line_break(&mut self) {
        if self.context.heading > 0 {
            self.writer.gap(Gap::Space);
        } else if self.writer.ends_with_break() {
            self.flush();
        } else {
            self.writer.gap(Gap::Break);
        }
    }
}
