//! Judges a window of blocks: by the scorer first, and then by the rules of what is never dropped.

use super::boilerplate::{BOILERPLATE, CONTROLS, MENUS};
use super::context::PageContext;
use super::model::Model;
use super::verdict::Verdict;
use super::window::Window;
use crate::block::{Block, CELL_END, Kind, MarkKind, Regions, Style};
use crate::name_key::words;

/// A page with fewer words than this gives the scorer too little to go by, and dropping gains little.
const SMALL_PAGE_WORDS: f32 = 120.0;
/// A main element with fewer words than this beside its menus exists for those menus.
const BARE_PAGE_WORDS: f32 = 30.0;
/// A content area with more than this share of its words in links is a list of links.
const LIST_OF_LINKS_SHARE: f32 = 0.6;
/// A list with more than this share of its words kept is kept whole.
const WHOLE_LIST_SHARE: f32 = 0.3;
/// This many words between two paragraphs, of at least that many each, are kept with them.
const MAX_GAP_WORDS: f32 = 40.0;
const MIN_PROSE_WORDS: f32 = 15.0;
const MIN_REMARK_WORDS: f32 = 45.0;
const MAX_QUESTION_WORDS: f32 = 30.0;
/// The scorer can be trusted with the rest of a longer answer.
const MAX_ANSWER_BLOCKS: usize = 8;
/// A heading with this many more wrappers than it shares with some text does not stand over that text.
const MAX_HEADING_WRAPPERS: usize = 4;
const MAX_COUNT_WORDS: f32 = 10.0;
const COUNT_WORDS: &str =
    "results showing products ergebnisse produkte produits resultados productos risultati";
const ASIDES: Regions =
    Regions::SHARING.union(Regions::PROMOTION).union(Regions::RELATED).union(Regions::BYLINE);

pub fn classify_blocks(blocks: &[Block], page: &PageContext, model: &Model) -> Vec<Verdict> {
    let mut window = Window::score(blocks, page, model);
    window.keep_documentation(page);
    window.keep_plain_pages(page);
    window.keep_structures();
    window.keep_side_notes(page);
    window.keep_answers();
    window.keep_prices(page);
    window.keep_sentences_beside_prose();
    window.keep_last_paragraphs();
    window.keep_short_gaps();
    window.keep_announced();
    window.keep_result_count(page);
    window.keep_between();
    window.keep_whole_lists();
    window.keep_headings();
    window.drop_copies(page);
    window.drop_prompts();
    window.name_prices();
    window.settle_wordless_blocks();
    window.verdicts()
}

/// A table with a link in every third cell or more is a menu.
fn is_table_of_links(table: &Block) -> bool {
    let links = table.content.marks.iter().filter(|mark| mark.kind == MarkKind::Open(Style::Link)).count();
    3 * links >= table.content.text.split(CELL_END).filter(|cell| !cell.trim().is_empty()).count()
}

