//! Known crawlers, recognised by User-Agent. Anyone can send these names: this is a claim, not proof.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use serde::Deserialize;

/// What a crawler fetches pages for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    /// Collects text to train models on.
    AiTrain,
    /// Builds the index behind an assistant's answers.
    AiSearch,
    /// Fetches a page because a person asked an assistant for it.
    AiUser,
    /// Builds a search engine's index, and so must see what people see.
    SearchEngine,
    /// Advertising checks, research and the like.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Crawler {
    /// Its name in User-Agent and robots.txt, as the vendor spells it.
    pub token: String,
    pub vendor: String,
    pub class: Class,
    #[serde(default)]
    plain_text: bool,
}

impl Crawler {
    /// Whether it is better served with Markdown when it states no preference.
    pub fn reads_markdown(&self) -> bool {
        matches!(self.class, Class::AiTrain | Class::AiSearch | Class::AiUser)
    }

    /// Whether its Markdown must be labelled `text/plain`.
    pub fn needs_plain_text(&self) -> bool {
        self.plain_text
    }
}

#[derive(Deserialize)]
struct DataFile {
    crawlers: Vec<Crawler>,
}

static CRAWLERS: LazyLock<DataFile> = LazyLock::new(|| {
    toml::from_str(include_str!("../data/crawlers.toml"))
        .expect("the embedded list is valid, as its test shows")
});

static TOKENS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .build(all().iter().map(|crawler| &crawler.token))
        .expect("a few dozen short tokens fit the automaton")
});

/// Every known crawler.
pub fn all() -> &'static [Crawler] {
    &CRAWLERS.crawlers
}

/// The first known crawler that a User-Agent names as a whole word, in any case.
pub fn identify(user_agent: &str) -> Option<&'static Crawler> {
    let is_word = |at: Option<usize>| {
        at.and_then(|at| user_agent.as_bytes().get(at)).is_some_and(u8::is_ascii_alphanumeric)
    };
    TOKENS
        .find_iter(user_agent)
        .find(|found| !is_word(found.start().checked_sub(1)) && !is_word(Some(found.end())))
        .and_then(|found| all().get(found.pattern().as_usize()))
}
