//! A mock origin, a plain HTTP client, and the binary under test.

mod chromium;
mod client;
mod dns;
mod origin;
pub mod pebble;
mod proxy;
pub mod redis;
mod secure;

use std::io::Read;
use std::time::{Duration, Instant};

pub use chromium::Chromium;
pub use client::{Message, connect, exchange, read_response, send};
pub use dns::Dns;
pub use origin::{Origin, Reply};
pub use proxy::{Proxy, agentedge, path};
pub use secure::{Identity, http2_origin, secure_get};

pub const MD: (&str, &str) = ("Accept", "text/markdown");
pub const BROWSER: (&str, &str) =
    ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8");

/// Far longer than anything should take, so that a busy machine fails no test.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

pub fn html(title: &str, content: &str) -> String {
    format!(
        "<!doctype html><html lang=en><head><title>{title}</title></head><body><main><h1>{title}</h1>{content}</main></body></html>"
    )
}

pub fn links(targets: &[&str]) -> String {
    let items: String = targets.iter().map(|target| format!("<li><a href=\"{target}\">Go on</a>")).collect();
    format!("<ul>{items}</ul>")
}

/// Numbered paragraphs of at least `bytes` in all, then one that reads "The very end."
pub fn long_text(bytes: usize) -> String {
    let paragraph = |n| {
        format!(
            "<p>Firing {n} went well, and the glaze came out of the kiln just as we had hoped it would.</p>\n"
        )
    };
    (0..bytes / 90 + 1).map(paragraph).chain(["<p>The very end.</p>".to_owned()]).collect()
}

fn all(mut reader: impl Read) -> Vec<u8> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).unwrap();
    bytes
}

pub fn compress(coding: &str, plain: &[u8]) -> Vec<u8> {
    match coding {
        "gzip" => all(flate2::read::GzEncoder::new(plain, flate2::Compression::fast())),
        "deflate" => all(flate2::read::ZlibEncoder::new(plain, flate2::Compression::fast())),
        "br" => all(brotli::CompressorReader::new(plain, 4096, 1, 18)),
        "zstd" => zstd::encode_all(plain, 1).unwrap(),
        other => panic!("unknown coding {other}"),
    }
}

pub fn decompress(coding: &str, encoded: &[u8]) -> Vec<u8> {
    match coding {
        "" => encoded.to_vec(),
        "gzip" => all(flate2::read::GzDecoder::new(encoded)),
        "deflate" => all(flate2::read::ZlibDecoder::new(encoded)),
        "br" => all(brotli::Decompressor::new(encoded, 4096)),
        "zstd" => zstd::decode_all(encoded).unwrap(),
        other => panic!("unknown coding {other}"),
    }
}

/// For a benchmark that holds thousands of connections.
#[allow(dead_code, reason = "no test holds that many")]
pub fn allow_more_descriptors() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
}
