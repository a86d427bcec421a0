//! Scores Markdown against a page's known text, as bags of lower-cased words.

use std::collections::HashMap;
use std::sync::LazyLock;

use fancy_regex::{Regex, RegexBuilder};

/// A page with less of its words than this counts as lost.
const LOST_BELOW: f64 = 0.5;

const TARGET: &str = r#"\((?:<[^>\n]*>|(?:\\.|[^()\\\n]|\([^()\n]*\))*?)(?:\s+"(?:\\.|[^"\\])*")?\s*\)"#;

fn pattern(source: &str) -> Regex {
    RegexBuilder::new(source).backtrack_limit(usize::MAX).build().expect("the pattern is a constant")
}

/// Markdown syntax that holds letters or digits, with what replaces it.
static SYNTAX: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
    [
        (pattern(&format!(r"!\[(?:\\.|[^\[\]\\]|\[[^\[\]]*\])*\]{TARGET}")), " "),
        (pattern(&format!(r"\]{TARGET}")), " "),
        (pattern(r"(?m)^\[[^\]\n]+\]: +(?:https?:|/|#).*$"), ""),
        (pattern(r"(?m)^[ \t>]*\d{1,3}[.)] "), ""),
    ]
});

/// The same, for what is syntax only outside code spans.
static PROSE_SYNTAX: LazyLock<[(Regex, &str); 3]> = LazyLock::new(|| {
    let names = "a|br|details|summary|su[bp]|u|ins|mark|kbd|small|span|div|p|[uo]l|li|d[ltd]|img|table|thead|tbody|t[rdh]";
    [
        (pattern(&format!(r"(?<!\\)</?(?:{names})(?: [^<>]*)?/?>")), " "),
        (pattern(r"(?<![\w\\])_+|(?<!\\)_+(?!\w)"), ""),
        (pattern(r"\\([[:punct:]])"), "$1"),
    ]
});

static CODE_SPAN: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?<![\\`])`[^`\n]+`"));
static FENCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[ \t>]*(?:[-*+] |\d+\. )?(`{3,}|~{3,})([^`]*)$"));

fn replace_all(text: &str, rules: &[(Regex, &str)]) -> String {
    rules.iter().fold(text.to_owned(), |text, (syntax, replacement)| {
        syntax.try_replacen(&text, 0, *replacement).map_or_else(|_| text.clone(), Into::into)
    })
}

fn push_prose(markdown: &str, text: &mut String) {
    let markdown = replace_all(markdown, &*SYNTAX);
    let mut copied = 0;
    for code in CODE_SPAN
        .find_iter(&markdown)
        .map_while(Result::ok)
        .map(|code| code.range())
        .chain(std::iter::once(markdown.len()..markdown.len()))
    {
        text.push_str(&htmlize::unescape(replace_all(&markdown[copied..code.start], &*PROSE_SYNTAX)));
        copied = code.end;
        text.push_str(&markdown[code]);
    }
    text.push('\n');
}

/// The text without front matter, JSON-LD, images, link targets and syntax.
pub fn plain_text(markdown: &str) -> String {
    let front_matter = markdown
        .strip_prefix("---\n")
        .filter(|rest| rest.lines().next().is_some_and(|line| line.contains(':')));
    let body = front_matter.and_then(|rest| rest.split_once("\n---\n")).map_or(markdown, |(_, body)| body);
    let lines: Vec<&str> = body.split('\n').collect();
    let (mut text, mut prose_start, mut index) = (String::new(), 0, 0);
    while index < lines.len() {
        let opening = FENCE.captures(lines[index]).ok().flatten();
        index += 1;
        let Some(opening) = opening else { continue };
        let closes = |line: &&str| {
            line.trim_start_matches([' ', '\t', '>'])
                .strip_prefix(&opening[1])
                .is_some_and(|rest| rest.trim_matches(['`', '~', ' ', '\t']).is_empty())
        };
        let Some(length) = lines[index..].iter().position(closes) else { continue };
        push_prose(&lines[prose_start..index - 1].join("\n"), &mut text);
        let (info, code) = (opening[2].to_lowercase(), lines[index..index + length].join("\n"));
        if !(info.contains("json") && (info.contains("ld") || code.contains("\"@context\""))) {
            text.extend([&code, "\n"]);
        }
        index += length + 1;
        prose_start = index;
    }
    push_prose(&lines[prose_start..].join("\n"), &mut text);
    text
}

pub fn words(text: &str) -> Vec<String> {
    text.to_lowercase()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(Into::into)
        .collect()
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
    /// One for a lost page, so that its mean is the share lost.
    pub lost: f64,
}

impl Score {
    pub fn new(markdown: &str, truth: &str) -> Self {
        let (got, wanted) = (words(&plain_text(markdown)), words(truth));
        let mut counts: HashMap<&str, [usize; 2]> = HashMap::new();
        for (side, words) in [&got, &wanted].into_iter().enumerate() {
            words.iter().for_each(|word| counts.entry(word).or_default()[side] += 1);
        }
        let shared = counts.values().map(|[got, wanted]| got.min(wanted)).sum::<usize>() as f64;
        let [precision, recall, f1] = if shared > 0.0 {
            let (got, wanted) = (got.len() as f64, wanted.len() as f64);
            [shared / got, shared / wanted, 2.0 * shared / (got + wanted)]
        } else {
            [f64::from(counts.is_empty()); 3]
        };
        Self { precision, recall, f1, lost: f64::from(recall < LOST_BELOW) }
    }

    pub fn mean(scores: &[Self]) -> Self {
        let mean =
            |field: fn(&Self) -> f64| scores.iter().map(field).sum::<f64>() / scores.len().max(1) as f64;
        Self {
            precision: mean(|score| score.precision),
            recall: mean(|score| score.recall),
            f1: mean(|score| score.f1),
            lost: mean(|score| score.lost),
        }
    }
}
