//! All of the audit's requests.

mod mcp;
mod page;
mod protocols;
mod sample;
mod site;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{StreamExt, stream};
use url::Url;

use crate::browser::{self, Rendering};
use crate::evidence::{Evidence, NegotiationEvidence, PageEvidence};
use crate::web::{Ask, HTML, MARKDOWN, Transport, Web};
use crate::{MAX_PAGES, Options, text};

const PAGES_AT_ONCE: usize = 3;
const AGENT: &str = "Mozilla/5.0 (compatible; ClaudeBot/1.0) agentedge-audit";

pub enum Depth {
    Full,
    /// Only what the score needs, for these pages, with this rendering of the first.
    ScoreOf(Vec<Url>, Arc<Rendering>),
}

pub async fn gather(
    transport: Arc<dyn Transport>,
    options: &Options,
    depth: Depth,
) -> Result<Evidence, String> {
    let progress = &options.on_progress;
    let mut web = Web::new(transport, options.url.join("/").map_err(|cause| cause.to_string())?);
    progress("Reading the first page", 0.0);
    let first = page::gather(&web, &options.url, options).await;
    if let Ok(root) = first.as_ref().map_or(&options.url, PageEvidence::url).join("/") {
        // A redirect to `www` or to HTTPS shows where the site's own files are.
        web.base = root;
    }

    progress("Reading robots.txt, llms.txt and the sitemap", 0.1);
    let mut site = site::gather(&web).await;
    let wanted = options.pages.clamp(1, MAX_PAGES);
    let others = match &depth {
        Depth::Full => sample::choose(&web, &site.sitemap, &options.url, first.as_ref().ok(), wanted - 1),
        Depth::ScoreOf(urls, _) => urls.iter().filter(|url| **url != options.url).cloned().collect(),
    };

    let (done, total) = (AtomicUsize::new(1), others.len() + 1);
    let read = async |url: Url| {
        let page = page::gather(&web, &url, options).await;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        progress(
            &format!("Read {done} of {}", text::count(total, "page")),
            0.2 + 0.5 * done as f32 / total as f32,
        );
        (url, page)
    };
    let rest: Vec<_> = stream::iter(others).map(read).buffered(PAGES_AT_ONCE).collect().await;
    let (mut pages, mut unreadable) = (Vec::<PageEvidence>::new(), Vec::new());
    for (url, page) in [(options.url.clone(), first)].into_iter().chain(rest) {
        match page {
            // Two sampled URLs may lead to one page.
            Ok(page) if pages.iter().any(|other| other.url() == page.url()) => {}
            Ok(page) => pages.push(page),
            Err(reason) => unreadable.push((url, reason)),
        }
    }
    site.signal_header = pages
        .iter()
        .map(|page| page.html.header("content-signal"))
        .find(|value| !value.is_empty())
        .map(str::to_owned);
    let Some(first) = pages.first_mut() else {
        return Err(format!(
            "{} cannot be read: {}",
            options.url,
            unreadable.first().map_or("", |(_, reason)| reason)
        ));
    };

    let (mut protocols, mut negotiation) = (Vec::new(), None);
    if let Depth::ScoreOf(_, rendering) = depth {
        first.rendering = rendering;
    } else {
        progress("Looking for agent protocols", 0.7);
        negotiation = Some(negotiate(&web, first.url()).await);
        progress("Opening the page in a browser", 0.8);
        first.rendering = Arc::new(browser::render(&web, first.url(), &options.browser).await);
        protocols = protocols::gather(&web, &site, &pages).await;
    }
    progress("Scoring", 1.0);
    Ok(Evidence { site, pages, unreadable, protocols, negotiation, at: jiff::Timestamp::now() })
}

async fn negotiate(web: &Web, url: &Url) -> NegotiationEvidence {
    let as_agent = Ask {
        headers: &[("accept", "*/*"), ("user-agent", AGENT)],
        most_bytes: 4096,
        post: None,
        follows_redirects: true,
    };
    let as_agent = web.ask(url, &as_agent).await;
    let as_json = web.get(url, "application/json", page::MAX_PAGE_BYTES).await;
    let as_text = web.get(url, "text/plain", 4096).await;

    // A query that no cache has seen lets each form be the first that it stores.
    let unseen = |label: &str| {
        let mut url = url.clone();
        url.query_pairs_mut()
            .append_pair("agentcheck", &format!("{label}{}", jiff::Timestamp::now().as_microsecond()));
        url
    };
    let mut orders = Vec::new();
    for (url, accepts) in
        [(unseen("m"), [MARKDOWN, HTML]), (unseen("h"), [HTML, MARKDOWN]), (url.clone(), [MARKDOWN, HTML])]
    {
        let mut answers = Vec::new();
        for accept in accepts {
            // A cache stores only what was read to its end.
            answers.push((accept, web.get(&url, accept, page::MAX_PAGE_BYTES).await));
        }
        orders.push(answers);
    }
    NegotiationEvidence { as_agent, as_json, as_text, orders }
}
