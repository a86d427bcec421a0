//! How often traffic may prompt a look at a page, so that visitors cannot steer the crawler. No I/O.

use std::collections::HashMap;

use super::state::SECOND;

const SHORTEST_GAP: i64 = 2 * SECOND;
const LONGEST_GAP: i64 = 300 * SECOND;
const MAX_TARGETS: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub enum Prompt {
    /// The page seems to have left.
    Withdrawn,
    /// It may have changed. Some pages differ on every request, so a run of these is heeded ever less often.
    Changed,
}

struct Limit {
    free_at: i64,
    gap: i64,
    /// A prompt came too soon, and is put off rather than lost.
    waiting: bool,
}

pub struct Prompts {
    limits: HashMap<(String, Prompt), Limit>,
    pub next_at: i64,
}

impl Prompts {
    pub fn new() -> Self {
        Self { limits: HashMap::new(), next_at: i64::MAX }
    }

    /// Whether the prompt may be followed now. If not, [`Self::take_due`] gives it later.
    pub fn allows(&mut self, target: &str, prompt: Prompt, now: i64) -> bool {
        let key = (target.to_owned(), prompt);
        if let Some(limit) = self.limits.get_mut(&key) {
            limit.waiting = true;
            self.next_at = self.next_at.min(limit.free_at);
            return false;
        }
        // Changes may fill only half of the table, so that they never crowd out a withdrawal.
        if self.limits.len() >= if prompt == Prompt::Changed { MAX_TARGETS / 2 } else { MAX_TARGETS } {
            return false;
        }
        self.limits.insert(key, Limit { free_at: now + SHORTEST_GAP, gap: SHORTEST_GAP, waiting: false });
        self.next_at = self.next_at.min(now + SHORTEST_GAP);
        true
    }

    pub fn take_due(&mut self, now: i64) -> Vec<(String, Prompt)> {
        let mut due = Vec::new();
        if now < self.next_at {
            return due;
        }
        self.limits.retain(|key, limit| {
            if limit.waiting && limit.free_at <= now {
                due.push(key.clone());
                let gap = if key.1 == Prompt::Changed { (limit.gap * 2).min(LONGEST_GAP) } else { limit.gap };
                *limit = Limit { free_at: now + gap, gap, waiting: false };
            }
            limit.free_at > now
        });
        let soonest = self.limits.values().map(|limit| limit.free_at).min();
        self.next_at = soonest.map_or(i64::MAX, |at| at.max(now + SECOND / 10));
        due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which a page is looked at, when it is prompted in each of the first 20.
    fn looks(prompt: Prompt) -> Vec<i64> {
        let mut prompts = Prompts::new();
        let looked = |second: &i64| {
            let was_due = !prompts.take_due(second * SECOND).is_empty();
            (*second < 20 && prompts.allows("/a", prompt, second * SECOND)) || was_due
        };
        (0..1000).filter(looked).collect()
    }

    #[test]
    fn prompts_are_spaced_and_the_last_is_never_lost() {
        assert_eq!(looks(Prompt::Withdrawn), [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20]);
        assert_eq!(looks(Prompt::Changed), [0, 2, 6, 14, 30]);
    }
}
