//! Judges blocks by the landmarks around them.

use super::Verdict;
use crate::blocks::{Block, Zones};

pub fn judge(blocks: &[Block], is_documentation: bool) -> Vec<Verdict> {
    let has_main = blocks.iter().any(|block| block.place.zones.contains(Zones::MAIN));
    let verdict = |zones: Zones| match zones {
        _ if zones.contains(Zones::MAIN) && is_documentation => Verdict::Keep,
        _ if zones.intersects(Zones::LANDMARKS) => Verdict::Drop("in a header, footer, menu or sidebar"),
        _ if has_main && !zones.contains(Zones::MAIN) => Verdict::Drop("outside the main element"),
        _ => Verdict::Keep,
    };
    blocks.iter().map(|block| verdict(block.place.zones)).collect()
}
