//! Reads sitemaps in every form that sites serve: XML, indexes, plain text, RSS and Atom.

mod date;
mod xml;

use encoding_rs::Encoding;
use jiff::Timestamp;

use crate::encoding;
pub(crate) use xml::feed_title;

/// The most that is read of one file, after inflation: the protocol's own limit.
pub const MAX_BYTES: usize = 50 * 1024 * 1024;
/// The most entries taken from one file. The protocol allows 50,000, and real files overshoot.
pub const MAX_ENTRIES: usize = 250_000;
/// Longer than servers accept in a request line.
const MAX_LOC_BYTES: usize = 8192;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sitemap {
    /// The entries are further sitemaps.
    Index(Vec<Entry>),
    Pages(Vec<Entry>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Entry {
    /// As written, so it may be relative or on another host.
    pub loc: String,
    pub lastmod: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("this is an HTML page, not a sitemap")]
    Html,
    #[error("the file is damaged or too large, and no sitemap came before that point")]
    Unreadable,
    #[error("this is neither a sitemap, a feed nor a list of URLs")]
    Unrecognised,
}

/// Reads a sitemap. One that is cut off, damaged or over a limit gives the entries before that point.
pub fn read(body: &[u8]) -> Result<Sitemap, Error> {
    let unpacked = encoding::unpack(body, MAX_BYTES);
    let bytes = encoding::ascii_compatible(&unpacked.bytes);
    let text = encoding::decode(&bytes, declared_encoding(&bytes));
    let text = text.trim_start_matches(is_padding);
    let outcome = if text.is_empty() {
        Err(Error::Empty)
    } else {
        match xml::read(text) {
            Err(Error::Unrecognised) if !text.starts_with('<') => read_lines(text, unpacked.whole),
            outcome => outcome,
        }
    };
    outcome.map_err(|error| if unpacked.whole || error == Error::Html { error } else { Error::Unreadable })
}

fn read_lines(text: &str, is_whole: bool) -> Result<Sitemap, Error> {
    let complete = if is_whole { text } else { &text[..text.rfind(['\n', '\r']).unwrap_or(0)] };
    let is_url = |line: &&str| {
        let scheme = line.split_once("://").unwrap_or_default().0;
        scheme.eq_ignore_ascii_case("http") || scheme.eq_ignore_ascii_case("https")
    };
    let entries: Vec<Entry> = complete
        .split(['\n', '\r'])
        .filter_map(location)
        .filter(is_url)
        .map(|loc| Entry { loc: loc.to_owned(), lastmod: None })
        .take(MAX_ENTRIES)
        .collect();
    if entries.is_empty() { Err(Error::Unrecognised) } else { Ok(Sitemap::Pages(entries)) }
}

fn location(written: &str) -> Option<&str> {
    Some(written.trim_matches(is_padding)).filter(|loc| (1..=MAX_LOC_BYTES).contains(&loc.len()))
}

fn is_padding(c: char) -> bool {
    c.is_whitespace() || c.is_control() || matches!(c, '\u{feff}' | '\u{200b}')
}

fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
    let declaration = start.split_once("<?xml")?.1.split("?>").next()?;
    Encoding::for_label(declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?.as_bytes())
}
