//! The fetches of a survey: everything that is not a page.

use std::collections::HashMap;

use agentedge_discovery::doors::{self, Door, DoorKind};
use agentedge_discovery::rehost;
use agentedge_discovery::robots::{self, Robots};
use agentedge_discovery::sitemap::{self, Entry, Sitemap};
use agentedge_fetch::{Decoded, Error, Response};
use http::StatusCode;
use url::Url;

use super::free_path::{Judge, is_respelling};
use super::visitor::{ANY, HTML, Trouble, Visitor, explain_dead_end};
use crate::reading::Reading;
use crate::spelling::without_session;
use crate::store::Finding;
use crate::{Likeness, Scope, is_html_shell, is_robots_txt, made_up_sibling};

const MAX_DOOR_BYTES: usize = 4 << 20;
/// Enough of a file to tell what it is.
pub const SAMPLE_BYTES: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Chore {
    Robots,
    /// Learns what a page that does not exist looks like.
    MadeUpPage,
    /// Learns whether we may answer at a path.
    Path(String),
    Sitemap(String),
    /// Looks for a document that declares doors.
    Doors(String),
    /// Checks that a feed which a start page declares, with this title, answers.
    Feed(String, Option<String>),
}

impl Chore {
    pub fn target(&self) -> &str {
        match self {
            Self::Robots => "/robots.txt",
            Self::MadeUpPage => "a made-up page",
            Self::Path(target) | Self::Sitemap(target) | Self::Doors(target) | Self::Feed(target, _) => {
                target
            }
        }
    }
}

pub enum Learned {
    /// The text of robots.txt, empty if there is none.
    Robots(String, Finding),
    MadeUpPage(Option<Likeness>),
    Path(Finding),
    Sitemap(Option<Listing>),
    Doors(Vec<Door>),
}

/// A sitemap's entries, as targets on this site.
pub struct Listing {
    /// Where the file really is, after redirects.
    pub target: String,
    pub is_index: bool,
    pub entries: Vec<(String, Option<i64>)>,
}

pub async fn run(visitor: &Visitor, rules: &[Robots], chore: &Chore) -> Result<Learned, Trouble> {
    let judge = Judge { visitor, rules };
    match chore {
        Chore::Robots => read_robots(&judge).await,
        Chore::MadeUpPage => read_made_up_page(visitor).await.map(Learned::MadeUpPage),
        Chore::Path(path) => {
            let (response, reached) = visitor.follow(path, ANY).await?;
            judge.path(path, &reached, &Sample::of(response, SAMPLE_BYTES).await?).await.map(Learned::Path)
        }
        Chore::Sitemap(target) => {
            let Some((body, reached)) = read_file(visitor, target, sitemap::MAX_BYTES).await? else {
                return Ok(Learned::Sitemap(None));
            };
            Ok(Learned::Sitemap(sitemap::read(&body).ok().map(|file| listing(&visitor.scope, reached, file))))
        }
        Chore::Doors(path) => {
            let (urls, file) = (&visitor.scope.urls, read_file(visitor, path, MAX_DOOR_BYTES).await?);
            let recognise = |(body, _): (Vec<u8>, _)| {
                doors::recognise(path, &rehost::replace(&body, urls.internal(), urls.public()), urls.public())
            };
            Ok(Learned::Doors(file.map(recognise).unwrap_or_default()))
        }
        Chore::Feed(target, title) => {
            let url = visitor.scope.urls.url(target);
            let door =
                |_| Door { kind: DoorKind::Feed, url, name: title.clone(), description: None, card: None };
            Ok(Learned::Doors(
                read_file(visitor, target, SAMPLE_BYTES).await?.map(door).into_iter().collect(),
            ))
        }
    }
}

/// An answer with the start of its body.
pub struct Sample {
    pub status: StatusCode,
    pub redirect: Option<String>,
    pub is_shell: bool,
    body: Vec<u8>,
}

impl Sample {
    pub async fn of(response: Response, most: usize) -> Result<Self, Trouble> {
        let (status, redirect) = (response.status, response.redirect().map(str::to_owned));
        let mut body = Vec::new();
        if status != StatusCode::OK {
            response.discard().await;
            return Ok(Self { status, redirect, is_shell: false, body });
        }
        let mut decoded = Decoded::new(response, most as u64);
        loop {
            match decoded.piece().await {
                Ok(Some(piece)) => body.extend_from_slice(&piece),
                Ok(None) | Err(Error::TooLarge(_)) => break,
                Err(error) => return Err(Trouble::new(error)),
            }
        }
        Ok(Self { status, redirect, is_shell: is_html_shell(decoded.headers(), &body), body })
    }

    pub fn is_file(&self) -> bool {
        self.status == StatusCode::OK && !self.is_shell
    }

    pub fn likeness(&self, path: &str) -> Likeness {
        Likeness::new(path, "", &String::from_utf8_lossy(&self.body))
    }
}

