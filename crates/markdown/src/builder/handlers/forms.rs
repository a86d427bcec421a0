//! Buttons, choices and fields, with the states and values that they show.

use crate::block::{MarkKind, Regions};
use crate::builder::code::is_copy_label;
use crate::builder::hints::Hints;
use crate::builder::open_element::ElementKind;
use crate::builder::spacing::Gap;
use crate::builder::state::Builder;
use crate::builder::watch::{Choice, Purpose, Watch};
use crate::html::{StartTag, Tag};
use crate::name_key::words;
use crate::name_key::{Words, key};
use crate::text::one_line;

const SELECTED: &str = "selected";
const UNAVAILABLE: &str = "unavailable";
/// A button may only be waiting for a choice or a script.
const DISABLED: &str = "disabled";
const QUANTITY: &str = "quantity";

fn is_disabled(tag: &StartTag) -> bool {
    tag.has("disabled") || tag.is("aria-disabled", "true")
}

/// Whether a control's name, id, label or class holds one of `words`.
fn is_named(tag: &StartTag, words: Words) -> bool {
    [tag.raw("name"), tag.raw("id"), tag.raw("aria-label"), tag.raw("class")]
        .into_iter()
        .flatten()
        .any(|name| words.any_in(name))
}

fn is_quantity(tag: &StartTag) -> bool {
    is_named(tag, words!("quantity qty updates"))
}

fn is_variant(tag: &StartTag) -> bool {
    is_named(tag, words!("size color colour variant variation options attribute"))
}

fn box_sign(checked: bool) -> &'static str {
    if checked { "☑" } else { "☐" }
}

impl Builder {
    pub(super) fn input(&mut self, tag: &StartTag, hints: Hints) {
        let kind = tag.raw("type").unwrap_or("text");
        let is_hidden = tag.has("hidden") || hints.contains(Hints::HIDDEN);
        match () {
            _ if kind.eq_ignore_ascii_case("radio") => self.radio(tag, hints),
            _ if is_hidden => {}
            _ if kind.eq_ignore_ascii_case("checkbox") => self.checkbox(tag, hints),
            _ => self.input_value(tag, kind),
        }
    }

    /// The label of a button, a number, or text that is there to be read or copied.
    fn input_value(&mut self, tag: &StartTag, kind: &str) {
        let is_button = words!("submit button").has(kind);
        let is_text = words!("text tel email url").has(kind)
            && (tag.has("readonly") || tag.has("disabled") || is_quantity(tag));
        let is_value = words!("number range date time").has(kind);
        if let Some(value) = tag.text("value").filter(|_| is_button || is_text || is_value) {
            // In a basket laid out without a table, the word stands far above, over a column.
            let is_bare_quantity = !is_button
                && is_quantity(tag)
                && self.inline.content().is_empty()
                && !self.tables.in_cell()
                && !self.ancestors.regions.intersects(Regions::PURCHASE | Regions::CONTROL);
            self.ancestors.regions.set(Regions::BUTTON, is_button);
            self.inline.gap(Gap::Apart);
            self.prose(&value);
            if is_button && is_disabled(tag) {
                self.write_state(DISABLED);
            } else if is_bare_quantity {
                self.write_state(QUANTITY);
            }
        }
    }

    fn checkbox(&mut self, tag: &StartTag, hints: Hints) {
        let checked = tag.has("checked");
        let is_first = self.inline.content().is_empty();
        // One that no form sends only opens a menu or a panel.
        let is_switch = !is_disabled(tag)
            && (hints.contains(Hints::PANEL)
                || !checked && !tag.has("name") && self.parent_tag() != Tag::Label);
        if self.tables.in_cell() {
            self.tables.guess_cell_name(box_sign(checked));
        } else if is_first
            && self.containers.in_item()
            && (tag.has("disabled") || !tag.has("name") && !tag.has("id"))
        {
            self.insert_mark(MarkKind::Checkbox { checked }, "");
            self.inline.gap(Gap::Space);
        } else if !is_switch
            && !self.ancestors.regions.intersects(Regions::NAV | Regions::HEADER | Regions::DISCLOSURE)
        {
            self.prefix = Some((self.ancestors.depth() - 1, box_sign(checked).to_owned()));
        }
    }

