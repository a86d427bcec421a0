//! End-to-end tests: the real binary, over real sockets on loopback.
//!
//! They form one target, because each target links Pingora again.
#![allow(clippy::unwrap_used)]

mod admin;
mod caching;
mod commands;
mod crawl;
mod faults;
mod files;
mod head_links;
mod negotiation;
mod relay;
mod store;
mod support;
mod twins;
