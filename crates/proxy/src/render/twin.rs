//! Requests shaped like a twin: what the origin has there wins, else the page behind it is rendered.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use agentedge_fetch::{Decoded, Fetch, Request, Response, headers};
use agentedge_index::reading::{self, Reading};
use agentedge_index::{Likeness, Scope, anonymous_headers, made_up_sibling};
use http::{HeaderValue, StatusCode, header};
use moka::sync::Cache;

use super::document::Head;
use super::headers::Place;
use super::obtain::{self, Obtained, Order};
use super::respond::Answer;
use crate::cache::Key;
use crate::metrics::Fallback;
use crate::negotiate::{Form, Wish};
use crate::reply::{Failure, Inquiry, Reply, Result};

const REMEMBERED_FOR: Duration = Duration::from_secs(60);
const MEMORY_BYTES: u64 = 4 << 20;
const MAX_FOLDERS: u64 = 64;
/// An HTML answer larger than this is no error page.
const MAX_SOFT_404_BYTES: u64 = 2 << 20;
const PAGE_ACCEPT: HeaderValue = HeaderValue::from_static("text/markdown, text/html;q=0.9, */*;q=0.1");

/// What anonymous requests lately found at twins' paths.
pub struct TwinMemory {
    /// For each path where the origin has nothing, the page that stood behind it, if one did.
    misses: Cache<Key, Option<Arc<str>>>,
    /// What a made-up `.md` name in each folder gets, if that is a 200.
    made_up: Cache<Key, Option<Arc<Likeness>>>,
}

impl TwinMemory {
    pub fn new() -> Self {
        let weigh = |key: &Key, _: &_| u32::try_from(key.weight() * 2).unwrap_or(u32::MAX);
        Self {
            misses: Cache::builder()
                .max_capacity(MEMORY_BYTES)
                .weigher(weigh)
                .time_to_live(REMEMBERED_FOR)
                .build(),
            made_up: Cache::builder().max_capacity(MAX_FOLDERS).time_to_live(REMEMBERED_FOR).build(),
        }
    }

    pub fn clear(&self) {
        self.misses.invalidate_all();
        self.made_up.invalidate_all();
    }
}

/// What the origin has at the twin's own path.
enum AtPath {
    Real(Response),
    Nothing,
    /// A redirect or an error, which counts only if no page stands behind the twin.
    Objection(Response),
}

enum Found {
    Origins(Response),
    Page(Order, Obtained),
    /// The header of the first candidate's answer.
    NoPage(Head),
}

pub async fn twin(
    reply: &mut Reply<'_>,
    inquiry: &Inquiry<'_>,
    pages: Vec<String>,
    wish: Option<Wish>,
) -> Result {
    // A client that cannot take Markdown's own type still gets the Markdown, labelled as it asks.
    let form = if wish.is_some_and(|wish| wish.form == Form::Plain) { Form::Plain } else { Form::Markdown };
    match reply.unless_client_leaves(find(inquiry, pages, wish)).await? {
        Found::Origins(response) => match wish.filter(|_| response.is_html()) {
            Some(wish) => {
                let order = super::order_for(inquiry, wish)?;
                let obtained = obtain::convert(inquiry, &order, response, Duration::ZERO, None);
                let obtained = reply.unless_client_leaves(obtained).await?;
                super::answer_negotiated(reply, inquiry, wish, &order, obtained).await
            }
            None if wish.is_some() && response.status == StatusCode::OK && inquiry.is_conditional() => {
                Err(Failure::Relay)
            }
            None => reply.pass(inquiry, response).await,
        },
        Found::Page(order, obtained) => {
            let answer = Answer { inquiry, page: &order.request.target, form, place: Place::Twin };
            send_page(reply, &answer, &order, obtained).await
        }
        Found::NoPage(head) => {
            let status = if head.status == StatusCode::GONE { head.status } else { StatusCode::NOT_FOUND };
            Answer { inquiry, page: &inquiry.target, form, place: Place::Twin }
                .notice(reply, status, &head, None)
                .await
        }
    }
}

