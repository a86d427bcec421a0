//! The few changes made to what is relayed.

mod body_edit;
mod head_links;
mod links;
mod location;
pub mod websocket;

use agentedge_discovery::twin::may_be_page;
use agentedge_fetch::headers;
use agentedge_index::{Spelling, header_says_noindex};
use http::{HeaderMap, HeaderName, Method, StatusCode, Version, header};
use pingora::http::{RequestHeader, ResponseHeader};

pub use self::head_links::HeadLinks;
use crate::credentials::has_credentials;
use crate::negotiate::names_html;
use crate::reply::vary_with;
use crate::site::Site;
use crate::{forwarding, validators};

pub const CONTENT_SIGNAL: &str = "content-signal";

/// The headers that describe a body's exact bytes, and so go when it is edited.
pub const BODY_HEADERS: [&str; 6] =
    ["content-length", "accept-ranges", "content-md5", "digest", "content-digest", "repr-digest"];

/// Whether a request opens a WebSocket or an event stream, on which long silences are normal.
pub fn is_long_lived(request: &HeaderMap) -> bool {
    let first = |name| {
        headers::text(request, name)
            .and_then(|line| line.split([',', ';']).next())
            .unwrap_or_default()
            .trim_end()
    };
    first(header::UPGRADE).eq_ignore_ascii_case("websocket")
        || first(header::ACCEPT).eq_ignore_ascii_case("text/event-stream")
}

pub fn edit_request(request: &mut RequestHeader) {
    // A client that holds our Markdown must not be told, by date alone, that it holds the HTML.
    if validators::holds_own_tag(&request.headers) {
        request.remove_header(&header::IF_MODIFIED_SINCE);
    }
}

/// `target` is absent when the request is excluded, and so gets no header of ours.
pub fn edit_response(
    site: &Site,
    request: &RequestHeader,
    target: Option<&str>,
    response: &mut ResponseHeader,
) -> pingora::Result<()> {
    if response.status == StatusCode::SWITCHING_PROTOCOLS {
        return Ok(());
    }
    for name in forwarding::hop_by_hop(&response.headers) {
        response.remove_header(&name);
    }
    // Pingora chunks whatever has no length, even for a client that cannot read chunks.
    if request.version <= Version::HTTP_10 {
        response.remove_header(&header::TRANSFER_ENCODING);
    }
    if let Some(corrected) =
        headers::text(&response.headers, header::LOCATION).and_then(|it| location::correct(site, request, it))
    {
        response.insert_header(header::LOCATION, corrected)?;
    }
    if let Some(target) = target.filter(|_| !request.method.is_safe() && response.status.as_u16() < 400) {
        site.index.recheck_text(target);
        for name in [header::LOCATION, header::CONTENT_LOCATION] {
            if let Some(named) = named_target(site, target, &response.headers, name) {
                site.index.recheck_text(&named);
            }
        }
    }
    let Some(target) = target.filter(|_| matches!(request.method, Method::GET | Method::HEAD)) else {
        return Ok(());
    };

    let index = site.index.snapshot();
    if suggests_withdrawal(site, target, response.status, &response.headers)
        && !has_credentials(&request.headers, &site.scope.site.harmless_headers)
    {
        site.index.recheck(target);
    }
    if let Some(signal) = &index.content_signal
        && (response.status.is_success() || response.status == StatusCode::NOT_MODIFIED)
        && !response.headers.contains_key(CONTENT_SIGNAL)
    {
        response.insert_header("Content-Signal", signal)?;
    }
    if is_page(request, target, response) {
        if let Some(vary) =
            vary_with(&response.headers, &["Accept"]).filter(|_| site.scope.site.markdown.negotiate)
        {
            response.insert_header("Vary", vary)?;
        }
        let relations = links::of_page(site, &index, target, site.knows_public_url(request));
        if let Some(value) = links::header_value(&relations, &response.headers) {
            response.append_header("Link", value)?;
        }
    }
    Ok(())
}

/// A 304 seldom says what it stands for, so there the request has to.
fn is_page(request: &RequestHeader, target: &str, response: &ResponseHeader) -> bool {
    match response.status {
        StatusCode::OK => headers::is_html(&response.headers),
        StatusCode::NOT_MODIFIED if response.headers.contains_key(header::CONTENT_TYPE) => {
            headers::is_html(&response.headers)
        }
        StatusCode::NOT_MODIFIED => names_html(&request.headers) && may_be_page(target),
        _ => false,
    }
}

/// Whether an anonymous client's answer hints that a listed page is no longer public.
pub fn suggests_withdrawal(site: &Site, target: &str, status: StatusCode, response: &HeaderMap) -> bool {
    // That `/a` leads to `/a/` says nothing against `/a/`.
    let leads_to_listed_spelling = || {
        named_target(site, target, response, header::LOCATION).is_some_and(|to| {
            let index = site.index.snapshot();
            Spelling::of(&to).path == Spelling::of(target).path
                && index.is_public(&to)
                && !index.is_public(target)
        })
    };
    match status.as_u16() {
        301 | 302 | 303 | 307 | 308 => !leads_to_listed_spelling(),
        401..=404 | 410 | 451 => true,
        _ => header_says_noindex(response),
    }
}

/// The target on this site that a header of the answer for `target` names.
fn named_target(site: &Site, target: &str, response: &HeaderMap, name: HeaderName) -> Option<String> {
    let url = site.scope.urls.resolve(target, headers::text(response, name)?)?;
    site.scope.urls.target_of(&url).map(str::to_owned)
}
