//! Comparing and quoting text.

use std::collections::HashSet;

const SHINGLE_CHARS: usize = 12;
const QUOTE_CHARS: usize = 140;

/// Chinese and Japanese are written without spaces, so each character counts as a word.
fn stands_alone(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let tokens = text.split_whitespace().flat_map(|token| token.split_inclusive(stands_alone));
    tokens.map(|token| token.trim_matches(|c: char| !c.is_alphanumeric())).filter(|word| !word.is_empty())
}

/// Only the letters and digits, in lower case, so that markup, spacing and quotes make no difference.
pub fn squash(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// One line of bounded length, with nothing that could steer a terminal or reorder what is around it.
pub fn line(text: &str, most_chars: usize) -> String {
    let is_unsafe =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let parts = text.split(|c: char| c.is_whitespace() || is_unsafe(c)).filter(|part| !part.is_empty());
    let mut chars = parts.flat_map(|part| [' '].into_iter().chain(part.chars())).skip(1);
    let line: String = chars.by_ref().take(most_chars).collect();
    if chars.next().is_some() { line + "…" } else { line }
}

pub fn quote(text: &str) -> String {
    format!("“{}”", line(text, QUOTE_CHARS))
}

/// "1 page" or "3 pages".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A text, for asking how much of another it holds.
pub struct Corpus {
    pub squashed: String,
    shingles: HashSet<u64>,
}

fn shingles(squashed: &str) -> Vec<u64> {
    let chars: Vec<char> = squashed.chars().collect();
    let hash = |window: &[char]| {
        window.iter().fold(0u64, |sum, c| sum.wrapping_mul(1_099_511_628_211) ^ u64::from(*c))
    };
    chars.windows(SHINGLE_CHARS).map(hash).collect()
}

impl Corpus {
    pub fn new(text: &str) -> Self {
        let squashed = squash(text);
        Self { shingles: shingles(&squashed).into_iter().collect(), squashed }
    }

    /// From 0 to 1.
    pub fn share_of(&self, text: &str) -> f64 {
        let squashed = squash(text);
        match shingles(&squashed) {
            none if none.is_empty() => f64::from(self.squashed.contains(&squashed)),
            all => {
                all.iter().filter(|shingle| self.shingles.contains(shingle)).count() as f64 / all.len() as f64
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_holds_no_control_character() {
        assert_eq!(line(" a\u{1b}[2J\r\nb\u{202e}c ", 99), "a [2J b c");
        assert_eq!(line("abcdef", 3), "abc…");
    }

    #[test]
    fn words_are_counted_in_any_script() {
        assert_eq!(words("Well — it's 屋根, 2x.").collect::<Vec<_>>(), ["Well", "it's", "屋", "根", "2x"]);
    }
}
