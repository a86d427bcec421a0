//! Writes sitemap.xml: one file while the protocol allows, since some readers follow no index.

use quick_xml::escape::escape;

use super::file::File;
use super::kind::Kind;
use super::site::{Page, SiteInfo};
use crate::sitemap::MAX_BYTES;
use crate::subpage::Subpage;

const MAX_URLS: usize = 50_000;
const MAX_URL_CHARS: usize = 2_047;
/// Room for the declaration and the root element.
const ENVELOPE_BYTES: usize = 256;
const PART_PREFIXES: [&str; 3] = ["/sitemap-pages-", "/sitemap-part-", "/sitemaps/pages-"];

pub(super) fn files(site: &SiteInfo) -> Vec<File> {
    let file = |path: &str, root: &str, entries: &str| {
        let body = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
             <{root} xmlns=\"http://www.sitemaps.org/schemas/sitemap/0.9\">\n{entries}</{root}>\n"
        );
        File::new(Kind::Sitemap, path, body)
    };
    let parts = parts(site);
    if parts.len() <= 1 {
        return vec![file(Kind::Sitemap.main_path(), "urlset", parts.first().map_or("", String::as_str))];
    }
    let mut files = Vec::new();
    let mut index = String::new();
    for (number, entries) in (1..).zip(parts) {
        let mut names = PART_PREFIXES.iter().map(|prefix| format!("{prefix}{number}.xml"));
        if let Some(path) = names.find(|path| site.is_ours(Kind::Sitemap, path)) {
            index += &format!("<sitemap><loc>{}</loc></sitemap>\n", escape(site.own_url(&path)));
            files.push(file(&path, "urlset", &entries));
        }
    }
    files.insert(0, file(Kind::Sitemap.main_path(), "sitemapindex", &index));
    files
}

fn parts(site: &SiteInfo) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    let mut count = 0;
    // To a search engine, a subpage is only the page that it is part of.
    for entry in site
        .pages
        .iter()
        .filter(|page| Subpage::name_in(&page.target).is_none())
        .filter_map(|page| entry(site, page))
    {
        match parts.last_mut() {
            Some(part) if count < MAX_URLS && part.len() + entry.len() + ENVELOPE_BYTES <= MAX_BYTES => {
                part.push_str(&entry);
                count += 1;
            }
            _ => {
                parts.push(entry);
                count = 1;
            }
        }
    }
    parts
}

fn entry(site: &SiteInfo, page: &Page) -> Option<String> {
    let url = Some(site.url(&page.target)).filter(|url| url.len() <= MAX_URL_CHARS)?;
    // A date in the future, or at the epoch, is a wrong clock and not a known date.
    let known =
        page.last_modified.filter(|date| (86_400..site.now.as_second() + 86_400).contains(&date.as_second()));
    let lastmod = known.map(|date| format!("<lastmod>{date:.0}</lastmod>")).unwrap_or_default();
    Some([&location(&url), &*lastmod, "</url>\n"].concat())
}

/// How a page's line begins.
pub(super) fn location(url: &str) -> String {
    ["<url><loc>", &escape(url), "</loc>"].concat()
}
