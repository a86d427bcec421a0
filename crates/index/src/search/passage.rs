//! Finds the passage of a page that answers a question best. No I/O.

use std::collections::HashMap;
use std::ops::Range;

use super::outline;
use super::question::{MAX_TERMS, Term};
use super::words::{Language, each_word};

/// What a term adds, as a share of its weight, when the heading or the label above the passage has it.
const IN_HEADING: f32 = 0.6;
/// Likewise, when it follows the term before it as it does in the question.
const IN_SEQUENCE: f32 = 0.4;
const SNIPPET_BYTES: usize = 320;
const SNIPPET_LEAD_BYTES: usize = 60;

/// Recognises a question's terms in text.
pub struct Matcher<'q> {
    terms: &'q [Term],
    weights: &'q [f32],
    /// For each first letter, the second letters that a term may have, so that few words need a closer look.
    beginnings: [u64; 64],
    seen: HashMap<Box<str>, Option<usize>>,
    language: Language,
}

#[derive(Default)]
pub struct Passage {
    pub bytes: Range<usize>,
    pub starts_in_code: bool,
    pub score: f32,
}

/// The terms in a stretch of text.
#[derive(Clone, Default)]
struct Tally {
    counts: [u8; MAX_TERMS],
    /// A bit for each term that came right after the one before it.
    sequences: u32,
    words: usize,
    prose_bytes: usize,
}

fn beginning(word: &str) -> (usize, u64) {
    let letter = |byte: &u8| usize::from(byte.to_ascii_uppercase()) % 64;
    let bytes = word.as_bytes();
    (bytes.first().map_or(0, letter), 1 << bytes.get(1).map_or(0, letter))
}

impl<'q> Matcher<'q> {
    /// `weights` go with `terms`, one for one.
    pub fn new(terms: &'q [Term], weights: &'q [f32]) -> Self {
        let mut beginnings = [0; 64];
        for spelling in terms.iter().flat_map(|term| term.stems.iter().chain([&term.word])) {
            let (first, second) = beginning(spelling);
            beginnings[first] |= second;
        }
        Self { terms, weights, beginnings, seen: HashMap::new(), language: Language::default() }
    }

    pub fn read_as(&mut self, language: Language) {
        if language != self.language {
            self.language = language;
            self.seen.clear();
        }
    }

    fn term_of(&mut self, word: &str) -> Option<usize> {
        let (first, second) = beginning(word);
        if self.beginnings[first] & second == 0 && word.is_ascii() {
            return None;
        }
        if let Some(known) = self.seen.get(word) {
            return *known;
        }
        let stem = self.language.term(word);
        let term = self.terms.iter().position(|term| term.stems.contains(&stem));
        self.seen.insert(word.into(), term);
        term
    }

    fn tally(&mut self, text: &str, tally: &mut Tally) {
        tally.prose_bytes += text.len();
        // The last term that was met, and where it ended.
        let mut last: Option<(usize, usize)> = None;
        each_word(text, |at, word| {
            tally.words += 1;
            let Some(term) = self.term_of(word) else { return };
            tally.counts[term] = tally.counts[term].saturating_add(1);
            if last.is_some_and(|(before, end)| before + 1 == term && at <= end + 2) {
                tally.sequences |= 1 << term;
            }
            last = Some((term, at + word.len()));
        });
    }

    fn score(&self, heading: &Tally, label: &Tally, text: &Tally) -> f32 {
        let mut score = 0.0;
        for (term, weight) in self.weights.iter().enumerate() {
            let count = f32::from(text.counts[term]) + f32::from(heading.counts[term]);
            score += weight * count / (count + 0.5);
            if heading.counts[term] > 0 || label.counts[term] > 0 {
                score += weight * IN_HEADING;
            }
            if (text.sequences | heading.sequences) & (1 << term) != 0 {
                score += IN_SEQUENCE * (weight + self.weights[term - 1]) / 2.0;
            }
        }
        score
    }