async fn send_page(reply: &mut Reply<'_>, answer: &Answer<'_>, order: &Order, obtained: Obtained) -> Result {
    match obtained {
        Obtained::Whole(rendered) => answer.whole(reply, &rendered).await,
        Obtained::Streaming(conversion) => answer.stream(reply, order, *conversion).await,
        Obtained::Unconverted(_, Fallback::Saturated) => Err(Failure::busy()),
        Obtained::Unconverted(_, reason) => {
            let cause = match reason {
                Fallback::UnknownCoding => "the origin compressed it in an unknown way",
                Fallback::Corrupt => "its compression is damaged",
                Fallback::TooLarge => "it is larger than the limit",
                Fallback::Converter | Fallback::Saturated => "the converter failed on it",
            };
            Err(Failure::Refusal(
                StatusCode::BAD_GATEWAY,
                format!("the page has no Markdown form, because {cause}"),
            ))
        }
        Obtained::Other(response) if response.status == StatusCode::OK => {
            answer.origins_own(reply, response).await
        }
        Obtained::Other(response) => {
            let redirect =
                response.redirect().and_then(|to| answer.inquiry.site.scope.urls.resolve(answer.page, to));
            let head = Head::of(&response);
            response.discard().await;
            answer.notice(reply, head.status, &head, redirect.as_ref()).await
        }
    }
}

async fn find(inquiry: &Inquiry<'_>, mut pages: Vec<String>, wish: Option<Wish>) -> Result<Found> {
    let key = Key::new(inquiry.site.number, &inquiry.target);
    // With credentials the origin may have more at this path, so only anonymous requests share what they find.
    let memory = (!inquiry.has_credentials).then_some(&inquiry.edge.twins.misses);
    if let Some(known) = memory.and_then(|memory| memory.get(&key)) {
        pages.sort_by_key(|page| Some(page.as_str()) != known.as_deref());
        let tries = if known.is_some() { pages.len() } else { 1 };
        return find_page(inquiry, pages, tries).await;
    }

    let objection = match look_at_path(inquiry, wish).await? {
        AtPath::Real(response) => return Ok(Found::Origins(response)),
        AtPath::Nothing => None,
        AtPath::Objection(response) => Some(response),
    };
    let tries = pages.len();
    let found = find_page(inquiry, pages, tries).await?;
    let is_missing = objection.is_none();
    if let Some(objection) = objection {
        if !outweighs(inquiry, &found, &objection) {
            return Ok(Found::Origins(objection));
        }
        objection.discard().await;
    }
    match (memory, &found) {
        (Some(memory), Found::Page(order, obtained)) if is_missing || is_content(obtained) => {
            memory.insert(key, Some(order.request.target.as_str().into()));
        }
        (Some(memory), Found::NoPage(_)) => memory.insert(key, None),
        _ => {}
    }
    Ok(found)
}

async fn look_at_path(inquiry: &Inquiry<'_>, wish: Option<Wish>) -> Result<AtPath> {
    let request = match wish {
        Some(wish) => super::order_for(inquiry, wish)?.request,
        // The origin could confirm our Markdown by its date, for a shell that it gives at any path.
        None if crate::validators::holds_own_tag(&inquiry.request.headers) => {
            inquiry.unconditional(&inquiry.target)?
        }
        None => inquiry.forwarded()?,
    };
    let mut response = inquiry.site.client.get(&request).await?;
    // A part or a confirmation does not show whether the whole is an error page.
    let hides_body = matches!(response.status.as_u16(), 206 | 304 | 412 | 416);
    if hides_body
        && (response.is_html() || !response.headers.contains_key(header::CONTENT_TYPE))
        && made_up(inquiry).await?.is_some()
    {
        response = inquiry.site.client.get(&inquiry.unconditional(&inquiry.target)?).await?;
    } else if hides_body {
        return Ok(AtPath::Real(response));
    }
    if response.is_missing() {
        response.discard().await;
        return Ok(AtPath::Nothing);
    }
    if !response.status.is_success() {
        return Ok(AtPath::Objection(response));
    }
    let made_up = if response.is_html() { made_up(inquiry).await? } else { None };
    let Some(made_up) = made_up else { return Ok(AtPath::Real(response)) };

    let _permit = inquiry.edge.conversions.try_acquire().map_err(|_| Failure::Relay)?;
    let (mut reading, mut markdown) = (read(inquiry, &inquiry.target, response), String::new());
    match reading.read_to_end(&mut markdown).await {
        Ok(done)
            if done.page.not_found
                || Likeness::of_page(&inquiry.target, &done.page, &markdown).matches(&made_up) =>
        {
            Ok(AtPath::Nothing)
        }
        Err(reading::Error::Fetch(error)) if error.is_in_transit() => Err(error.into()),
        _ => reading.body.rewind().map(AtPath::Real).ok_or(Failure::Relay),
    }
}

fn read(inquiry: &Inquiry, target: &str, response: Response) -> Reading {
    Reading::new(Decoded::rewindable(response, MAX_SOFT_404_BYTES), inquiry.site.scope.options(target))
}

