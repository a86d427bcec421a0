//! Any sitemap is read and moved to the public address without a panic, and its entries stay in bounds.

#![no_main]

use agentedge_discovery::rehost;
use agentedge_discovery::sitemap::{self, Sitemap};
use libfuzzer_sys::fuzz_target;

fuzz_target!(|file: &[u8]| {
    let [internal, public] =
        ["http://app:3000", "https://example.com"].map(|url| url.parse().expect("the URL is a constant"));
    let moved = rehost::replace(file, &[internal], &public);

    for file in [file, &moved] {
        let Ok(Sitemap::Index(entries) | Sitemap::Pages(entries)) = sitemap::read(file) else { continue };
        assert!(entries.len() <= sitemap::MAX_ENTRIES);
        for entry in entries {
            assert!(!entry.loc.is_empty() && entry.loc.trim() == entry.loc, "{entry:?}");
        }
    }
});
