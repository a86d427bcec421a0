//! One visit to one page.

use agentedge_fetch::{Decoded, Response, headers};
use agentedge_markdown::Page;
use http::{StatusCode, header};
use jiff::Timestamp;
use url::Url;
use xxhash_rust::xxh3::Xxh3;

use super::frontier::rank;
use super::visitor::{HTML, Trouble, Visitor};
use crate::publicity::{self, Withheld};
use crate::reading::{self, Reading};
use crate::spelling::{without_session, without_session_links};
use crate::store::{Copy, Due, Facts, Validators};
use crate::{Likeness, Scope};

pub enum Verdict {
    Unchanged,
    Public(Box<Copy>),
    Withheld(Withheld),
}

pub struct Visit {
    pub verdict: Verdict,
    /// The targets on this site that the page links and lets us follow.
    pub links: Vec<String>,
    pub redirect: Option<Url>,
}

impl Visit {
    fn bare(verdict: Verdict) -> Self {
        Self { verdict, links: Vec::new(), redirect: None }
    }
}

pub async fn visit(visitor: &Visitor, due: &Due, made_up: Option<&Likeness>) -> Result<Visit, Trouble> {
    let (scope, target) = (&visitor.scope, due.page.target.as_str());
    let response = visitor.get(target, HTML, &due.validators).await?;
    if response.status == StatusCode::NOT_MODIFIED {
        return match (due.verified, publicity::header_says_noindex(&response.headers)) {
            (_, true) => Ok(Visit::bare(Verdict::Withheld(Withheld::Noindex))),
            (true, false) => Ok(Visit::bare(Verdict::Unchanged)),
            (false, false) => Err(Trouble::new("the origin answered 304 to a request with no condition")),
        };
    }
    let head_verdict = publicity::judge_head(&response);
    // A noindex page is still read for its links: a site's own list of pages often is one.
    if let Err(reason) = head_verdict
        && reason != Withheld::Noindex
    {
        let redirect = response.redirect().and_then(|location| scope.urls.resolve(target, location));
        response.discard().await;
        return Ok(Visit { redirect, ..Visit::bare(Verdict::Withheld(reason)) });
    }
    match (read(scope, due, response, head_verdict, made_up).await, head_verdict) {
        (Err(_), Err(reason)) => Ok(Visit::bare(Verdict::Withheld(reason))),
        (visit, _) => visit.map_err(Trouble::new),
    }
}

async fn read(
    scope: &Scope,
    due: &Due,
    response: Response,
    head_verdict: Result<(), Withheld>,
    made_up: Option<&Likeness>,
) -> Result<Visit, reading::Error> {
    let target = due.page.target.as_str();
    let mut options = scope.options(target);
    options.collect_links = true;
    let mut reading = Reading::new(Decoded::new(response, scope.page_size), options);
    let mut markdown = String::new();
    let reading::Finished { page, doubtful } = reading.read_to_end(&mut markdown).await?;
    let response = reading.body.headers();

    let verdict = head_verdict.and_then(|()| publicity::judge_page(target, &page, &markdown, made_up));
    let page_allows = !page.nofollow && !publicity::header_says(response, "nofollow");
    let links =
        page.links.iter().filter(|link| scope.site.crawl.follow_nofollow || (page_allows && !link.nofollow));
    let links = match verdict {
        Err(Withheld::Soft404 | Withheld::Redirect) => Vec::new(),
        _ => links.filter_map(|link| scope.urls.target_of(&link.url)).map(str::to_owned).collect(),
    };
    let redirect = page.redirect.clone();
    if let Err(reason) = verdict {
        return Ok(Visit { verdict: Verdict::Withheld(reason), links, redirect });
    }

    let text_hash = scope.text_hash(&markdown, &page);
    let mut content =
        without_session_links(reading::content(&markdown, &page), scope.urls.root()).into_owned();
    if doubtful {
        content.extend(["\n", reading::DOUBT_NOTICE]);
    }
    let header_canonical =
        headers::links(response, "canonical").find_map(|(link, _)| scope.urls.resolve(target, link));
    let mut facts = facts(scope, page, header_canonical, text_hash);
    if !rank::is_start(due.page.rank) {
        facts.feeds.clear();
    }
    let validator = |name| headers::text(response, name).map(str::to_owned);
    let validators =
        Validators { etag: validator(header::ETAG), last_modified: validator(header::LAST_MODIFIED) };
    let copy = Copy { hash: hash(&facts, &content), facts, markdown: content, validators };
    Ok(Visit { verdict: Verdict::Public(Box::new(copy)), links, redirect })
}

fn facts(scope: &Scope, page: Page, header_canonical: Option<Url>, text_hash: Option<u64>) -> Facts {
    let canonical = page.canonical.or(header_canonical);
    Facts {
        title: page.title,
        heading: page.heading,
        description: page.description,
        first_paragraph: page.first_paragraph,
        site_name: page.site_name,
        language: page.language,
        modified_at: page.last_updated.as_deref().and_then(parse_date).map(|time| time.as_millisecond()),
        declares_canonical: canonical.is_some(),
        canonical: canonical
            .as_ref()
            .and_then(|url| scope.urls.target_of(url))
            .map(|it| without_session(it).into_owned()),
        text_hash,
        feeds: page.feeds.into_iter().map(|feed| (feed.url.into(), feed.title)).collect(),
    }
}

fn parse_date(text: &str) -> Option<Timestamp> {
    let as_day = || format!("{}T00:00:00Z", text.get(..10)?).parse().ok();
    text.parse().ok().or_else(as_day)
}

/// Leaves out the date, also that in JSON-LD: some origins call every answer newly modified.
fn hash(facts: &Facts, content: &str) -> i64 {
    let mut hasher = Xxh3::new();
    hasher.update(format!("{:?}", Facts { modified_at: None, text_hash: None, ..facts.clone() }).as_bytes());
    hasher.update(content.as_bytes());
    hasher.digest().cast_signed()
}