    fn radio(&mut self, tag: &StartTag, hints: Hints) {
        let regions = self.ancestors.regions;
        // Outside a form or a product, disabled buttons only show what was chosen.
        let is_offer =
            regions.intersects(Regions::FORM | Regions::PURCHASE | Regions::VARIANT) || is_variant(tag);
        let state = match () {
            _ if is_offer
                && (is_disabled(tag) || hints.intersects(Hints::DISABLED | Hints::SOLD_OUT))
                && !tag.has("checked") =>
            {
                UNAVAILABLE
            }
            _ if tag.has("checked") && !regions.contains(Regions::DISCLOSURE) => SELECTED,
            _ => "",
        };
        self.choice = Choice { id: tag.raw("id").map(key), state, is_variant: is_variant(tag) };
        if let Some(Watch { purpose: Purpose::State, name, .. }) = self.watches.last_mut()
            && name.is_empty()
        {
            state.clone_into(name);
        }
    }

    pub(super) fn open_select(&mut self, tag: &StartTag) -> ElementKind {
        self.break_block();
        self.context.in_quantity = is_quantity(tag);
        if !self.context.in_quantity
            && (is_variant(tag) || self.ancestors.regions.contains(Regions::PURCHASE))
        {
            self.ancestors.regions |= Regions::VARIANT;
        }
        ElementKind::Block
    }

    pub(super) fn open_option(&mut self, tag: &StartTag) -> ElementKind {
        if self.context.in_quantity && !tag.has("selected") {
            return self.skip();
        }
        let text = &self.inline.content().text;
        if !text.is_empty() && !text.ends_with(['/', ':']) {
            self.prose(" / ");
        }
        if let Some(label) = tag.text("label").filter(|_| tag.tag() == Tag::Optgroup) {
            self.prose(&format!("{}: ", one_line(&label, 100)));
        }
        ElementKind::Plain
    }

    /// What follows a control's text. It is empty for a label whose radio button may be inside it.
    #[inline]
    pub(super) fn state_of_control(&mut self, tag: &StartTag, hints: Hints) -> Option<&'static str> {
        if let Some(checked) =
            tag.raw("aria-checked").filter(|_| matches!(tag.raw("role"), Some("checkbox" | "switch")))
        {
            self.prefix = Some((self.ancestors.depth() - 1, box_sign(checked == "true").to_owned()));
            return None;
        }
        let is_choice = self.ancestors.regions.contains(Regions::VARIANT) || tag.is("role", "radio");
        match tag.tag() {
            Tag::Label if self.choice.id.is_some() && self.choice.id == tag.raw("for").map(key) => {
                self.ancestors.regions |=
                    if self.choice.is_variant { Regions::VARIANT } else { Regions::empty() };
                Some(self.choice.state)
            }
            // A prompt such as "Choose a size" is no choice.
            Tag::Option if self.context.in_quantity || tag.raw("value") == Some("") => None,
            Tag::Option if is_disabled(tag) => (!tag.has("selected")).then_some(UNAVAILABLE),
            Tag::Option => tag.has("selected").then_some(SELECTED),
            _ if is_choice && (is_disabled(tag) || hints.intersects(Hints::DISABLED | Hints::SOLD_OUT)) => {
                (!tag.tag().is_void()).then_some(UNAVAILABLE)
            }
            _ if is_choice && (tag.is("aria-checked", "true") || tag.is("aria-pressed", "true")) => {
                Some(SELECTED)
            }
            Tag::Label => Some(""),
            Tag::Button if is_disabled(tag) => Some(DISABLED),
            Tag::A | Tag::Span if hints.contains(Hints::BUTTON | Hints::DISABLED) => Some(DISABLED),
            _ => None,
        }
    }

    /// Writes a control's state after its text, unless the text has just said it.
    pub(super) fn write_state(&mut self, state: &str) {
        let text = &self.inline.content().text;
        let last_choice =
            text[text.floor_char_boundary(text.len().saturating_sub(40))..].rsplit(" / ").next();
        let ending = last_choice.unwrap_or_default().trim_end_matches([')', '.']).to_ascii_lowercase();
        let is_said =
            ["sold out", "out of stock", UNAVAILABLE, state].iter().any(|words| ending.ends_with(words));
        if !is_said {
            self.words_apart(&format!("({state})"));
        }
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
            .filter(|start| self.inline.text_since(start).is_some_and(|text| is_label(text.trim())))
        {
            self.inline.rewind(start);
        }
        self.inline.gap(Gap::Apart);
    }
}
