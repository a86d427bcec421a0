//! CSS selectors that can be decided when an element opens.

mod matcher;
mod parse;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub(crate) use matcher::Matcher;

/// A list of CSS selectors.
///
/// Supported: type, `*`, `#id`, `.class`, attribute tests, all four combinators, `:root`, `:first-child`,
/// `:first-of-type`, `:nth-child()`, `:nth-of-type()`, and `:not()`, `:is()` and `:where()` over selectors
/// without combinators. What depends on later markup, such as `:has()` and `:last-child`, is not.
#[derive(Clone)]
pub struct Selector {
    source: Arc<str>,
    steps: Arc<[Step]>,
}

/// Says what is wrong or unsupported in a selector.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} (at character {position})")]
pub struct SelectorError {
    problem: String,
    position: usize,
}

/// One compound selector, and how it relates to the step before it.
struct Step {
    combinator: Combinator,
    tests: Vec<Test>,
    is_last: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Combinator {
    /// The step begins a selector of the list.
    None,
    Descendant,
    Child,
    NextSibling,
    LaterSibling,
}

enum Test {
    Name(u64),
    Attribute {
        name: String,
        operator: Operator,
        value: String,
        ignore_case: bool,
    },
    /// The position is `step * n + offset` for some `n` from zero up.
    Nth {
        step: i64,
        offset: i64,
        of_type: bool,
    },
    AnyOf {
        compounds: Vec<Vec<Test>>,
        negated: bool,
    },
}

#[derive(Clone, Copy)]
enum Operator {
    Exists,
    Equals,
    HasWord,
    HasLanguage,
    StartsWith,
    EndsWith,
    Contains,
}

impl Selector {
    /// The selector as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }
}

impl FromStr for Selector {
    type Err = SelectorError;

    fn from_str(source: &str) -> Result<Self, SelectorError> {
        Ok(Self { steps: parse::selector_list(source)?.into(), source: source.into() })
    }
}

impl PartialEq for Selector {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Selector {}

impl fmt::Debug for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_tuple("Selector").field(&self.source).finish()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.source)
    }
}
