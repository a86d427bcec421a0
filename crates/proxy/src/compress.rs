//! Compression of our own answers.

use std::io::{self, Write};
use std::sync::OnceLock;

use agentedge_fetch::{Coding, headers};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, header};

use crate::negotiate::quality;

/// Below this, the coding's own overhead eats the gain.
const MIN_BYTES: usize = 256;
/// The last is chosen when the client likes several equally.
const OFFERED: [Coding; 3] = [Coding::Gzip, Coding::Brotli, Coding::Zstd];

fn quality_of(request: &HeaderMap, coding: Coding) -> u16 {
    let find = |wanted: &dyn Fn(&str) -> bool| {
        headers::members(request, header::ACCEPT_ENCODING).find(|member| wanted(headers::essence(member)))
    };
    let any = || find(&|name| name == "*").filter(|_| coding == Coding::Gzip);
    find(&|name| Coding::from_name(name) == Some(coding)).or_else(any).map_or(0, quality)
}

pub fn preferred(request: &HeaderMap) -> Coding {
    let best =
        OFFERED.into_iter().max_by_key(|coding| quality_of(request, *coding)).unwrap_or(Coding::Identity);
    let wanted = quality_of(request, best);
    if wanted > 0 && wanted >= quality_of(request, Coding::Identity) { best } else { Coding::Identity }
}

/// The client's codings that we can read too, so that the origin's answer suits either of us.
pub fn readable_codings(request: &HeaderMap) -> HeaderValue {
    let readable =
        OFFERED.into_iter().chain([Coding::Deflate]).filter(|coding| quality_of(request, *coding) > 0);
    let names: Vec<&str> = readable.map(Coding::name).collect();
    HeaderValue::from_str(&names.join(", "))
        .ok()
        .filter(|value| !value.is_empty())
        .unwrap_or(HeaderValue::from_static("identity"))
}

/// Compresses a body piece by piece, at levels that keep up with the converter.
pub enum Encoder {
    Identity,
    Gzip(Box<flate2::write::GzEncoder<Vec<u8>>>),
    Deflate(Box<flate2::write::ZlibEncoder<Vec<u8>>>),
    Brotli(Box<brotli::CompressorWriter<Vec<u8>>>),
    Zstd(Box<zstd::Encoder<'static, Vec<u8>>>),
}

impl Encoder {
    pub fn new(coding: Coding) -> io::Result<Self> {
        let level = flate2::Compression::new(4);
        Ok(match coding {
            Coding::Identity => Self::Identity,
            Coding::Gzip => Self::Gzip(Box::new(flate2::write::GzEncoder::new(Vec::new(), level))),
            Coding::Deflate => Self::Deflate(Box::new(flate2::write::ZlibEncoder::new(Vec::new(), level))),
            Coding::Brotli => {
                Self::Brotli(Box::new(brotli::CompressorWriter::new(Vec::new(), 16 * 1024, 3, 19)))
            }
            Coding::Zstd => Self::Zstd(Box::new(zstd::Encoder::new(Vec::new(), 2)?)),
        })
    }

    /// The bytes from which a client can decode all of `piece`.
    pub fn push(&mut self, piece: Bytes) -> io::Result<Bytes> {
        fn flushed<W: Write>(
            writer: &mut W,
            piece: &[u8],
            output: fn(&mut W) -> &mut Vec<u8>,
        ) -> io::Result<Bytes> {
            writer.write_all(piece)?;
            writer.flush()?;
            Ok(std::mem::take(output(writer)).into())
        }
        match self {
            Self::Identity => Ok(piece),
            Self::Gzip(writer) => flushed(writer, &piece, |writer| writer.get_mut()),
            Self::Deflate(writer) => flushed(writer, &piece, |writer| writer.get_mut()),
            Self::Brotli(writer) => flushed(writer, &piece, |writer| writer.get_mut()),
            Self::Zstd(writer) => flushed(writer, &piece, |writer| writer.get_mut()),
        }
    }

    /// The bytes that mark the proper end.
    pub fn finish(self) -> io::Result<Vec<u8>> {
        match self {
            Self::Identity => Ok(Vec::new()),
            Self::Gzip(writer) => writer.finish(),
            Self::Deflate(writer) => writer.finish(),
            Self::Brotli(writer) => Ok(writer.into_inner()),
            Self::Zstd(writer) => writer.finish(),
        }
    }
}

pub fn encode(coding: Coding, plain: Bytes) -> io::Result<Bytes> {
    let mut encoder = Encoder::new(coding)?;
    Ok([&encoder.push(plain)?[..], &encoder.finish()?].concat().into())
}

/// A whole body that keeps each compressed form once it has been asked for.
pub struct Payload {
    plain: Bytes,
    encoded: [OnceLock<Option<Bytes>>; OFFERED.len()],
}

impl Payload {
    pub fn new(plain: impl Into<Bytes>) -> Self {
        Self { plain: plain.into(), encoded: Default::default() }
    }

    pub fn plain(&self) -> &Bytes {
        &self.plain
    }

    /// The memory that it takes with all of its compressed forms, for a cache's budget.
    pub fn weight(&self) -> usize {
        self.plain.len() * 2 + 1024
    }

    pub fn coding_for(&self, request: &HeaderMap) -> Coding {
        if self.plain.len() < MIN_BYTES { Coding::Identity } else { preferred(request) }
    }

    pub fn encoded(&self, coding: Coding) -> (Coding, Bytes) {
        let slot =
            OFFERED.iter().position(|offered| *offered == coding).map(|position| &self.encoded[position]);
        match slot.and_then(|slot| slot.get_or_init(|| encode(coding, self.plain.clone()).ok()).clone()) {
            Some(bytes) => (coding, bytes),
            None => (Coding::Identity, self.plain.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_headers;

    #[test]
    fn the_coding_follows_the_clients_qualities() {
        for (accepted, expected) in [
            ("gzip, deflate, br, zstd", Coding::Zstd),
            ("gzip, br;q=0.5", Coding::Gzip),
            ("gzip;q=0, br;q=0", Coding::Identity),
            ("gzip;q=0.5, identity", Coding::Identity),
            ("*", Coding::Gzip),
            ("*, gzip;q=0", Coding::Identity),
            ("deflate", Coding::Identity),
        ] {
            assert_eq!(preferred(&test_headers(&[("accept-encoding", accepted)])), expected, "{accepted}");
        }
    }

    #[test]
    fn the_origin_is_offered_only_what_both_sides_read() {
        assert_eq!(readable_codings(&test_headers(&[("accept-encoding", "dcb, br, gzip;q=0")])), "br");
        assert_eq!(readable_codings(&HeaderMap::new()), "identity");
    }
}
