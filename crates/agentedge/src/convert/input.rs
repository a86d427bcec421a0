//! Where a page to convert comes from.

use std::fmt;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agentedge_fetch::{
    Body, Client, Error, Fetch, Hop, Origin, Redirects, Request, Response, Timeouts, headers,
};
use agentedge_page as page;
use anyhow::{anyhow, bail};
use async_trait::async_trait;
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use url::Url;

const CHUNK_BYTES: u64 = 64 * 1024;
const MAX_REDIRECTS: usize = 10;
const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const TIMEOUTS: Timeouts = Timeouts { connect: Duration::from_secs(10), read: Duration::from_secs(60) };

pub enum Input {
    Stdin,
    File(PathBuf),
    Url(Url),
}

pub fn parse_page_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| "write a whole URL, like https://www.example.com/page".to_owned())
}

pub fn without_gz(path: &Path) -> PathBuf {
    if path.extension().is_some_and(|ending| ending == "gz") {
        path.with_extension("")
    } else {
        path.to_owned()
    }
}

/// The media type that a file's name gives it, if that has a Markdown form.
pub fn media_type(path: &Path) -> Option<&'static str> {
    page::media_type_of(without_gz(path).extension()?.to_str()?)
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stdin => f.write_str("standard input"),
            Self::File(path) => path.display().fmt(f),
            Self::Url(url) => url.fmt(f),
        }
    }
}

impl Input {
    /// The page as a server would send it, and the URL that it came from in the end.
    pub async fn open(&self) -> anyhow::Result<(Response, Option<Url>)> {
        match self {
            Self::Stdin => Ok((read(Box::new(io::stdin()), None)?, None)),
            Self::File(path) => Ok((read(Box::new(std::fs::File::open(path)?), media_type(path))?, None)),
            Self::Url(url) => fetch(url.clone()).await.map(|(response, url)| (response, Some(url))),
        }
    }

    /// The client's errors speak of an origin, which a file does not have.
    pub fn explain(&self, error: page::Error) -> anyhow::Error {
        match (self, error) {
            (Self::Url(_), error) => error.into(),
            (_, page::Error::Fetch(Error::Corrupt)) => {
                anyhow!("its gzip compression is damaged or cut off")
            }
            (_, page::Error::Fetch(Error::TooLarge(limit))) => {
                anyhow!("it holds more than {} MiB", limit >> 20)
            }
            (_, page::Error::Fetch(_)) => anyhow!("it could not be read to its end"),
            (_, error) => error.into(),
        }
    }
}

type Reader = Box<dyn Read + Send + Sync>;

struct ReaderBody {
    first: Bytes,
    rest: Reader,
}

fn next_chunk(reader: &mut Reader) -> io::Result<Bytes> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES as usize);
    reader.take(CHUNK_BYTES).read_to_end(&mut chunk)?;
    Ok(chunk.into())
}

#[async_trait]
impl Body for ReaderBody {
    async fn chunk(&mut self) -> Result<Option<Bytes>, Error> {
        match self.first.chunk().await? {
            None => next_chunk(&mut self.rest).map_err(|_| Error::Cut)?.chunk().await,
            first => Ok(first),
        }
    }
}

fn read(mut rest: Reader, media_type: Option<&str>) -> io::Result<Response> {
    let first = next_chunk(&mut rest)?;
    let coding = if first.starts_with(&GZIP_MAGIC) { "gzip" } else { "identity" };
    let mut headers = HeaderMap::from_iter([
        (header::CONTENT_ENCODING, HeaderValue::from_static(coding)),
        // Like a chunked body, a file has no length in advance and still shows its real end.
        (header::TRANSFER_ENCODING, HeaderValue::from_static("chunked")),
    ]);
    let by_content = [(&b"%PDF-"[..], "pdf"), (b"PK\x03\x04", "docx")]
        .into_iter()
        .find(|(magic, _)| first.starts_with(magic));
    // The reader of Office files tells their kinds apart by itself.
    let media_type = media_type.or(by_content.and_then(|(_, ending)| page::media_type_of(ending)));
    media_type.into_iter().for_each(|name| headers::set(&mut headers, header::CONTENT_TYPE, name));
    Ok(Response { status: StatusCode::OK, headers, body: Box::new(ReaderBody { first, rest }) })
}

/// Follows redirects only within the host that was named, with or without `www`.
async fn fetch(start: Url) -> anyhow::Result<(Response, Url)> {
    let site = |url: &Url| url.host_str().map(|host| host.trim_start_matches("www.").to_owned());
    let headers = HeaderMap::from_iter([
        (header::USER_AGENT, HeaderValue::from_static(concat!("agentedge/", env!("CARGO_PKG_VERSION")))),
        (header::ACCEPT, HeaderValue::from_static("text/html, */*;q=0.1")),
        (header::ACCEPT_ENCODING, HeaderValue::from_static("gzip, br, zstd")),
    ]);
    let mut chain = Redirects::new(start.clone(), MAX_REDIRECTS);
    loop {
        let url = chain.url().clone();
        let request = Request::new(agentedge_config::target(&url), headers.clone());
        let response = match Client::new(Arc::new(Origin::new(&url, TIMEOUTS))).get(&request).await {
            Err(cause) if url != start => bail!("it redirects to {url}, where {cause}"),
            response => response?,
        };
        let admit = |to: &Url| parse_page_url(to.as_str()).ok().filter(|to| site(to) == site(&url));
        match chain.follow(response.status, &response.headers, admit) {
            Hop::Followed => {}
            Hop::Refused(next) => bail!("it redirects to another host; to follow it, convert {next}"),
            Hop::Loop(_) => bail!("it redirects more than {MAX_REDIRECTS} times"),
            Hop::Arrived if response.status != StatusCode::OK => {
                bail!("the server answered {}", response.status)
            }
            Hop::Arrived => match headers::text(&response.headers, header::CONTENT_TYPE) {
                Some(media_type) if page::kind_of(url.path(), &response.headers).is_none() => {
                    bail!("the server sent {media_type:?}, not HTML or a document")
                }
                _ => return Ok((response, url)),
            },
        }
    }
}
