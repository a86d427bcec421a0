//! Pages that stand for another, and so are not listed. No I/O.

use std::collections::HashSet;

use agentedge_discovery::twin;
use agentedge_page::Kind;
use foldhash::HashMap;

use crate::store::StoredPage;

const INDEX_FILES: [&str; 3] = ["index.html", "index.htm", "index.php"];

/// Drops each page that stands for another. `dead` holds targets known to be gone or to redirect.
pub fn without_duplicates(pages: Vec<StoredPage>, dead: &HashSet<&str>) -> Vec<StoredPage> {
    let position: HashMap<&str, usize> =
        pages.iter().enumerate().map(|(i, page)| (&*page.target, i)).collect();
    let is_duplicate = |(own, page): (usize, &StoredPage)| {
        let same_title = |other: usize| pages[other].facts.title == page.facts.title;
        match page.facts.canonical.as_deref().filter(|canonical| *canonical != page.target) {
            Some(canonical) => match position.get(canonical) {
                // Pages that name each other: the first stays.
                Some(&other) if pages[other].facts.canonical.as_ref() == Some(&page.target) => other < own,
                // A template that names the home page on every page is a fault, not a statement.
                Some(&other) if canonical == "/" => {
                    same_title(other) && pages[other].facts.heading == page.facts.heading
                }
                Some(_) => true,
                // The duplicate of a page that is not public is not public either.
                None => !dead.contains(canonical),
            },
            None if page.facts.canonical.is_some() => false,
            // The origin's own Markdown of a page.
            None if page.facts.kind == Kind::Markdown => {
                twin::candidates(&page.target).iter().any(|other| position.contains_key(&**other))
            }
            None => {
                plainer_spelling(&page.target).and_then(|plain| position.get(&*plain).copied()).is_some_and(
                    |other| same_title(other) && pages[other].facts.canonical.as_ref() != Some(&page.target),
                )
            }
        }
    };
    let duplicates: Vec<bool> = pages.iter().enumerate().map(is_duplicate).collect();
    pages.into_iter().zip(duplicates).filter(|(_, duplicate)| !duplicate).map(|(page, _)| page).collect()
}

/// `/a/` for `/a/index.html` and for `/a`.
fn plainer_spelling(target: &str) -> Option<String> {
    let (folder, name) = target.rsplit_once('/')?;
    if INDEX_FILES.contains(&name) {
        return Some(format!("{folder}/"));
    }
    (!name.is_empty() && !name.contains(['.', '?'])).then(|| format!("{target}/"))
}

/// The targets that may stand for `target` without saying so: its longer spellings, and the origin's own Markdown.
pub fn other_spellings(target: &str) -> impl Iterator<Item = String> {
    let folder = target.strip_suffix('/');
    let stems = [folder, target.strip_suffix(".html")].into_iter().flatten();
    let markdown = stems.map(|stem| format!("{stem}.md")).chain([twin::advertised(target)]);
    let files = folder.into_iter().flat_map(|folder| INDEX_FILES.map(|name| format!("{folder}/{name}")));
    markdown.chain(files).chain(folder.map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Facts;

    fn survivors(pages: &[(&str, &str, Option<&str>)], dead: &[&str]) -> Vec<String> {
        let stored = |(target, title, canonical): &(&str, &str, Option<&str>)| StoredPage {
            target: target.to_string(),
            facts: Facts {
                title: Some(title.to_string()),
                canonical: canonical.map(str::to_owned),
                ..Facts::default()
            },
            ..StoredPage::default()
        };
        let dead = dead.iter().copied().collect();
        without_duplicates(pages.iter().map(stored).collect(), &dead)
            .into_iter()
            .map(|page| page.target)
            .collect()
    }

    #[test]
    fn duplicates_give_way_to_their_canonical() {
        let pages = [
            ("/", "Home", None),
            ("/index.html", "Home", None),
            ("/a", "A", Some("/a")),
            ("/print/a", "A, to print", Some("/a")),
            ("/print/account", "Account", Some("/account")),
        ];
        assert_eq!(survivors(&pages, &[]), ["/", "/a"]);
    }

    #[test]
    fn a_broken_canonical_loses_no_page() {
        let pages = [
            ("/", "Home", Some("/")),
            ("/about", "About", Some("/")),
            ("/b/", "B", Some("/b")),
            ("/c", "C", Some("/d")),
            ("/d", "C", Some("/c")),
        ];
        assert_eq!(survivors(&pages, &["/b"]), ["/", "/about", "/b/", "/c"]);
    }
}
