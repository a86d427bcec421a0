//! The site's name and summary.

use super::site::{Page, SiteInfo};
use crate::grouping::most_common;
use crate::{segments, text, titles};

const MAX_NAME_CHARS: usize = 100;
const MAX_SUMMARY_CHARS: usize = 300;
/// The operator's own summary is cut only to keep the file within its size.
const MAX_GIVEN_SUMMARY_CHARS: usize = 1_000;
/// The pages nearest to the home page, which are enough to show what the site calls itself.
const SAMPLE: usize = 200;
const ABOUT_PAGES: [&str; 3] = ["about", "about-us", "preface"];
const NOTICES: [&str; 9] = [
    "©",
    "Copyright ©",
    "Copyright (c)",
    "Copyright 19",
    "Copyright 20",
    "Last updated",
    "There is no excerpt because",
    "Your email address will not be published",
    "You need to enable JavaScript",
];

/// Each is one line of plain text.
#[derive(Default)]
pub(crate) struct Identity {
    pub name: String,
    pub summary: String,
}

impl Identity {
    pub fn of(site: &SiteInfo) -> Self {
        Self::from_pages(site, home(site.pages), sample(site.pages))
    }

    /// One that quotes none of the [`sources`].
    pub fn unquoted(site: &SiteInfo) -> Self {
        Self::from_pages(site, None, sample(site.pages).get(1..).unwrap_or_default())
    }

    fn from_pages(site: &SiteInfo, home: Option<&Page>, sample: &[Page]) -> Self {
        let clean = |name: &str| text::line(titles::without_last_separator(name), MAX_NAME_CHARS);
        let name = site
            .name
            .and_then(|given| text::line(given, MAX_NAME_CHARS))
            .or_else(|| name_from_pages(home, sample).and_then(clean))
            .or_else(|| clean(site.host_and_port()))
            .unwrap_or_default();
        let summary = site
            .description
            .and_then(|given| text::line(given, MAX_GIVEN_SUMMARY_CHARS))
            .or_else(|| summary_from(home?, sample, &name))
            .unwrap_or_else(|| format!("The public pages of {name}."));
        Self { name, summary }
    }
}

fn sample(pages: &[Page]) -> &[Page] {
    &pages[..pages.len().min(SAMPLE)]
}

/// The first page, if it is the root or a folder that the root leads to, such as `/en/` or `/docs/`.
pub(super) fn home(pages: &[Page]) -> Option<&Page> {
    let first = pages.first()?;
    let segments = segments::of(&first.target);
    let is_folder = first.target.ends_with('/') || first.target.contains("/index.");
    let holds_others =
        || pages.iter().skip(1).take(SAMPLE).any(|page| segments::of(&page.target).starts_with(&segments));
    (segments.is_empty() || holds_others() || (is_folder && pages.len() == 1)).then_some(first)
}

/// The pages that the name and summary may quote, other than in words that several share.
pub(super) fn sources(pages: &[Page]) -> impl Iterator<Item = &Page> {
    pages.first().into_iter().chain(sample(pages).iter().filter(is_about))
}

fn is_about(page: &&Page) -> bool {
    matches!(segments::of(&page.target)[..], [segment] | [_, segment] if ABOUT_PAGES.contains(&segment))
}

fn name_from_pages<'a>(home: Option<&'a Page>, sample: &'a [Page]) -> Option<&'a str> {
    let given = |text: &'a Option<String>| text.as_deref().map(str::trim).filter(|text| !text.is_empty());
    let declared = home.and_then(|home| given(&home.site_name)).or_else(|| {
        let (name, count) = most_common(sample.iter().filter_map(|page| given(&page.site_name)))?;
        (count >= sample.len().min(2)).then_some(name)
    });
    let all: Vec<&str> = sample.iter().filter_map(|page| given(&page.title)).collect();
    let home_title = home.and_then(|home| given(&home.title));
    // A home page is often titled "Name - tagline" where the others are "Page - Name".
    let shared_with_home = || {
        let title = home_title?;
        let ends = [
            titles::split_prefix(title).map(|split| split.0),
            titles::split_suffix(title).map(|split| split.1),
            Some(title),
        ];
        ends.into_iter()
            .flatten()
            .find(|end| all.iter().skip(1).any(|other| titles::without(other, end) != *other))
    };
    let from_home = || {
        let title = home_title.map(|title| match titles::split_suffix(title) {
            Some((first, last)) if titles::is_generic(first) => last,
            Some((first, _)) => first,
            None => title,
        });
        title.into_iter().chain(given(&home?.heading)).find(|title| !titles::is_generic(title))
    };
    declared
        .or_else(|| titles::common_suffix(&all))
        .or_else(shared_with_home)
        .or_else(from_home)
        .or_else(|| titles::common_prefix(&all))
}

/// The home page's description or first paragraph; failing those, its tagline or what the About page says.
fn summary_from(home: &Page, sample: &[Page], name: &str) -> Option<String> {
    let paragraph = home.first_paragraph.as_deref().filter(|paragraph| {
        // A lone question is a call to action, such as "Ready to start?".
        let is_prompt = paragraph.ends_with('?') && !paragraph.contains(". ");
        let is_title = paragraph
            .strip_prefix(name)
            .is_some_and(|rest| rest.split_whitespace().count() < 2 && rest.is_ascii());
        !is_prompt && !is_title && !is_excerpt(paragraph, home, sample)
    });
    let tagline = home.title.as_deref().and_then(|title| {
        Some(titles::without(title, name)).filter(|rest| *rest != title && rest.split(' ').count() > 2)
    });
    let about = sample
        .iter()
        .filter(is_about)
        .flat_map(|page| [page.description.as_deref(), page.first_paragraph.as_deref()]);
    [home.description.as_deref(), paragraph, tagline]
        .into_iter()
        .chain(about)
        .filter_map(|candidate| text::line(candidate?, MAX_SUMMARY_CHARS))
        .find(|summary| summary != name && !is_notice(summary))
}

/// A blog's home page opens with the start of its latest post, which says nothing about the site.
fn is_excerpt(paragraph: &str, home: &Page, sample: &[Page]) -> bool {
    let start: String = paragraph.chars().take(40).collect();
    let is_elsewhere = |page: &&Page| segments::of(&page.target) != segments::of(&home.target);
    let is_post = |page: &&Page| {
        !page.heading.as_deref().is_some_and(titles::is_generic)
            && (page.heading.is_none() || page.heading != home.heading)
    };
    sample
        .iter()
        .filter(is_elsewhere)
        .filter(is_post)
        .any(|page| page.first_paragraph.as_ref().is_some_and(|other| other.starts_with(&start)))
}

/// Whether text is a template's notice or menu, and no description of anything.
pub(super) fn is_notice(text: &str) -> bool {
    NOTICES.iter().any(|notice| text.starts_with(notice)) || text.matches(" | ").count() >= 3
}
