//! Resolves the page's URLs and keeps the origin's internal address out of them.

use std::borrow::Cow;

use url::{ParseError, Position, Url};

use crate::text::strip_prefix_ignore_case;

/// Every relative link repeats the base, so a long one would multiply the output.
const MAX_BASE_BYTES: usize = 1024;

/// How `://` is written in plain text, in JSON and in a query.
const SEPARATORS: [&str; 4] = ["://", ":\\/\\/", ":\\u002F\\u002F", "%3A%2F%2F"];

pub struct Urls {
    page: Option<Url>,
    declared_base: Option<Url>,
    rewrites: Vec<Rewrite>,
    /// The internal hosts, whose absence from a text is quick to establish.
    internal_hosts: Vec<String>,
}

struct Rewrite {
    internal: String,
    public: String,
}

impl Urls {
    pub fn new(page: Option<Url>, internal_origins: &[Url]) -> Self {
        let mut urls = Self { page, declared_base: None, rewrites: Vec::new(), internal_hosts: Vec::new() };
        let Some(public) = &urls.page else { return urls };
        for internal in internal_origins.iter().filter(|internal| internal.origin() != public.origin()) {
            let Some(host) = internal.host_str() else { continue };
            urls.internal_hosts.push(host.trim_matches(['[', ']']).to_owned());
            // An origin that is told of TLS in front of it writes its own address with `https`.
            for scheme in ["http", "https"] {
                for separator in SEPARATORS {
                    let spell = |scheme: &str, url: &Url| {
                        let authority = &url[Position::BeforeHost..Position::AfterPort];
                        let colon = if separator.starts_with('%') { "%3A" } else { ":" };
                        format!("{scheme}{separator}{}", authority.replace(':', colon))
                    };
                    let (internal, public) = (spell(scheme, internal), spell(public.scheme(), public));
                    urls.rewrites.push(Rewrite { internal, public });
                }
            }
            let authority = |url: &Url| format!("//{}", &url[Position::BeforeHost..Position::AfterPort]);
            urls.rewrites.push(Rewrite { internal: authority(internal), public: authority(public) });
        }
        urls
    }

    pub fn page(&self) -> Option<&Url> {
        self.page.as_ref()
    }

    /// Takes the first usable `<base href>`.
    pub fn declare_base(&mut self, href: &str) {
        if self.declared_base.is_none() && href.len() <= MAX_BASE_BYTES {
            self.declared_base = self.web_url(href);
        }
    }

    fn parse(&self, reference: &str) -> Result<Url, ParseError> {
        let url =
            Url::options().base_url(self.declared_base.as_ref().or(self.page.as_ref())).parse(reference)?;
        match self.publish(url.as_str()) {
            Cow::Borrowed(_) => Ok(url),
            Cow::Owned(public) => Url::parse(&public),
        }
    }

    /// The absolute URL, if it is an HTTP or HTTPS one.
    pub fn web_url(&self, reference: &str) -> Option<Url> {
        self.parse(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
    }

    /// What to write as the target of a link or image. `None` if following it would run or embed something.
    pub fn target(&self, reference: &str) -> Option<String> {
        match self.parse(reference) {
            Ok(url)
                if matches!(url.scheme(), "javascript" | "vbscript" | "data" | "blob" | "file" | "about") =>
            {
                None
            }
            Ok(url) => Some(url.into()),
            Err(ParseError::RelativeUrlWithoutBase) => Some(reference.trim().replace(['\t', '\n', '\r'], "")),
            Err(_) => None,
        }
    }

    /// Moves every URL in `text` that is on an internal origin to the public one.
    pub fn publish<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.internal_hosts.iter().any(|host| text.contains(host.as_str())) {
            return Cow::Borrowed(text);
        }
        let mut published = String::new();
        let mut copied = 0;
        for at in memchr::memchr3_iter(b'h', b'H', b'/', text.as_bytes()) {
            if at < copied {
                continue;
            }
            let found = self.rewrites.iter().find(|rewrite| {
                strip_prefix_ignore_case(&text[at..], &rewrite.internal).is_some_and(ends_authority)
            });
            if let Some(rewrite) = found {
                published.push_str(&text[copied..at]);
                published.push_str(&rewrite.public);
                copied = at + rewrite.internal.len();
            }
        }
        if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(published + &text[copied..]) }
    }
}

/// False if `rest` goes on with more of a host name or a port.
fn ends_authority(rest: &str) -> bool {
    match rest.as_bytes() {
        [b'.' | b':', next, ..] | [b'%', b'3', b'A' | b'a', next, ..] => !next.is_ascii_alphanumeric(),
        [next, ..] => !next.is_ascii_alphanumeric() && *next != b'-',
        [] => true,
    }
}
