//! The fitted scorer: weights for the words of a block's markup and text, and a small network over them
//! and the block's surroundings. `benches/src/fitting` makes `model.txt`.

use std::sync::{Arc, LazyLock};

use wide::bytemuck::cast;
use wide::{f32x8, i16x8, i32x4};

use super::features::{FEATURE_COUNT, Features};
use super::word_weights::WordWeights;

/// The width of the network's one hidden layer.
pub const UNITS: usize = 32;

/// The network computes in thousandths, as whole numbers, which a processor multiplies eight at a time.
const SCALE: f32 = 1000.0;
const LANES: usize = 8;
/// One multiplication takes two features for four units.
const PAIRS: usize = FEATURE_COUNT / 2;
const GROUPS: usize = UNITS / 4;
const _: () = assert!(FEATURE_COUNT.is_multiple_of(LANES));

static BUILT_IN: LazyLock<Arc<Model>> = LazyLock::new(|| Arc::new(Model::parse(include_str!("model.txt"))));

/// A scorer's weights.
pub struct Model {
    pub(crate) words: WordWeights,
    /// For each pair of features, its two weights in each unit.
    inputs: Box<[[i16x8; GROUPS]; PAIRS]>,
    outputs: [f32; UNITS],
}

impl Model {
    pub(crate) fn built_in() -> Arc<Self> {
        BUILT_IN.clone()
    }

    /// Reads lines of `word NAME AROUND NEAR IN_TEXT` and `unit OUTPUT INPUT...`, and ignores any others.
    pub fn parse(text: &str) -> Self {
        let lines = |kind| text.lines().filter_map(move |line| line.strip_prefix(kind));
        let numbers =
            |text: &str| text.split(' ').filter_map(|number| number.parse().ok()).collect::<Vec<f32>>();
        let words = lines("word ").filter_map(|line| line.split_once(' '));
        let mut model = Self {
            words: WordWeights::new(words.map(|(name, weights)| (name, numbers(weights)))),
            inputs: Box::new([[i16x8::ZERO; GROUPS]; PAIRS]),
            outputs: [0.0; UNITS],
        };
        for (unit, line) in lines("unit ").take(UNITS).enumerate() {
            if let [output, inputs @ ..] = numbers(line).as_slice() {
                model.outputs[unit] = *output;
                for (feature, input) in inputs.iter().take(FEATURE_COUNT).enumerate() {
                    let weights = model.inputs[feature / 2][unit / 4].as_mut_array();
                    weights[unit % 4 * 2 + feature % 2] = (input * SCALE).round() as i16;
                }
            }
        }
        model
    }

    /// The log-odds that a block with these features is content.
    pub(super) fn odds(&self, features: &Features) -> f32 {
        let mut sums = [i32x4::ZERO; GROUPS];
        for (features, inputs) in features.as_chunks::<LANES>().0.iter().zip(self.inputs.chunks(LANES / 2)) {
            let scaled = i16x8::from_i32x8_saturate((f32x8::from_array(*features) * SCALE).fast_round_int());
            for (pair, weights) in cast::<_, [i32; LANES / 2]>(scaled).into_iter().zip(inputs) {
                let pair: i16x8 = cast(i32x4::splat(pair));
                sums.iter_mut().zip(weights).for_each(|(sum, &weights)| *sum += pair.dot(weights));
            }
        }
        let units: [i32; UNITS] = cast(sums);
        let sum: f32 =
            units.iter().zip(self.outputs).map(|(&unit, output)| unit.max(0) as f32 * output).sum();
        sum / (SCALE * SCALE)
    }
}
