//! A page's words outside its own lines: in the site's name and summary, a heading, or a note on a nested file.

use std::collections::HashSet;

use foldhash::HashMap;

use super::identity::{self, Identity};
use super::site::SiteInfo;
use super::{catalogs, llms};
use crate::text;

#[derive(Default)]
pub struct Quotes {
    /// By target.
    titles: HashMap<String, String>,
    /// The targets of the pages that the site's name, its summary, or a file that is no list may quote.
    sources: HashSet<String>,
    identity: Identity,
    unquoted: Identity,
}

impl Quotes {
    pub(super) fn new(site: &SiteInfo, identity: Identity, titles: HashMap<String, String>) -> Self {
        let in_catalog = site.doors.iter().flat_map(|door| catalogs::api_pages(site, door));
        let sources = identity::sources(site.pages).chain(in_catalog).map(|page| page.target.clone());
        Self { titles, sources: sources.collect(), identity, unquoted: Identity::unquoted(site) }
    }

    /// Whether the files of [`super::generate_unquoted`] must stand in when these pages leave.
    pub fn has_source_among(&self, targets: &[&str]) -> bool {
        targets.iter().any(|target| self.sources.contains(*target))
    }

    /// What those files call the site.
    pub fn unquoted_name(&self) -> &str {
        &self.unquoted.name
    }

    /// An llms.txt, sitemap.md or the head of llms-full.txt without what it quotes of these pages. `None` if that is nothing.
    pub fn without(&self, body: &str, targets: &[&str]) -> Option<String> {
        let titles: Vec<String> =
            targets.iter().filter_map(|it| Some(letters(self.titles.get(*it)?))).collect();
        let has_source = self.has_source_among(targets);
        if titles.is_empty() && !has_source {
            return None;
        }
        let is_quote = |text: &str| {
            let text = letters(text);
            titles.iter().any(|title| text.contains(title))
        };
        let (summary, mut sections) = (text::block(&self.identity.summary), 0);
        let mut rewrite = |line: &str| match line.split_once(' ')? {
            ("#", title) if has_source || is_quote(title) => {
                Some(format!("# {}", text::block(&self.unquoted.name)))
            }
            ("##", heading) => {
                sections += 1;
                is_quote(heading).then(|| format!("## Section {sections}"))
            }
            (">", text) if text == summary => {
                has_source.then(|| format!("> {}", text::block(&self.unquoted.summary)))
            }
            // A note on a nested file may hold just the start of a title, so all of them are cut.
            (">", contents) => Some(format!("> {}", llms::count_in(contents)?)),
            ("-", item) => {
                let (label, url, note) = nested_file_link(item)?;
                let count = note.strip_prefix(": ").map(llms::count_in).unwrap_or(Some(""))?;
                let label = if is_quote(label) { "More pages" } else { label };
                Some(format!("- [{label}]({url}){}{count}", if count.is_empty() { "" } else { ": " }))
            }
            _ => None,
        };
        let mut rest = String::with_capacity(body.len());
        for line in body.lines() {
            rest.extend([rewrite(line).as_deref().unwrap_or(line), "\n"]);
        }
        (rest != body).then_some(rest)
    }
}

/// What stays of a text however it is escaped.
fn letters(text: &str) -> String {
    text.chars().filter(|c| !c.is_ascii_punctuation() && *c != ' ').collect()
}

/// The label, the URL and what follows. A page's link leads to a twin instead.
fn nested_file_link(item: &str) -> Option<(&str, &str, &str)> {
    let (label, rest) = item.strip_prefix('[')?.split_once(']')?;
    let (url, note) = rest.strip_prefix('(')?.split_once(')')?;
    (url.ends_with(".txt") && !url.contains('?')).then_some((label, url, note))
}
