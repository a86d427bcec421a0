//! The choice of blocks: holds a window of them, and passes on those that are the page's content.

mod explain;
mod rules;

use crate::blocks::{Block, Zones};
use crate::facts::Facts;
use crate::{Content, Dropped, Options};
use explain::Explanation;

/// A window is judged once its blocks weigh this much, or hold this much text.
const WINDOW_WEIGHT: usize = 2 << 20;
const WINDOW_TEXT_BYTES: usize = 128 * 1024;
/// How much is held of a page in which `select` has not matched yet, or nothing has been kept yet.
const MAX_RESERVE_WEIGHT: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Keep,
    Drop(&'static str),
}

#[derive(PartialEq)]
enum Selection {
    Unset,
    Awaited,
    Matched,
}

pub struct Chooser {
    content: Content,
    selection: Selection,
    window: Vec<Block>,
    weight: usize,
    text_bytes: usize,
    /// Judged blocks that wait to learn whether `select` will match, or whether anything else is kept.
    reserve: Vec<(Block, Verdict)>,
    reserve_weight: usize,
    has_kept_text: bool,
    explanation: Option<Explanation>,
    pub kept: Vec<Block>,
}

impl Chooser {
    pub fn new(options: &Options) -> Self {
        Self {
            content: options.content,
            selection: if options.select.is_some() { Selection::Awaited } else { Selection::Unset },
            window: Vec::new(),
            weight: 0,
            text_bytes: 0,
            reserve: Vec::new(),
            reserve_weight: 0,
            has_kept_text: false,
            explanation: options.explain.then(Explanation::default),
            kept: Vec::new(),
        }
    }

    pub fn select_missed(&self) -> bool {
        self.selection == Selection::Awaited
    }

    pub fn add(&mut self, block: Block) {
        if self.selection == Selection::Awaited && block.place.zones.contains(Zones::SELECTED) {
            self.selection = Selection::Matched;
            self.reserve.iter_mut().for_each(|(_, verdict)| *verdict = Verdict::Drop("outside `select`"));
        }
        self.weight += block.weight();
        self.text_bytes += block.content.text.len();
        self.window.push(block);
    }

    /// Judges the window if it is full, or if it is the `last`.
    pub fn judge(&mut self, facts: &Facts, last: bool) {
        if !last && self.weight < WINDOW_WEIGHT && self.text_bytes < WINDOW_TEXT_BYTES {
            return;
        }
        let verdicts = self.verdicts(facts);
        (self.weight, self.text_bytes) = (0, 0);
        for (block, verdict) in self.window.drain(..).zip(verdicts) {
            self.has_kept_text |= verdict == Verdict::Keep && !block.content.text.is_empty();
            self.reserve_weight += block.weight();
            self.reserve.push((block, verdict));
        }
        let is_settled =
            self.selection == Selection::Matched || self.selection == Selection::Unset && self.has_kept_text;
        if is_settled || last || self.reserve_weight > MAX_RESERVE_WEIGHT {
            self.release();
        }
    }

    fn verdicts(&mut self, facts: &Facts) -> Vec<Verdict> {
        let by_selection = |block: &Block| {
            if block.place.zones.contains(Zones::SELECTED) {
                Verdict::Keep
            } else {
                Verdict::Drop("outside `select`")
            }
        };
        match self.content {
            _ if self.selection == Selection::Matched => self.window.iter().map(by_selection).collect(),
            Content::Full => vec![Verdict::Keep; self.window.len()],
            Content::Main => rules::judge(&self.window, facts.is_documentation),
        }
    }

    fn release(&mut self) {
        // A page with text never converts to nothing.
        let keep_all = !self.has_kept_text && self.selection != Selection::Matched;
        self.reserve_weight = 0;
        for (block, verdict) in self.reserve.drain(..) {
            let verdict = if keep_all { Verdict::Keep } else { verdict };
            if let Some(explanation) = &mut self.explanation {
                explanation.add(&block, verdict);
            }
            if verdict == Verdict::Keep {
                self.has_kept_text |= !block.content.text.is_empty();
                self.kept.push(block);
            }
        }
    }

    pub fn take_dropped(&mut self, facts: &Facts) -> Vec<Dropped> {
        self.explanation.take().map(|explanation| explanation.finish(facts)).unwrap_or_default()
    }
}
