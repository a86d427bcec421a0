//! A window of scored blocks, and where in it the content is.

use std::ops::Range;

use super::Verdict;
use super::features::Surroundings;
use super::measures::{Measures, measure};
use super::model::Model;
use super::outline::{Outline, Sums};
use crate::blocks::{Block, Kind, Zones};

/// What a page repeats around its content, by the page's own account.
pub const FURNITURE: Zones = Zones::LANDMARKS.union(Zones::CHROME).union(Zones::OVERLAY);
/// The furniture in which not even a price or a table is protected.
pub const MENUS: Zones = FURNITURE.difference(Zones::ASIDE).difference(Zones::CHROME);
pub const CONTROLS: Zones = Zones::BUTTON.union(Zones::CONTROL).union(Zones::SCREEN_READER);

/// The log-odds above which a block is kept. About one chance in four of being content is enough.
const KEEP_ABOVE: f32 = -1.0;
/// The same for what the page itself calls a menu, footer or dialog.
const KEEP_IN_MENUS_ABOVE: f32 = 0.0;
/// Fewer kept words than this do not show where the content is.
const MIN_TELLING_WORDS: f32 = 50.0;

pub struct Window<'a> {
    pub blocks: &'a [Block],
    pub measures: Vec<Measures>,
    pub outline: Outline,
    pub words: Sums,
    pub kept: Vec<bool>,
    /// The blocks of the content area.
    pub area: Range<usize>,
    /// The content area is the main element.
    pub has_main: bool,
    /// Zones that hold most of the content, such as an unclosed `<header>`, and so mark nothing.
    ambient: Zones,
}

impl<'a> Window<'a> {
    pub fn score(blocks: &'a [Block], title: &str, model: &Model) -> Self {
        let (measures, outline) = (measure(blocks, model), Outline::new(blocks));
        let surroundings = Surroundings::new(blocks, &measures, &outline, title);
        let odds_of = |index: usize| model.odds(&surroundings.features(index));
        // Menu entries are most of a page's blocks, and are not worth the network's time.
        let is_scored = |block: &Measures| block.words > 0.0 && !block.is_menu_entry;
        let mut odds: Vec<f32> = (0..blocks.len())
            .map(|index| if is_scored(&measures[index]) { odds_of(index) } else { f32::MIN })
            .collect();

        let likely = (0..blocks.len()).filter(|&index| odds[index] > KEEP_ABOVE);
        let ambient = ambient_zones(likely.map(|index| (blocks[index].place.zones, measures[index].words)));

        let mut kept = Vec::with_capacity(blocks.len());
        for (index, block) in blocks.iter().enumerate() {
            let in_menu = block.place.zones.intersects(MENUS - Zones::HEADER - ambient);
            if measures[index].is_menu_entry && !in_menu && block.place.zones.intersects(ambient) {
                odds[index] = odds_of(index);
            }
            // On a short page the scorer would keep a comment form's notices, for want of other sentences.
            let is_prompt = (block.place.zones - ambient).contains(Zones::OVERLAY | Zones::FORM);
            kept.push(!is_prompt && odds[index] > if in_menu { KEEP_IN_MENUS_ABOVE } else { KEEP_ABOVE });
        }
        let words = Sums::new(measures.iter().map(|block| block.words));
        let mut window =
            Self { blocks, measures, outline, words, kept, area: 0..blocks.len(), has_main: false, ambient };
        window.find_content_area();
        window
    }

