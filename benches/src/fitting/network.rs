//! Fits a few small networks, and averages them by laying their units side by side.

use std::fmt::Write;

use agentedge_markdown::fit::{FEATURE_COUNT, Features, UNITS};
use fastrand::Rng;

use super::labels::Label;
use super::logistic;

const MEMBERS: usize = 2;
const MEMBER_UNITS: usize = UNITS / MEMBERS;
const BATCH: usize = 128;
const STEPS: usize = 8000;
const PEAK_RATE: f32 = 0.01;
const PENALTY: f32 = 0.002;

/// A row of weights for each feature, and a last row for the output.
type Weights = [[f32; UNITS]; FEATURE_COUNT + 1];
const OUTPUT: usize = FEATURE_COUNT;

/// Adds the gradient of every member's log loss on one block.
fn add_gradient(weights: &Weights, features: &Features, content: f32, gradient: &mut Weights) {
    let mut units = [0.0_f32; UNITS];
    for (row, feature) in weights.iter().zip(features) {
        units.iter_mut().zip(row).for_each(|(unit, weight)| *unit += weight * feature);
    }
    let mut errors = [0.0; UNITS];
    for member in (0..UNITS).step_by(MEMBER_UNITS).map(|first| first..first + MEMBER_UNITS) {
        let odds: f32 = member.clone().map(|unit| units[unit].max(0.0) * weights[OUTPUT][unit]).sum();
        let error = logistic(odds) - content;
        for unit in member.filter(|&unit| units[unit] > 0.0) {
            gradient[OUTPUT][unit] += error * units[unit];
            errors[unit] = error * weights[OUTPUT][unit];
        }
    }
    for (row, feature) in gradient.iter_mut().zip(features) {
        row.iter_mut().zip(errors).for_each(|(sum, error)| *sum += error * feature);
    }
}

/// Returns the model's `unit` lines.
pub fn fit(pages: &[(Vec<Features>, &[Label])]) -> String {
    let blocks: Vec<(&Features, &Label)> =
        pages.iter().flat_map(|(features, labels)| features.iter().zip(*labels)).collect();
    // Drawing blocks in proportion to their weight spends the steps where the score is decided.
    let mut total = 0.0;
    let bounds: Vec<f64> = blocks
        .iter()
        .map(|(_, label)| {
            total += f64::from(label.weight);
            total
        })
        .collect();

    let mut rng = Rng::with_seed(1);
    let mut weights: Weights = std::array::from_fn(|_| std::array::from_fn(|_| (rng.f32() - 0.5) * 0.4));
    let (mut means, mut squares) =
        ([0.0_f32; UNITS * (FEATURE_COUNT + 1)], [0.0_f32; UNITS * (FEATURE_COUNT + 1)]);

    for step in 0..STEPS {
        let mut gradient: Weights = [[0.0; UNITS]; FEATURE_COUNT + 1];
        for _ in 0..BATCH {
            let draw = rng.f64() * total;
            if let Some((features, label)) = blocks.get(bounds.partition_point(|&bound| bound <= draw)) {
                add_gradient(&weights, features, label.content, &mut gradient);
            }
        }
        // Adam, with a short warm-up and a rate that falls to zero.
        let rate = PEAK_RATE * (step as f32 / 200.0).min(1.0) * (1.0 - step as f32 / STEPS as f32);
        let moments = means.iter_mut().zip(&mut squares);
        for ((weight, sum), (mean, square)) in
            weights.as_flattened_mut().iter_mut().zip(gradient.as_flattened()).zip(moments)
        {
            let slope = sum / BATCH as f32 + PENALTY * *weight + 1e-9;
            *mean += 0.1 * (slope - *mean);
            *square += 0.01 * (slope * slope - *square);
            *weight -= rate * *mean / (square.sqrt() + 1e-6);
        }
    }

    let mut lines = String::new();
    for unit in 0..UNITS {
        let _ = write!(lines, "unit {:.4}", weights[OUTPUT][unit] / MEMBERS as f32);
        weights[..OUTPUT].iter().for_each(|row| _ = write!(lines, " {:.3}", row[unit]));
        lines.push('\n');
    }
    lines
}
