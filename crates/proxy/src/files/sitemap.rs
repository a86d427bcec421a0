//! The origin's own sitemaps, with its internal address replaced by the public one.

use std::borrow::Cow;
use std::time::Duration;

use agentedge_discovery::{rehost, sitemap::MAX_BYTES};
use agentedge_fetch::{Coding, Decoded, Fetch, Response, headers};
use bytes::Bytes;
use http::{StatusCode, header};

use crate::compress;
use crate::reply::{Failure, Inquiry, Reply, Result, set};
use crate::validators;

const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// A body this small is sent without holding one of the few places for edits.
const SMALL_BYTES: u64 = 1 << 20;

pub async fn sitemap(reply: &mut Reply<'_>, inquiry: &Inquiry<'_>) -> Result {
    let site = inquiry.site;
    if site.scope.urls.internal().is_empty() || !site.knows_public_url(&inquiry.request) {
        return Err(Failure::Relay);
    }
    // The edit depends only on the origin's bytes, so its validators hold. Its byte offsets do not.
    let mut request = inquiry.forwarded()?;
    request.headers.remove(header::RANGE);
    let response = reply.unless_client_leaves(async { Ok(site.client.get(&request).await?) }).await?;
    if response.status != StatusCode::OK {
        return reply.pass(inquiry, response).await;
    }

    let place = tokio::time::timeout(LONGEST_WAIT, inquiry.edge.sitemap_edits.acquire()).await;
    let place = place.ok().and_then(std::result::Result::ok).ok_or_else(Failure::busy)?;
    let mut body = Decoded::rewindable(response, MAX_BYTES as u64);
    let file = match body.read_to_end().await {
        Err(error) if error.is_in_transit() => return Err(error.into()),
        read => read.ok().filter(|file| !agentedge_index::is_html_shell(body.headers(), file)),
    };
    let _place = (body.bytes_read() > SMALL_BYTES).then_some(place);
    let (scope, coding) = (site.scope.clone(), Coding::of(body.headers()).unwrap_or(Coding::Identity));
    let edit = move || match rehost::replace(&file?, scope.urls.internal(), scope.urls.public()) {
        Cow::Owned(edited) => compress::encode(coding, edited.into()).ok(),
        Cow::Borrowed(_) => None,
    };
    let edited = tokio::task::spawn_blocking(edit).await.ok().flatten();

    let mut response = body.rewind().ok_or(Failure::Relay)?;
    if let Some(edited) = edited {
        replace_body(&mut response, edited);
    }
    reply.pass(inquiry, response).await
}

fn replace_body(response: &mut Response, body: Bytes) {
    let map = &mut response.headers;
    for name in crate::relay::BODY_HEADERS.into_iter().chain(["transfer-encoding"]) {
        map.remove(name);
    }
    if let Some(weak) = headers::text(map, header::ETAG).map(|tag| format!("W/{}", validators::opaque(tag))) {
        set(map, header::ETAG, weak);
    }
    map.insert(header::CONTENT_LENGTH, body.len().into());
    response.body = Box::new(body);
}