/// The start of a file that is not an HTML page, and the target at which it was found.
async fn read_file(
    visitor: &Visitor,
    target: &str,
    most: usize,
) -> Result<Option<(Vec<u8>, String)>, Trouble> {
    let (response, reached) = visitor.follow(target, ANY).await?;
    let sample = Sample::of(response, most).await?;
    Ok(sample.is_file().then_some((sample.body, reached)))
}

async fn read_robots(judge: &Judge<'_>) -> Result<Learned, Trouble> {
    let (visitor, path) = (judge.visitor, Chore::Robots.target());
    let (response, reached) = visitor.follow(path, ANY).await?;
    if let Some(location) = response.redirect() {
        // Its rules are out of our reach, and guessing that they allow everything could publish too much.
        let url = visitor.scope.urls.resolve(&reached, location);
        let advice = url.map_or_else(
            || format!("redirects to {location:?}"),
            |url| explain_dead_end(&visitor.scope, &url),
        );
        return Err(Trouble::new(format!("it {advice}")));
    }
    let headers = response.headers.clone();
    let sample = Sample::of(response, robots::MAX_BYTES).await?;
    if sample.status == StatusCode::OK && is_robots_txt(&headers, &sample.body) {
        return Ok(Learned::Robots(String::from_utf8_lossy(&sample.body).into_owned(), Finding::Taken));
    }
    Ok(Learned::Robots(String::new(), judge.path(path, &reached, &sample).await?))
}

async fn read_made_up_page(visitor: &Visitor) -> Result<Option<Likeness>, Trouble> {
    let (scope, path) = (&visitor.scope, made_up_sibling("/"));
    let (response, reached) = visitor.follow(&path, HTML).await?;
    // A redirect elsewhere leads to a real page, and any page that redirects is withheld anyway.
    if response.status != StatusCode::OK || !response.is_html() || !is_respelling(&path, &reached) {
        response.discard().await;
        return Ok(None);
    }
    let mut markdown = String::new();
    let mut reading = Reading::new(Decoded::new(response, scope.page_size), scope.options(&reached));
    let finished = reading.read_to_end(&mut markdown).await.map_err(Trouble::new)?;
    Ok(Some(Likeness::of_page(&reached, &finished.page, &markdown)))
}

/// Sitemaps are often built for a host other than ours: the live one, or one with `www`.
/// The host that most entries use counts as the site's. Whatever the host, only the origin is asked.
fn listing(scope: &Scope, target: String, file: Sitemap) -> Listing {
    let (is_index, entries) = match file {
        Sitemap::Index(entries) => (true, entries),
        Sitemap::Pages(entries) => (false, entries),
    };
    let base = scope.urls.url(&target);
    let locate = |entry: Entry| Some((base.join(&entry.loc).ok().filter(Url::has_host)?, entry.lastmod));
    let located: Vec<_> = entries.into_iter().filter_map(locate).collect();

    let mut uses: HashMap<Option<&str>, usize> = HashMap::new();
    for (url, _) in &located {
        *uses.entry(url.host_str().filter(|_| scope.urls.target_of(url).is_none())).or_default() += 1;
    }
    let other_host = uses.into_iter().find(|(_, count)| count * 2 > located.len()).and_then(|(host, _)| host);
    let bare = |host: &'_ str| host.strip_prefix("www.").unwrap_or(host).to_owned();
    let site_hosts: Vec<_> = other_host.into_iter().chain(scope.urls.public().domain()).map(bare).collect();
    let on_site = |url: &Url| {
        scope.urls.target_of(url).is_some()
            || url.host_str().is_some_and(|host| site_hosts.contains(&bare(host)))
    };
    let entries = located.iter().filter(|(url, _)| on_site(url) && url.path().starts_with('/'));
    let entries = entries.map(|(url, date)| {
        (without_session(agentedge_config::target(url)).into_owned(), date.map(|d| d.as_millisecond()))
    });
    Listing { target, is_index, entries: entries.collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(locs: &[&str]) -> Vec<String> {
        let entries = locs.iter().map(|loc| Entry { loc: loc.to_string(), lastmod: None }).collect();
        let found = listing(&crate::test_scope(|_| {}), "/sitemap.xml".into(), Sitemap::Pages(entries));
        found.entries.into_iter().map(|(target, _)| target).collect()
    }

    #[test]
    fn a_sitemap_may_know_the_site_by_another_host() {
        let built_for_live = ["https://live.example/a", "https://live.example/b?c", "https://blog.example/x"];
        assert_eq!(targets(&built_for_live), ["/a", "/b?c"]);
        let mixed = [
            "http://127.0.0.1:3000/a",
            "https://example.com/b",
            "/c",
            "https://blog.example/x",
            "mailto:a@b",
        ];
        assert_eq!(targets(&mixed), ["/a", "/b", "/c"]);
    }
}