impl Window<'_> {
    pub(super) fn is_heading(&self, index: usize) -> bool {
        matches!(self.blocks[index].kind, Kind::Heading(_))
    }

    pub(super) fn is_technical(&self, page: &PageContext) -> bool {
        page.is_documentation
            || page.is_technical
            || self.blocks[self.area.clone()].iter().any(Block::is_code)
    }

    /// Every word of a manual's main element matters, its tables of contents and indexes too.
    fn keep_documentation(&mut self, page: &PageContext) {
        let marked = self.extent(Regions::DOCS);
        if !page.is_documentation && marked.is_none() {
            return;
        }
        let (main, body) =
            (self.extent(Regions::MAIN), if marked.is_some() { Regions::DOCS } else { Regions::empty() });
        for index in self.all() {
            let in_body = self.blocks[index].location.regions.contains(body);
            let is_plain = !self.is_in(index, BOILERPLATE | CONTROLS);
            self.kept[index] = match &main {
                Some(main) if main.contains(&index) => in_body || is_plain,
                Some(_) => is_plain && self.kept[index] && self.stats[index].words > BARE_PAGE_WORDS,
                None if in_body => !self.is_in(index, BOILERPLATE),
                None => self.kept[index],
            };
        }
    }

    /// Keeps all that is not boilerplate on pages that are small, long, technical or lists of links.
    fn keep_plain_pages(&mut self, page: &PageContext) {
        let area = if self.has_main { self.area.clone() } else { self.all() };
        let is_plain = |window: &Self, index| !window.is_in(index, BOILERPLATE);
        let plain = self.words_where(area.clone(), |index| is_plain(self, index));
        let linked =
            self.words_where(area.clone(), |index| is_plain(self, index) && self.stats[index].linked > 0.5);
        let is_small = plain < SMALL_PAGE_WORDS;
        let is_text = |window: &Self, index: usize| {
            // A heading over boilerplate, such as that of a comment form, goes with it.
            let is_orphan =
                window.is_heading(index) && index + 1 < window.blocks.len() && !is_plain(window, index + 1);
            is_plain(window, index)
                && !is_orphan
                && (is_small || !window.is_in(index, Regions::FORM | CONTROLS))
        };
        if is_small || page.is_long || linked > LIST_OF_LINKS_SHARE * plain {
            self.keep_where(area.clone(), is_text);
        } else if self.is_technical(page) {
            self.keep_where(self.area.clone(), is_text);
        }
        let menus = Regions::NAV | Regions::CHROME;
        let is_menu =
            |window: &Self, index| window.is_in(index, menus) && !window.is_in(index, BOILERPLATE - menus);
        let in_menus = self.words_where(area.clone(), |index| is_menu(self, index));
        let has_prose = area.clone().any(|index| self.kept[index] && self.stats[index].ends_sentence);
        let is_bare = plain < BARE_PAGE_WORDS && (self.has_main || plain == 0.0);
        if is_bare && !has_prose && in_menus > plain || self.has_main && in_menus > 10.0 * plain.max(5.0) {
            self.keep_where(area, is_menu);
        }
    }

    /// Amid a manual's text, a `sidebar` is a boxed remark, and `cookies` or `menu` is a section's topic.
    fn keep_side_notes(&mut self, page: &PageContext) {
        const NAMED: Regions = Regions::CHROME.union(Regions::OVERLAY).union(Regions::ASIDE);
        // Elsewhere it takes paragraphs to tell a remark from an advertisement.
        let min_words = if self.is_technical(page) { 0.0 } else { MIN_REMARK_WORDS };
        let is_box = |window: &Self, index| {
            window.is_in(index, NAMED)
                && !window.is_in(index, (BOILERPLATE - NAMED) | Regions::FORM | Regions::HIDDEN)
        };
        let mut start = self.area.start;
        while let Some(first) = (start..self.area.end).find(|&index| is_box(self, index)) {
            start = (first..self.area.end).find(|&index| !is_box(self, index)).unwrap_or(self.area.end);
            let run = first..start;
            let follows_text = first > self.area.start && self.kept[first - 1];
            // A remark of which a part is kept would read as if that were all.
            let is_begun = run.clone().any(|index| self.kept[index] && self.stats[index].words > 0.0);
            let is_amid_text = start < self.area.end && self.kept[start];
            let is_sentence = |index: usize| {
                self.stats[index].ends_sentence
                    && self.stats[index].linked < 0.5
                    && self.stats[index].words >= min_words
            };
            let is_prose = 2.0 * self.words_where(run.clone(), is_sentence) > self.words.over(&run);
            if follows_text && (is_amid_text || is_begun) && is_prose {
                self.keep_where(run, |window, index| !window.is_in(index, CONTROLS));
            }
        }
    }

    /// On a page that continues, "1 to 20 of 45 results" says how much there is.
    fn keep_result_count(&mut self, page: &PageContext) {
        let is_count = |index: &usize| {
            let (stats, text) = (&self.stats[*index], &self.blocks[*index].content.text);
            stats.words <= MAX_COUNT_WORDS
                && stats.digits > 0.0
                && stats.linked == 0.0
                && !self.is_in(*index, MENUS | CONTROLS | Regions::HIDDEN)
                && words!(COUNT_WORDS).any_in(text)
        };
        if let Some(index) = page.has_next_page.then(|| self.area.clone().find(is_count)).flatten() {
            self.kept[index] = true;
        }
    }

    /// A line that ends in a colon is no use without the list or the quotation that it announces.
    fn keep_announced(&mut self) {
        for index in self.area.clone().skip(1) {
            let (lead, first) = (&self.blocks[index - 1], &self.blocks[index]);
            if !self.kept[index - 1] || lead.is_code() || !lead.content.text.ends_with(':') {
                continue;
            }
            let kind = (first.location.regions - lead.location.regions) & (Regions::LIST | Regions::QUOTE);
            let is_part = |other: &usize| {
                let location = &self.blocks[*other].location;
                location.regions.intersects(kind)
                    && location.shared_depth + usize::from(*other == index) >= lead.location.depth
            };
            let end = (index..self.area.end).take_while(is_part).last().map_or(index, |last| last + 1);
            self.keep_where(index..end, |window, other| {
                let is_aside = (window.topics[other] - window.topics[index - 1]).intersects(ASIDES);
                !is_aside && !window.is_in(other, BOILERPLATE | CONTROLS | Regions::HIDDEN)
            });
        }
    }

    /// Code, data tables, tab panels, accordions, admonitions and footnotes.
    fn keep_structures(&mut self) {
        self.keep_where(self.all(), |window, index| {
            window.is_in(index, Regions::STREAMED) && !window.is_in(index, BOILERPLATE)
        });
        self.keep_where(self.area.clone(), |window, index| match window.blocks[index].kind {
            Kind::Code { .. } => !window.is_in(index, MENUS - Regions::OVERLAY),
            _ if window.is_in(index, MENUS) => false,
            Kind::Table { .. } => {
                !window.is_in(index, BOILERPLATE) || !is_table_of_links(&window.blocks[index])
            }
            _ => {
                window.is_in(index, Regions::NOTE | Regions::TAB | Regions::DISCLOSURE)
                    && !window.is_in(index, BOILERPLATE | Regions::CONTROL)
            }
        });
    }

    /// A question that is kept or set off as one, and what follows it up to a heading or its element's end.
    fn keep_answers(&mut self) {
        // How many ancestors the answer's blocks share, and where it ends at the latest.
        let mut answer = None;
        for index in self.area.clone() {
            let (block, stats) = (&self.blocks[index], &self.stats[index]);
            answer = answer.filter(|&(depth, last)| {
                block.location.shared_depth >= depth && index <= last && !self.is_heading(index)
            });
            if self.is_in(index, BOILERPLATE) {
                continue;
            }
            self.kept[index] |= answer.is_some() && !self.is_in(index, CONTROLS);
            if !stats.is_question || stats.words > MAX_QUESTION_WORDS || index + 1 == self.area.end {
                continue;
            }
            let is_set_off = self.is_heading(index)
                || block.content.is_all(Style::Strong)
                || self.is_in(index, Regions::BUTTON | Regions::CONTROL);
            if (self.kept[index] || is_set_off) && !self.is_in(index + 1, BOILERPLATE | CONTROLS) {
                self.kept[index] = true;
                answer = Some((self.blocks[index + 1].location.shared_depth, index + MAX_ANSWER_BLOCKS));
            }
        }
    }

    /// A short sentence such as "Not valid in Alaska." is part of the text whose paragraphs it stands among.
    fn keep_sentences_beside_prose(&mut self) {
        let is_sentence = |window: &Self, index: usize| {
            let stats = &window.stats[index];
            matches!(window.blocks[index].kind, Kind::Paragraph)
                && stats.ends_sentence
                && stats.linked < 0.5
                && !window.is_in(
                    index,
                    (BOILERPLATE - Regions::CHROME) | CONTROLS | Regions::FORM | Regions::HIDDEN,
                )
        };
        let are_alike = |window: &Self, later: usize| {
            let (before, after) = (&window.blocks[later - 1].location, &window.blocks[later].location);
            before.depth == after.depth && after.shared_depth + 1 >= after.depth && before.cues == after.cues
        };
        let boundaries = self.area.start + 1..self.area.end;
        for later in boundaries.clone().chain(boundaries.rev()) {
            let pair = [later - 1, later];
            if self.kept[later - 1] != self.kept[later]
                && are_alike(self, later)
                && pair.iter().all(|index| is_sentence(self, *index))
            {
                self.kept[later - 1..=later].fill(true);
            }
        }
    }

    /// A text does not break off before a long paragraph of its own element.
    fn keep_last_paragraphs(&mut self) {
        for index in self.area.clone().skip(1) {
            let (before, stats, location) = (index - 1, &self.stats[index], &self.blocks[index].location);
            self.kept[index] |= self.kept[before]
                && self.stats[before].words >= MIN_PROSE_WORDS
                && stats.words >= MIN_REMARK_WORDS
                && stats.linked < 0.5
                && location.shared_depth + 1 >= self.blocks[before].location.depth
                && (location.regions - self.blocks[before].location.regions - Regions::LIST).is_empty();
        }
    }

    /// A few words amid the paragraphs of one text belong to it, however little they look like prose.
    fn keep_short_gaps(&mut self) {
        let is_prose = |window: &Self, index: usize| {
            window.kept[index]
                && window.stats[index].ends_sentence
                && window.stats[index].words >= MIN_PROSE_WORDS
        };
        let mut last = None;
        for index in self.area.clone() {
            if !is_prose(self, index) {
                continue;
            }
            let Some(gap) = last
                .replace(index)
                .map(|last| last + 1..index)
                .filter(|gap| self.words.over(gap) <= MAX_GAP_WORDS)
            else {
                continue;
            };
            let (before, after) = (&self.blocks[gap.start - 1].location, &self.blocks[index].location);
            let are_siblings = before.depth == after.depth
                && self.blocks[gap.start..=index]
                    .iter()
                    .all(|block| block.location.shared_depth + 1 >= after.depth);
            if are_siblings {
                self.keep_where(gap, |window, other| {
                    let is_aside = (window.topics[other] - window.topics[index]).intersects(ASIDES);
                    let is_bare_button = window.is_in(other, Regions::BUTTON)
                        && !window.blocks[other].content.text.ends_with(')');
                    !is_aside && !is_bare_button && !window.is_in(other, BOILERPLATE)
                });
            }
        }
    }

    /// Keeps the lists, figures and embeds that have kept blocks on both sides.
    fn keep_between(&mut self) {
        let mut last_kept = None;
        for index in self.area.clone() {
            if self.kept[index] {
                let between = last_kept.map_or(0..0, |last| last + 1..index);
                self.keep_where(between, |window, index| {
                    !window.is_heading(index) && !window.is_in(index, BOILERPLATE | CONTROLS)
                });
                last_kept = Some(index);
            } else {
                let is_filling = self.is_in(index, Regions::LIST | Regions::EMBED | Regions::FIGURE)
                    || self.stats[index].words == 0.0;
                // A label over a list does not part it from the text before.
                let is_label = self.is_heading(index) || self.blocks[index].content.text.ends_with(':');
                last_kept = last_kept.filter(|_| is_filling || is_label);
            }
        }
    }

    /// A list without some of its items would pass for the whole list.
    fn keep_whole_lists(&mut self) {
        let mut start = self.area.start;
        for items in self.blocks[self.area.clone()].chunk_by(|a, b| a.outermost_list() == b.outermost_list())
        {
            let list = start..start + items.len();
            start = list.end;
            let kept = self.words_where(list.clone(), |index| self.kept[index]);
            if items[0].outermost_list().is_some() && kept > WHOLE_LIST_SHARE * self.words.over(&list) {
                self.keep_where(list, |window, index| {
                    !window.is_in(index, BOILERPLATE | CONTROLS | Regions::HIDDEN)
                });
            }
        }
    }

    /// Keeps each heading that has kept text in its section, and the page's headline.
    fn keep_headings(&mut self) {
        // A main element that starts with a heading needs none from outside, such as the site's name.
        let first_text = self.area.clone().find(|&index| self.kept[index] && self.stats[index].words > 0.0);
        let start = if self.has_main && first_text.is_some_and(|index| self.is_heading(index)) {
            self.area.start
        } else {
            0
        };
        // Going backwards: headings above this level stand over kept text, with this many ancestors shared.
        let (mut covering_level, mut shared_depth) = (0, usize::MAX);
        for index in (start..self.blocks.len()).rev() {
            let block = &self.blocks[index];
            if let Kind::Heading(level) = block.kind {
                let covers = level < covering_level
                    && block.location.depth <= shared_depth.saturating_add(MAX_HEADING_WRAPPERS);
                let is_headline = level == 1 && self.area.contains(&index);
                let boilerplate = if level == 1 && self.stats[index].linked < 0.5 {
                    BOILERPLATE - Regions::HEADER
                } else {
                    BOILERPLATE
                };
                self.kept[index] |= (covers || is_headline) && !self.is_in(index, boilerplate);
                let heads_a_prompt = index + 1 < self.blocks.len() && self.is_in(index + 1, Regions::OVERLAY);
                let announces_dropped_text = block.content.text.ends_with(':')
                    && self
                        .stats
                        .get(index + 1)
                        .is_some_and(|next| next.words > 0.0 && !self.kept[index + 1]);
                self.kept[index] &= covers || level == 1 || !(heads_a_prompt || announces_dropped_text);
                covering_level = if self.kept[index] { level } else { covering_level.min(level) };
            } else if self.kept[index] && self.stats[index].words > 0.0 {
                covering_level = u8::MAX;
            }
            shared_depth =
                block.location.shared_depth.min(if self.kept[index] { usize::MAX } else { shared_depth });
        }
    }

    /// An image goes with the text that is nearest to it in the tree, and a rule needs text on both sides.
    fn settle_wordless_blocks(&mut self) {
        let count = self.blocks.len();
        let mut start = 0;
        while let Some(first) = (start..count).find(|&index| self.stats[index].words == 0.0) {
            let end = (first..count).find(|&index| self.stats[index].words > 0.0).unwrap_or(count);
            let (before, after) = (first > 0 && self.kept[first - 1], self.kept.get(end) == Some(&true));
            // The run is split where neighbours have the fewest ancestors in common.
            let shared = |index: usize| self.blocks.get(index).map_or(0, |block| block.location.shared_depth);
            let loosest = (first..=end).map(shared).min().unwrap_or(0);
            let first_cut = (first..=end).find(|&index| shared(index) == loosest).unwrap_or(end);
            let last_cut = (first..=end).rfind(|&index| shared(index) == loosest).unwrap_or(end);
            for index in first..end {
                self.kept[index] = if self.blocks[index].kind == Kind::Rule {
                    before && after && (index == first || self.blocks[index - 1].kind != Kind::Rule)
                } else if self.is_in(index, Regions::LEAD_IN) {
                    let depth = self.blocks[index].location.depth;
                    let mut inside = (end..count)
                        .take(MAX_ANSWER_BLOCKS)
                        .take_while(|&later| later == end || shared(later) >= depth);
                    inside.any(|later| self.kept[later])
                } else {
                    let is_with_kept_text = before && index < last_cut || after && index >= first_cut;
                    self.kept[index] || is_with_kept_text && !self.is_in(index, BOILERPLATE | Regions::BUTTON)
                };
            }
            start = end;
        }
    }
}