    /// The weight of the terms in a title, times the share of its words that they are.
    pub fn title_score(&mut self, title: &str) -> f32 {
        let mut tally = Tally::default();
        self.tally(title, &mut tally);
        let matched = || self.weights.iter().zip(tally.counts).filter(|(_, count)| *count > 0);
        matched().map(|(weight, _)| weight).sum::<f32>() * matched().count() as f32
            / tally.words.max(1) as f32
    }

    pub fn best_passage(&mut self, markdown: &str) -> Passage {
        let [mut heading, mut label, mut text] = <[Tally; 3]>::default();
        let (mut best, mut open) = (Passage::default(), Passage::default());
        let mut lines = outline::lines(markdown).peekable();
        while let Some(line) = lines.next() {
            open.bytes.end = line.start + line.text.len();
            if line.level.is_some() {
                (heading, label) = Default::default();
                line.prose().for_each(|prose| self.tally(prose, &mut heading));
                open.bytes.start = open.bytes.end;
            } else {
                line.prose().for_each(|prose| self.tally(prose, &mut text));
            }
            if let Some(name) = line.label() {
                label = Tally::default();
                self.tally(name, &mut label);
            }
            let next = lines.peek();
            if next.is_some_and(|next| !next.ends_passage(open.bytes.start)) {
                continue;
            }
            // A list of links tells of other pages.
            let prose_share = (text.prose_bytes + 1) as f32 / (open.bytes.len() + 1) as f32;
            open.score = self.score(&heading, &label, &text) * prose_share.sqrt();
            let end = open.bytes.end;
            let starts_in_code = line.is_code && next.is_some_and(|next| next.is_code);
            let ended = std::mem::replace(&mut open, Passage { bytes: end..end, starts_in_code, score: 0.0 });
            if text.words > 0 && (ended.score > best.score || best.bytes.is_empty()) {
                best = ended;
            }
            text = Tally::default();
        }
        best
    }

    /// The stretch of a passage's plain text, of about `most` bytes, in which the terms weigh most.
    pub fn excerpt(&mut self, text: &str, most: usize) -> String {
        let mut found = Vec::new();
        each_word(text, |at, word| found.extend(self.term_of(word).map(|term| (at, term))));
        found.retain(|(_, term)| self.weights[*term] > 0.0);
        let mut best = (0, 0.0);
        for (index, (from, _)) in found.iter().enumerate() {
            let within =
                found[index..].iter().take_while(|(at, _)| at + 2 * SNIPPET_LEAD_BYTES < from + most);
            let met = within.fold(0u32, |met, (_, term)| met | 1 << term);
            let weights = self.weights.iter().enumerate().filter(|(term, _)| met & (1 << term) != 0);
            let weight: f32 = weights.map(|(_, weight)| weight).sum();
            if weight > best.1 {
                best = (*from, weight);
            }
        }
        let start = best.0.saturating_sub(SNIPPET_LEAD_BYTES).min(text.len().saturating_sub(most));
        let start = if start == 0 { 0 } else { after_word(text, start) };
        let end = after_word(text, start + most);
        let mark = |is_cut: bool| if is_cut { "…" } else { "" };
        [mark(start > 0), text[start..end].trim(), mark(end < text.len())].concat()
    }

    pub fn snippet(&mut self, text: &str) -> String {
        self.excerpt(text, SNIPPET_BYTES)
    }
}

/// The end of the word at `at`, so that a cut never turns one number into another.
fn after_word(text: &str, at: usize) -> usize {
    let at = text.floor_char_boundary(at);
    let rest = &text[at..text.floor_char_boundary(at + SNIPPET_LEAD_BYTES)];
    let is_break = |c: char| c == ' ' || super::words::is_unspaced(c);
    rest.find(is_break).map_or(at + rest.len(), |length| at + length)
}
