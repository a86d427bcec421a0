//! The crate through its public interface, in one target so that it is linked once.

// Helpers outside `#[test]` functions may fail a test by panicking too.
#![allow(clippy::unwrap_used)]

mod crawlers;
mod doors;
mod files;
mod llms_limits;
mod llms_wording;
mod own_files;
mod rehost;
mod robots;
mod robots_merge;
mod robots_restrict;
mod sitemap;
mod support;
mod twin;
