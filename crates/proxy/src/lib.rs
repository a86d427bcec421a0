//! The proxy: routing, negotiation, relay, rendering and metrics.
//!
//! A request takes one pass. `route` picks relay, render or a file; `gateway` carries that out on Pingora.

mod admin;
mod cache;
mod compress;
mod credentials;
mod edge;
mod files;
mod forwarding;
mod gateway;
mod metrics;
mod negotiate;
mod purge;
mod relay;
mod render;
mod reply;
mod route;
mod server;
mod site;
mod validators;

pub use server::{Error, Server};

#[cfg(test)]
pub(crate) fn test_headers(lines: &[(&str, &str)]) -> http::HeaderMap {
    lines
        .iter()
        .map(|(name, value)| (name.parse::<http::HeaderName>().unwrap(), value.parse().unwrap()))
        .collect()
}