    /// The main element if the content is there, or else the smallest element that holds nearly all of it
    /// and the headline.
    fn find_content_area(&mut self) {
        let kept = Sums::new(
            self.measures.iter().zip(&self.kept).map(|(block, &kept)| if kept { block.words } else { 0.0 }),
        );
        let is_telling = kept.total() >= MIN_TELLING_WORDS;
        let main =
            self.extent(Zones::MAIN).filter(|main| kept.over(main) >= 0.3 * kept.total() || !is_telling);
        self.has_main = main.is_some();
        let groups = self.outline.groups.iter().map(|group| &group.blocks);
        // A product's name and price are few words, and may stand apart from its description.
        let headline = self
            .all()
            .find(|&index| self.blocks[index].kind == Kind::Heading(1) && !self.is_in(index, FURNITURE));
        let holding = groups.filter(|group| {
            is_telling
                && kept.over(group) >= 0.9 * kept.total()
                && headline.is_none_or(|headline| group.contains(&headline))
        });
        self.area = main.or_else(|| holding.min_by_key(|group| group.len()).cloned()).unwrap_or(self.all());
    }

    pub fn all(&self) -> Range<usize> {
        0..self.blocks.len()
    }

    pub fn is_in(&self, index: usize, zones: Zones) -> bool {
        self.blocks[index].place.zones.intersects(zones - self.ambient)
    }

    /// From the first block in `zone` to the last.
    pub fn extent(&self, zone: Zones) -> Option<Range<usize>> {
        let is_inside = |block: &Block| block.place.zones.contains(zone);
        Some(self.blocks.iter().position(is_inside)?..self.blocks.iter().rposition(is_inside)? + 1)
    }

    pub fn words_where(&self, range: Range<usize>, test: impl Fn(usize) -> bool) -> f32 {
        range.filter(|&index| test(index)).map(|index| self.measures[index].words).sum()
    }

    pub fn keep_where(&mut self, range: Range<usize>, test: impl Fn(&Self, usize) -> bool) {
        for index in range {
            self.kept[index] = self.kept[index] || test(self, index);
        }
    }

    pub fn verdicts(&self) -> Vec<Verdict> {
        self.all()
            .map(|index| if self.kept[index] { Verdict::Keep } else { Verdict::Drop(self.reason(index)) })
            .collect()
    }

    fn reason(&self, index: usize) -> &'static str {
        const BY_ZONE: [(Zones, &str); 9] = [
            (Zones::NAV, "navigation"),
            (Zones::HEADER, "the page's header"),
            (Zones::FOOTER, "the page's footer"),
            (Zones::ASIDE, "an aside"),
            (Zones::DIALOG.union(Zones::OVERLAY), "a dialog or pop-up"),
            (Zones::CHROME, "named as a menu, sidebar or the like"),
            (Zones::HIDDEN.union(Zones::SCREEN_READER), "hidden, and scored as boilerplate"),
            (Zones::FORM.union(Zones::CONTROL), "a form, scored as boilerplate"),
            (Zones::BUTTON, "a button"),
        ];
        match BY_ZONE.iter().find(|(zones, _)| self.is_in(index, *zones)) {
            Some((_, reason)) => reason,
            None if self.measures[index].words == 0.0 => "an image or rule away from kept text",
            None if !self.area.contains(&index) => "outside the content area",
            None if self.measures[index].linked > 0.5 => "mostly links, and scored as boilerplate",
            None => "scored as boilerplate",
        }
    }
}

/// The kinds of furniture that hold most of these words.
fn ambient_zones(blocks: impl Iterator<Item = (Zones, f32)>) -> Zones {
    let (mut total, mut in_plain_main, mut by_bit) = (0.0, 0.0, [0.0; u32::BITS as usize]);
    let bit = |zone: Zones| zone.bits().trailing_zeros() as usize;
    for (zones, words) in blocks {
        total += words;
        in_plain_main +=
            if zones.contains(Zones::MAIN) && !zones.intersects(FURNITURE) { words } else { 0.0 };
        (zones & FURNITURE).iter().for_each(|zone| by_bit[bit(zone)] += words);
    }
    // A long footer does not take the place of a short main element.
    let most = MIN_TELLING_WORDS.max(0.6 * total).max(20.0 * in_plain_main);
    FURNITURE.iter().filter(|&zone| by_bit[bit(zone)] > most).collect()
}
