//! Decides what each element is, from its name, its ARIA role and its classes.

use super::builder::{Builder, Role, Sink};
use super::code;
use super::hints::Hints;
use super::inline::{Inline, MarkKind, Style};
use super::math::MathMl;
use super::position::Zones;
use super::writer::Gap;
use super::{ContainerKind, Kind};
use crate::html::{StartTag, Tag};
use crate::text::strip_prefix_ignore_case;

/// A wrapper names the language of code that is at most this many elements further in.
const MAX_WRAPPER_DISTANCE: usize = 8;

/// Elements whose content a reader of the page never sees as text.
fn is_unseen(tag: &StartTag) -> bool {
    use Tag::*;
    match tag.tag() {
        Script | Style | Noembed | Datalist | Rp | Desc | Defs | Symbol | Metadata => true,
        Template => !tag.has("shadowrootmode"),
        _ => false,
    }
}

fn is_json_ld(tag: &StartTag) -> bool {
    tag.tag() == Tag::Script && tag.is("type", "application/ld+json")
}

impl Builder {
    pub(super) fn open_role(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        if name.is_shape() {
            return Role::Plain;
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
            // Markup inside what looked like TeX means that it has been typeset already.
            Sink::Captured if self.parent_hints().contains(Hints::MATH) => {
                if hints.contains(Hints::LABEL) {
                    return self.skip();
                }
                self.release_captured();
                self.open_role(tag, hints)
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

    fn skip(&mut self) -> Role {
        self.context.sink = Sink::Nowhere;
        Role::Plain
    }

    fn capture(&mut self, sink: Sink, role: Role) -> Role {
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

    fn open_in_code(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        if matches!(name, Tag::Button | Tag::Svg | Tag::Iframe)
            || hints.contains(Hints::COPY) && matches!(name, Tag::A | Tag::Other)
        {
            return self.skip();
        }
        if matches!(name, Tag::Code | Tag::Pre | Tag::Div)
            && self.code.len() == 0
            && let Some(language) = code::language(tag, hints)
        {
            self.code.language = language;
        }
        let is_gutter = hints.contains(Hints::GUTTER) || tag.has("data-nosnippet");
        match name {
            Tag::Br => self.code.push("\n"),
            Tag::Code | Tag::Pre => {}
            _ if is_gutter && !hints.contains(Hints::CODE_LINE) => {
                self.code.settle();
                return Role::CodeGutter { start: self.code.len() };
            }
            Tag::Td | Tag::Th | Tag::Tbody | Tag::Table => {}
            _ if name.is_block() || hints.contains(Hints::CODE_LINE) => {
                self.code.start_line();
                return Role::CodeLine { start: self.code.len() };
            }
            _ => {}
        }
        Role::Plain
    }

    fn open_in_prose(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let name = tag.tag();
        if self.tables.in_cell() {
            self.offer_cell_name(tag, hints);
        }
        if (!hints.is_empty()
            || tag.has("role")
            || tag.has("data-toggle")
            || tag.has("data-bs-toggle")
            || self.parent_hints().contains(Hints::TAB_LABELS))
            && let Some(role) = self.open_by_convention(tag, hints)
        {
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

    fn offer_cell_name(&mut self, tag: &StartTag, hints: Hints) {
        if let Some(name) = tag.text("aria-label").or_else(|| tag.text("title")) {
            self.tables.name_cell(&name);
        } else if hints.intersects(Hints::CHECK | Hints::CROSS) && tag.tag() != Tag::Input {
            self.tables.guess_cell_name(if hints.contains(Hints::CHECK) { "✓" } else { "✗" });
        }
    }

    /// Structures that HTML has no element for.
    fn open_by_convention(&mut self, tag: &StartTag, hints: Hints) -> Option<Role> {
        let (name, aria) = (tag.tag(), tag.raw("role").unwrap_or_default());
        if hints.contains(Hints::ICON_FONT) && !self.tables.in_cell()
            || hints.contains(Hints::SCREEN_READER) && self.context.in_permalink
            || hints.intersects(Hints::BACKLINK | Hints::LABEL)
                && self.context.in_footnote
                && name != Tag::Div
        {
            return Some(self.skip());
        }
        // Beside a language, the class only asks a script to add line numbers.
        if hints.contains(Hints::GUTTER) && !hints.contains(Hints::LANGUAGE) {
            self.position.zones |= Zones::GUTTER;
        }

        let toggles_tab = [tag.raw("data-toggle"), tag.raw("data-bs-toggle")]
            .iter()
            .any(|kind| matches!(kind, Some("tab" | "pill")));
        let is_label = aria == "tab"
            || toggles_tab
            || hints.contains(Hints::TAB_LABEL)
            || self.parent_hints().contains(Hints::TAB_LABELS) && name == Tag::Label;
        if is_label
            && !name.is_table_part()
            && tag.raw("href").is_none_or(|href| href.contains('#') || href.starts_with("javascript"))
        {
            if self.tabs.next_label_starts_a_set() {
                self.show_waiting_labels();
            }
            self.flush();
            self.tabs.open_label(tag);
            return Some(self.capture(Sink::TabLabel, Role::TabLabel));
        }
        if (aria == "tabpanel" || hints.contains(Hints::TAB_PANEL))
            && matches!(
                name,
                Tag::Div | Tag::Section | Tag::Article | Tag::Other | Tag::Li | Tag::P | Tag::Span
            )
        {
            return Some(self.open_panel(tag));
        }
        if hints.contains(Hints::MATH) && matches!(name, Tag::Span | Tag::Div | Tag::P) {
            if name.is_block() {
                self.break_block();
            }
            return Some(self.capture(Sink::Captured, Role::MathSource));
        }
        if hints.contains(Hints::CODE_LINES) {
            return Some(self.open_code_element(tag, hints));
        }
        if (hints.contains(Hints::ADMONITION) || aria == "note" && !hints.contains(Hints::FOOTNOTE))
            && matches!(name, Tag::Div | Tag::Aside | Tag::Section)
        {
            self.position.zones |= Zones::NOTE;
            return Some(self.open_container(ContainerKind::Quote));
        }
        if name.is_table_part() || name == Tag::Table {
            return None;
        }
        match aria {
            "heading" if name.heading_level().is_none() => {
                Some(self.open_heading(tag.number("aria-level").map_or(2, |level| level.clamp(1, 6) as u8)))
            }
            "table" | "grid" => Some(self.open_table_part(tag, Tag::Table)),
            "row" => Some(self.open_table_part(tag, Tag::Tr)),
            "cell" | "gridcell" | "columnheader" | "rowheader" => Some(self.open_table_part(tag, Tag::Td)),
            _ => None,
        }
    }

    fn open_panel(&mut self, tag: &StartTag) -> Role {
        self.flush();
        self.position.zones |= Zones::TAB;
        let label = self.tabs.open_panel(tag);
        self.styled(Style::Strong, &label);
        self.flush();
        Role::TabPanel
    }

    fn open_container(&mut self, kind: ContainerKind) -> Role {
        self.flush();
        self.containers.enter(kind);
        Role::Container
    }

    fn open_heading(&mut self, level: u8) -> Role {
        self.flush();
        self.writer.forget(Style::Strong);
        self.context.heading = level;
        Role::Block
    }

    fn open_code_element(&mut self, tag: &StartTag, hints: Hints) -> Role {
        let depth = self.position.depth();
        let inherited =
            self.wrapper_language.as_ref().filter(|(wrapper, _)| depth - wrapper <= MAX_WRAPPER_DISTANCE);
        let language = code::language(tag, hints).or_else(|| inherited.map(|(_, language)| language.clone()));
        self.show_waiting_labels();
        self.open_code(language.unwrap_or_default());
        Role::Code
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
        if matches!(name, Pre | Listing | Xmp | Plaintext) {
            return self.open_code_element(tag, hints);
        }
        if (hints.contains(Hints::LANGUAGE) || tag.has("data-lang") || tag.has("data-language"))
            && let Some(language) = code::language(tag, hints)
        {
            self.wrapper_language = Some((self.position.depth(), language));
        }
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

    fn open_table_part(&mut self, tag: &StartTag, part: Tag) -> Role {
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
            Tag::Td | Tag::Th => {
                self.tables.open_cell(tag, self.position.zones);
                self.offer_cell_name(tag, Hints::empty());
                Role::Cell
            }
            _ => {
                self.tables.set_in_head(part == Tag::Thead);
                Role::RowGroup
            }
        }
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
                return self.open_code_element(tag, hints);
            }
            Tag::Code | Tag::Kbd | Tag::Samp | Tag::Tt => Style::Code,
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
            _ => {}
        }
        Role::Plain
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
