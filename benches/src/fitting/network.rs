//! Fits a few small networks, and averages them by laying their units side by side.

use std::fmt::Write;

use agentedge_markdown::fit::{FEATURE_COUNT, Features, UNITS};
use fastrand::Rng;

use super::labels::{Label, reweigh};
use super::logistic;

const MEMBERS: usize = 4;
const MEMBER_UNITS: usize = UNITS / MEMBERS;
const BATCH: usize = 512;
const STEPS: usize = 8000;
/// How often the blocks are weighed again by how their pages score.
const REWEIGHING_STEPS: usize = 2000;
const PEAK_RATE: f32 = 0.01;
const PENALTY: f32 = 0.002;

/// A row of weights for each feature, and a last row for the output.
type Weights = [[f32; UNITS]; FEATURE_COUNT + 1];
const OUTPUT: usize = FEATURE_COUNT;

fn units(weights: &Weights, features: &Features) -> [f32; UNITS] {
    let mut units = [0.0_f32; UNITS];
    for (row, feature) in weights.iter().zip(features) {
        units.iter_mut().zip(row).for_each(|(unit, weight)| *unit += weight * feature);
    }
    units
}

/// Near one for a block that the converter would keep, and near zero for one that it would drop.
fn chance_of_keeping(weights: &Weights, features: &Features) -> f32 {
    let sum: f32 = units(weights, features)
        .iter()
        .zip(weights[OUTPUT])
        .map(|(unit, weight)| unit.max(0.0) * weight)
        .sum();
    logistic(2.0 * (sum / MEMBERS as f32 + 1.0))
}

/// The sum of the weights up to each label.
fn running_weights(labels: &[Label]) -> Vec<f64> {
    let add = |total: &mut f64, label: &Label| {
        *total += f64::from(label.weight);
        Some(*total)
    };
    labels.iter().scan(0.0, add).collect()
}

/// Adds the gradient of every member's log loss on one block.
fn add_gradient(weights: &Weights, features: &Features, content: f32, gradient: &mut Weights) {
    let units = units(weights, features);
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
    let blocks: Vec<&Features> = pages.iter().flat_map(|(features, _)| features).collect();
    let mut labels: Vec<Label> = pages.iter().flat_map(|(_, labels)| *labels).copied().collect();
    // Drawing blocks in proportion to their weight spends the steps where the score is decided.
    let mut bounds = running_weights(&labels);

    let mut rng = Rng::with_seed(1);
    let mut weights: Weights = std::array::from_fn(|_| std::array::from_fn(|_| (rng.f32() - 0.5) * 0.4));
    let (mut means, mut squares) =
        ([0.0_f32; UNITS * (FEATURE_COUNT + 1)], [0.0_f32; UNITS * (FEATURE_COUNT + 1)]);

    for step in 0..STEPS {
        if step > 0 && step % REWEIGHING_STEPS == 0 {
            labels.clear();
            for (features, first_labels) in pages {
                let kept: Vec<f32> =
                    features.iter().map(|block| chance_of_keeping(&weights, block)).collect();
                labels.extend(reweigh(first_labels, &kept));
            }
            bounds = running_weights(&labels);
        }
        let mut gradient: Weights = [[0.0; UNITS]; FEATURE_COUNT + 1];
        for _ in 0..BATCH {
            let draw = rng.f64() * bounds.last().unwrap_or(&0.0);
            let drawn = bounds.partition_point(|&bound| bound <= draw);
            if let Some((features, label)) = blocks.get(drawn).zip(labels.get(drawn)) {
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
