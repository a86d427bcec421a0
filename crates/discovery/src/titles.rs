//! Takes the site's name, and that of a book or product within it, off page titles.

use crate::grouping::most_common;

const SEPARATORS: [&str; 11] = [" | ", " - ", " – ", " — ", " · ", " • ", " :: ", " » ", " « ", " // ", "｜"];
/// Fewer titles than this may end alike by chance.
const MIN_REPEATS: usize = 3;

/// A title before and after its last separator.
pub(crate) fn split_suffix(title: &str) -> Option<(&str, &str)> {
    let (at, separator) =
        starts(title).rev().find_map(|at| Some((at, separator_at(title, at, &SEPARATORS)?)))?;
    both(&title[..at], &title[at + separator.len()..])
}

/// A title before and after its first separator.
pub(crate) fn split_prefix(title: &str) -> Option<(&str, &str)> {
    let found = |at| separator_at(title, at, &SEPARATORS).or_else(|| separator_at(title, at, &[": "]));
    let (at, separator) = starts(title).find_map(|at| Some((at, found(at)?)))?;
    both(&title[..at], &title[at + separator.len()..])
}

/// A template leaves `Shop -` of `Shop - Tagline` when no tagline is set.
pub(crate) fn without_last_separator(title: &str) -> &str {
    let spaced = SEPARATORS.iter().filter(|separator| separator.starts_with(' '));
    spaced.filter_map(|separator| title.strip_suffix(separator.trim_end())).next().unwrap_or(title)
}

/// Where a separator could begin.
fn starts(title: &str) -> impl DoubleEndedIterator<Item = usize> {
    memchr::memchr3_iter(b' ', b':', "｜".as_bytes()[0], title.as_bytes())
}

fn separator_at(title: &str, at: usize, separators: &[&'static str]) -> Option<&'static str> {
    separators.iter().copied().find(|separator| title[at..].starts_with(separator))
}

fn both<'a>(before: &'a str, after: &'a str) -> Option<(&'a str, &'a str)> {
    Some((before.trim(), after.trim())).filter(|(before, after)| !before.is_empty() && !after.is_empty())
}

/// The ending that at least half of the titles share.
pub(crate) fn common_suffix<'a>(titles: &[&'a str]) -> Option<&'a str> {
    let (suffix, count) = most_common(titles.iter().filter_map(|title| Some(split_suffix(title)?.1)))?;
    (count >= MIN_REPEATS.min(titles.len()).max(2) && count * 2 >= titles.len()).then_some(suffix)
}

/// The beginning that nearly all of the titles share. A beginning is more often part of the title proper.
pub(crate) fn common_prefix<'a>(titles: &[&'a str]) -> Option<&'a str> {
    let (prefix, count) = most_common(titles.iter().filter_map(|title| Some(split_prefix(title)?.0)))?;
    (count >= MIN_REPEATS && count * 4 >= titles.len() * 3).then_some(prefix)
}

/// `title` without `name` at either end. The name may itself hold a separator.
pub(crate) fn without<'a>(title: &'a str, name: &str) -> &'a str {
    let before = || {
        let rest = title.strip_suffix(name).or_else(|| without_last_separator(title).strip_suffix(name))?;
        SEPARATORS.iter().find_map(|separator| rest.strip_suffix(separator))
    };
    let after = || {
        SEPARATORS
            .iter()
            .chain(&[": "])
            .find_map(|separator| title.strip_prefix(name)?.strip_prefix(separator))
    };
    before().or_else(after).map(str::trim).filter(|rest| !rest.is_empty()).unwrap_or(title)
}

/// Strips what the titles have in common, and gives the part that stood nearest to the titles proper.
pub(crate) fn strip_common<'a>(
    titles: &mut [&'a str],
    find: fn(&[&'a str]) -> Option<&'a str>,
) -> Option<&'a str> {
    let mut stripped = None;
    for _ in 0..3 {
        let Some(common) = find(titles) else { break };
        for title in titles.iter_mut() {
            *title = without(title, common);
        }
        stripped = Some(common);
    }
    stripped
}

/// Whether a title fits the first page of anything, and so names nothing.
pub(crate) fn is_generic(title: &str) -> bool {
    const GENERIC: [&str; 10] = [
        "home",
        "homepage",
        "home page",
        "index",
        "welcome",
        "overview",
        "introduction",
        "foreword",
        "contents",
        "table of contents",
    ];
    GENERIC.iter().any(|generic| generic.eq_ignore_ascii_case(title))
}
