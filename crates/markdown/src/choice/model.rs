//! The fitted scorer: weights for the words of a block's markup and text, and a small network over them
//! and the block's surroundings. `benches/src/fitting` makes `model.txt`.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::features::{FEATURE_COUNT, Features};
use crate::blocks::{Cue, Place, cue, cue_of_key};
use crate::scan::{self, key_in};

/// The width of the network's one hidden layer.
pub const UNITS: usize = 16;
const SLOTS: usize = 1 << 13;

static BUILT_IN: LazyLock<Arc<Model>> = LazyLock::new(|| Arc::new(Model::parse(include_str!("model.txt"))));

/// What one word adds to the odds that a block is content.
#[derive(Clone, Copy, Default)]
struct Word {
    cue: Cue,
    /// In the markup of any ancestor.
    around: f32,
    /// In the markup of one of the nearest ancestors.
    near: f32,
    in_text: f32,
}

/// A scorer's weights.
pub struct Model {
    /// An open-addressed table, in which a cue of zero marks a free slot.
    words: Vec<Word>,
    /// For each feature, its weight in each unit.
    inputs: Box<[[f32; UNITS]; FEATURE_COUNT]>,
    outputs: [f32; UNITS],
}

impl Model {
    pub(crate) fn built_in() -> Arc<Self> {
        BUILT_IN.clone()
    }

    /// Reads lines of `word NAME AROUND NEAR IN_TEXT` and `unit OUTPUT INPUT...`, and ignores any others.
    pub fn parse(text: &str) -> Self {
        let inputs = Box::new([[0.0; UNITS]; FEATURE_COUNT]);
        let mut model = Self { words: vec![Word::default(); SLOTS], inputs, outputs: [0.0; UNITS] };
        let lines = |kind| text.lines().filter_map(move |line| line.strip_prefix(kind));
        let numbers =
            |text: &str| text.split(' ').filter_map(|number| number.parse().ok()).collect::<Vec<f32>>();
        for (name, weights) in lines("word ").filter_map(|line| line.split_once(' ')).take(SLOTS / 2) {
            let element = name.strip_prefix('<').and_then(|name| name.strip_suffix('>'));
            let cue = element.map_or_else(|| cue(name), |element| !cue(element));
            if let [around, near, in_text] = numbers(weights)[..] {
                let slot = model.slot(cue);
                model.words[slot] = Word { cue, around, near, in_text };
            }
        }
        for (unit, line) in lines("unit ").take(UNITS).enumerate() {
            if let [output, inputs @ ..] = numbers(line).as_slice() {
                model.outputs[unit] = *output;
                model.inputs.iter_mut().zip(inputs).for_each(|(weights, input)| weights[unit] = *input);
            }
        }
        model
    }

    #[inline]
    fn slot(&self, cue: Cue) -> usize {
        let mut slot = cue as usize % SLOTS;
        // One branch for both a hit and a free slot, which alternate unpredictably.
        while (self.words[slot].cue ^ cue).min(self.words[slot].cue) != 0 {
            slot = (slot + 1) % SLOTS;
        }
        slot
    }

    pub(super) fn text_odds(&self, text: &str) -> f32 {
        let (mut sum, mut count) = (0.0, 0.0_f32);
        for (_, cue) in text_words(text) {
            sum += self.words[self.slot(cue)].in_text;
            count += 1.0;
        }
        sum / count.max(1.0).sqrt()
    }

    /// The log-odds that a block with these features is content.
    pub(super) fn odds(&self, features: &Features) -> f32 {
        // Two sums, so that an addition need not wait for the one before it.
        const { assert!(FEATURE_COUNT.is_multiple_of(2)) };
        let (mut even, mut odd) = ([0.0; UNITS], [0.0; UNITS]);
        for (weights, features) in self.inputs.as_chunks::<2>().0.iter().zip(features.as_chunks::<2>().0) {
            for unit in 0..UNITS {
                even[unit] += weights[0][unit] * features[0];
                odd[unit] += weights[1][unit] * features[1];
            }
        }
        (0..UNITS).map(|unit| (even[unit] + odd[unit]).max(0.0) * self.outputs[unit]).sum()
    }
}

/// Sums the weights of blocks' markup, each word once. Neighbours share most of their ancestors, so only
/// the difference is looked up.
pub struct MarkupScorer<'a> {
    model: &'a Model,
    cues: &'a [Cue],
    /// For each of those cues, its slot and the sum up to it.
    sums: Vec<(usize, f32)>,
    occurrences: Vec<u8>,
}

impl<'a> MarkupScorer<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, cues: &[], sums: Vec::new(), occurrences: vec![0; SLOTS] }
    }

    pub fn odds(&mut self, place: &'a Place) -> f32 {
        let shared = if std::ptr::eq(self.cues, &*place.cues) {
            self.cues.len()
        } else {
            self.cues.iter().zip(&*place.cues).take_while(|(last, next)| last == next).count()
        };
        for (slot, _) in self.sums.drain(shared..) {
            self.occurrences[slot] -= 1;
        }
        let mut sum = self.sums.last().map_or(0.0, |(_, sum)| *sum);
        for &cue in &place.cues[shared..] {
            let slot = self.model.slot(cue);
            sum += if self.occurrences[slot] == 0 { self.model.words[slot].around } else { 0.0 };
            self.occurrences[slot] += 1;
            self.sums.push((slot, sum));
        }
        self.cues = &place.cues;
        sum + self.sums.iter().skip(place.near).map(|(slot, _)| self.model.words[*slot].near).sum::<f32>()
    }
}

/// The words that the scorer looks at: those in the first 64 bytes, since boilerplate gives itself away early.
#[inline]
pub fn text_words(text: &str) -> impl Iterator<Item = (Range<usize>, Cue)> {
    let bytes = text.as_bytes();
    let [letters] = scan::masks(bytes, 0..bytes.len(), |lanes| {
        [lanes.within(b'a', b'z') | lanes.within(b'A', b'Z') | lanes.within(0x80, 0xff)]
    });
    let words = scan::runs(letters & !(letters << 1), letters & !(letters >> 1));
    words.map(|word| (word.clone(), cue_of_key(key_in(bytes, word))))
}
