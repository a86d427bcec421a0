//! Entity tags: ours, and the comparison with a request's.

use agentedge_fetch::headers;
use http::{HeaderMap, header};

/// Starts the tag of everything that we render, so that one is never mistaken for the origin's.
const OWN_PREFIX: &str = "\"ae-";

pub fn own_tag(hash: u64, weak: bool) -> String {
    format!("{}{OWN_PREFIX}{hash:016x}\"", if weak { "W/" } else { "" })
}

pub fn opaque(tag: &str) -> &str {
    tag.strip_prefix("W/").unwrap_or(tag)
}

pub fn held_tags(request: &HeaderMap) -> impl Iterator<Item = &str> {
    headers::members(request, header::IF_NONE_MATCH)
}

pub fn holds_own_tag(request: &HeaderMap) -> bool {
    held_tags(request).any(|tag| opaque(tag).starts_with(OWN_PREFIX))
}

/// Whether the client already holds the response with these headers.
pub fn is_unchanged(request: &HeaderMap, response: &HeaderMap) -> bool {
    headers::text(response, header::ETAG)
        .is_some_and(|tag| held_tags(request).any(|held| held == "*" || opaque(held) == opaque(tag)))
}
