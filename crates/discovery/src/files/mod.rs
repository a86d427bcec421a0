//! Writes a site's discovery files. Each links only to what answers.

mod agents_txt;
pub mod cards;
mod catalogs;
mod file;
mod guide;
pub(crate) mod identity;
mod kind;
mod links;
mod llms;
pub mod media;
mod quotes;
mod removal;
mod security;
mod site;
mod sitemap_xml;

use std::cell::LazyCell;

pub use file::File;
use identity::Identity;
pub use kind::Kind;
pub use links::{Relation, home_links};
use llms::Outline;
pub use quotes::Quotes;
pub use removal::without_pages;
pub use site::{Page, PathState, Section, Security, SiteInfo};

/// Every file that is ours to write, but for robots.txt ([`crate::robots::merge`]) and llms-full.txt
/// ([`crate::llms_full`]). The same site gives the same bytes. Each path counts from the site's prefix.
pub fn generate(site: &SiteInfo) -> Vec<File> {
    generate_with_quotes(site).0
}

/// Also says what the files quote of a page outside its own lines, which [`without_pages`] cannot take out.
pub fn generate_with_quotes(site: &SiteInfo) -> (Vec<File>, Quotes) {
    let identity = Identity::of(site);
    let outline = LazyCell::new(|| Outline::of(site, &identity));
    let files = write(site, &identity, &Kind::ALL, &outline);
    let titles = LazyCell::get(&outline).map(|outline| outline.quoted.take()).unwrap_or_default();
    drop(outline);
    (files, Quotes::new(site, identity, titles))
}

/// The files that list no pages, written so that they quote none.
pub fn generate_unquoted(site: &SiteInfo) -> Vec<File> {
    let (identity, site) = (Identity::unquoted(site), SiteInfo { pages: &[], ..*site });
    let kinds: Vec<Kind> = Kind::ALL.into_iter().filter(|kind| !kind.lists_pages()).collect();
    write(&site, &identity, &kinds, &LazyCell::new(|| Outline::of(&site, &identity)))
}

fn write<'a>(
    site: &SiteInfo<'a>,
    identity: &Identity,
    kinds: &[Kind],
    outline: &LazyCell<Outline<'a>, impl FnOnce() -> Outline<'a>>,
) -> Vec<File> {
    let mut files = Vec::new();
    for &kind in kinds {
        for &path in kind.paths().iter().filter(|path| site.writes(kind, path)) {
            let is_main = path == kind.main_path();
            let single = |body| vec![File::new(kind, path, body)];
            files.extend(match kind {
                Kind::LlmsFull | Kind::Robots => Vec::new(),
                Kind::LlmsTxt => llms::index_files(site, identity, outline),
                Kind::Sitemap => sitemap_xml::files(site),
                Kind::SitemapMd => single(llms::markdown_map(site, identity, outline)),
                Kind::AgentsTxt if is_main => single(agents_txt::pointers(site, identity)),
                Kind::AgentsTxt => single(agents_txt::capabilities(site, identity)),
                Kind::AgentsMd => single(guide::agents_md(site, identity)),
                Kind::Skills if is_main => single(catalogs::skills_index(site, identity)),
                Kind::Skills => single(guide::skill(site, identity)),
                Kind::AiCatalog => single(catalogs::ai_catalog(site, identity)),
                Kind::ApiCatalog => {
                    let link = Some(format!("<{}{path}>; rel=\"api-catalog\"", site.prefix()));
                    vec![File { link, ..File::new(kind, path, catalogs::api_catalog(site)) }]
                }
                Kind::SecurityTxt => security::text(site).map(single).unwrap_or_default(),
            });
        }
    }
    files
}

/// The name that the files give the site.
pub fn site_name(site: &SiteInfo) -> String {
    Identity::of(site).name
}