/// The HTML page that the origin gives, with a 200, for a name beside the twin's that it cannot have.
async fn made_up(inquiry: &Inquiry<'_>) -> Result<Option<Arc<Likeness>>> {
    let (site, memory) = (inquiry.site, &inquiry.edge.twins.made_up);
    let target = made_up_sibling(&inquiry.target);
    let key = Key::new(site.number, &target);
    if let Some(known) = memory.get(&key) {
        return Ok(known);
    }
    let request =
        Request { target: target.clone(), headers: anonymous_headers(&site.scope, "text/html, */*;q=0.1") };
    let response = site.client.get(&request).await?;
    let mut likeness = None;
    if response.status == StatusCode::OK && response.is_html() {
        let _permit = inquiry.edge.conversions.try_acquire().map_err(|_| Failure::Relay)?;
        let mut markdown = String::new();
        let done = read(inquiry, &target, response).read_to_end(&mut markdown).await;
        likeness = done.ok().map(|done| Arc::new(Likeness::of_page(&target, &done.page, &markdown)));
    } else {
        response.discard().await;
    }
    memory.insert(key, likeness.clone());
    Ok(likeness)
}

/// Tries the first `tries` of `pages` in turn. A redirect among them, as for a final slash, is followed here.
async fn find_page(inquiry: &Inquiry<'_>, pages: Vec<String>, mut tries: usize) -> Result<Found> {
    let Scope { urls, site, .. } = &*inquiry.site.scope;
    let (mut waiting, mut tried, mut first_miss) = (VecDeque::from(pages), Vec::new(), None);
    while tries > 0
        && let Some(page) = waiting.pop_front()
    {
        tries -= 1;
        let mut request = inquiry.unconditional(&page)?;
        request.headers.insert(header::ACCEPT, PAGE_ACCEPT);
        let order = Order::new(inquiry, request, false);
        let obtained = obtain::obtain(inquiry, &order).await?;

        let redirect = match &obtained {
            Obtained::Whole(rendered) => rendered.document.page.redirect.clone(),
            Obtained::Other(response) => response.redirect().and_then(|to| urls.resolve(&page, to)),
            _ => None,
        };
        // Sending the client to the twin of another spelling would lead it back here.
        let respelling = redirect.as_ref().and_then(|url| urls.target_of(url)).filter(|target| {
            waiting.iter().chain(&tried).any(|other| other == target)
                || (adds_slash(&page, target) && !site.exclude.matches(target))
        });
        let head = match obtained {
            Obtained::Whole(rendered) if rendered.is_not_found() || respelling.is_some() => {
                rendered.head.clone()
            }
            Obtained::Other(response) if is_no_page(&response) || respelling.is_some() => {
                let head = Head::of(&response);
                response.discard().await;
                head
            }
            obtained => return Ok(Found::Page(order, obtained)),
        };
        tried.push(page);
        match respelling {
            Some(target) if tried.iter().any(|other| other == target) => {}
            Some(target) => {
                waiting.retain(|other| other != target);
                waiting.push_front(target.to_owned());
                tries += 1;
            }
            None => drop(first_miss.get_or_insert(head)),
        }
    }
    let unanswered = || Head::new(StatusCode::NOT_FOUND, Default::default(), Duration::ZERO);
    Ok(Found::NoPage(first_miss.unwrap_or_else(unanswered)))
}

fn adds_slash(from: &str, to: &str) -> bool {
    let (path, query) = from.split_at(from.find('?').unwrap_or(from.len()));
    !path.ends_with('/') && to == format!("{path}/{query}")
}

/// A miss, or a file that is not a page.
fn is_no_page(response: &Response) -> bool {
    let is_markdown = response.status == StatusCode::OK
        && headers::has_media_type(&response.headers, &["text/markdown", "text/x-markdown"]);
    response.is_missing() || (response.status.is_success() && !is_markdown)
}

fn is_content(obtained: &Obtained) -> bool {
    let status = match obtained {
        Obtained::Whole(rendered) => rendered.head.status,
        Obtained::Streaming(conversion) => conversion.head.status,
        Obtained::Unconverted(response, _) | Obtained::Other(response) => response.status,
    };
    status == StatusCode::OK
}

/// Whether a page stands behind the twin, so that the origin's redirect or error at the twin's path does not count.
fn outweighs(inquiry: &Inquiry, found: &Found, objection: &Response) -> bool {
    let Found::Page(order, obtained) = found else { return false };
    let urls = &inquiry.site.scope.urls;
    // A page that has moved within the site is still a page. A wall that sends every path to one place is not.
    let has_moved = |response: &Response| {
        let to = response.redirect().and_then(|to| urls.resolve(&order.request.target, to));
        matches!(response.status.as_u16(), 301 | 308)
            && response.redirect() != objection.redirect()
            && to.is_some_and(|url| urls.target_of(&url).is_some())
    };
    is_content(obtained) || matches!(obtained, Obtained::Other(response) if has_moved(response))
}
