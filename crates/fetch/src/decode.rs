//! Content codings undone a bounded piece at a time, with no I/O.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use http::{HeaderMap, header};

use crate::{Error, headers};

const PIECE_BYTES: usize = 64 * 1024;
/// 32 MiB: four times what HTTP allows an encoder to ask for (RFC 9659).
const ZSTD_WINDOW_LOG: u32 = 25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Coding {
    Identity,
    Gzip,
    Deflate,
    Brotli,
    Zstd,
}

impl Coding {
    pub fn from_name(name: &str) -> Option<Self> {
        let all = [Self::Identity, Self::Gzip, Self::Deflate, Self::Brotli, Self::Zstd];
        let name = if name.eq_ignore_ascii_case("x-gzip") { "gzip" } else { name };
        all.into_iter().find(|coding| coding.name().eq_ignore_ascii_case(name))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Identity => "identity",
            Self::Gzip => "gzip",
            Self::Deflate => "deflate",
            Self::Brotli => "br",
            Self::Zstd => "zstd",
        }
    }

    /// The coding of a response. Several stacked codings count as unknown.
    pub fn of(response: &HeaderMap) -> Result<Self, Error> {
        let named = headers::members(response, header::CONTENT_ENCODING).map(Self::from_name);
        let mut codings = named.filter(|coding| *coding != Some(Self::Identity));
        match (codings.next(), codings.next()) {
            (None, _) => Ok(Self::Identity),
            (Some(Some(coding)), None) => Ok(coding),
            _ => Err(Error::UnknownCoding),
        }
    }
}

/// Takes compressed chunks and gives decoded pieces. A stream that ends early is an error.
pub struct Decoder(State);

enum State {
    /// Waits for the first two bytes, which tell the variants of a coding apart.
    Starting(Coding, Input),
    Identity(Input),
    Gzip(Box<MultiGzDecoder<Input>>),
    Zlib(Box<ZlibDecoder<Input>>),
    RawDeflate(Box<DeflateDecoder<Input>>),
    Brotli(Box<brotli::Decompressor<Input>>),
    Zstd(Box<zstd::stream::read::Decoder<'static, Input>>),
}

impl Decoder {
    pub fn new(coding: Coding) -> Self {
        Self(match coding {
            Coding::Identity => State::Identity(Input::default()),
            _ => State::Starting(coding, Input::default()),
        })
    }

    pub fn feed(&mut self, chunk: Bytes) {
        if !chunk.is_empty() {
            self.input().chunks.push_back(chunk);
        }
    }

    /// Says that no more will be fed.
    pub fn end(&mut self) {
        self.input().ended = true;
    }

    /// The next piece of at most 64 KiB, or `None` until more is fed.
    pub fn piece(&mut self) -> Result<Option<Bytes>, Error> {
        let reader: &mut dyn Read = match &mut self.0 {
            State::Starting(coding, input) => {
                let mut first = input.chunks.iter().flatten().copied();
                return match (first.next(), first.next()) {
                    (Some(a), b) if b.is_some() || input.ended => {
                        self.0 = start(*coding, [a, b.unwrap_or(0)], std::mem::take(input))?;
                        self.piece()
                    }
                    _ => Ok(None),
                };
            }
            State::Identity(input) => return Ok(input.take_piece()),
            State::Gzip(reader) => reader,
            State::Zlib(reader) => reader,
            State::RawDeflate(reader) => reader,
            State::Brotli(reader) => reader,
            State::Zstd(reader) => reader,
        };
        let mut piece = vec![0; PIECE_BYTES];
        match reader.read(&mut piece) {
            Ok(0) => Ok(None),
            Ok(length) => {
                piece.truncate(length);
                Ok(Some(piece.into()))
            }
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            Err(_) => Err(Error::Corrupt),
        }
    }

    fn input(&mut self) -> &mut Input {
        match &mut self.0 {
            State::Starting(_, input) | State::Identity(input) => input,
            State::Gzip(reader) => reader.get_mut(),
            State::Zlib(reader) => reader.get_mut(),
            State::RawDeflate(reader) => reader.get_mut(),
            State::Brotli(reader) => reader.get_mut(),
            State::Zstd(reader) => reader.get_mut(),
        }
    }
}

fn start(coding: Coding, first: [u8; 2], input: Input) -> Result<State, Error> {
    let has_zlib_header = first[0] & 0x0f == 8 && u16::from_be_bytes(first).is_multiple_of(31);
    Ok(match coding {
        Coding::Identity => State::Identity(input),
        Coding::Gzip => State::Gzip(Box::new(MultiGzDecoder::new(input))),
        Coding::Deflate if has_zlib_header => State::Zlib(Box::new(ZlibDecoder::new(input))),
        // Some servers leave out the zlib wrapper, and browsers accept it.
        Coding::Deflate => State::RawDeflate(Box::new(DeflateDecoder::new(input))),
        // The large-window variant is not part of HTTP, and can ask for a gigabyte.
        Coding::Brotli if first[0] & 0x7f == 0x11 => return Err(Error::Corrupt),
        Coding::Brotli => State::Brotli(Box::new(brotli::Decompressor::new(input, 16 * 1024))),
        Coding::Zstd => {
            let mut reader = zstd::stream::read::Decoder::with_buffer(input).map_err(|_| Error::Corrupt)?;
            reader.window_log_max(ZSTD_WINDOW_LOG).map_err(|_| Error::Corrupt)?;
            State::Zstd(Box::new(reader))
        }
    })
}

/// The bytes fed so far, as a reader that would block when they run out.
#[derive(Default)]
struct Input {
    chunks: VecDeque<Bytes>,
    ended: bool,
}

impl Input {
    fn take_piece(&mut self) -> Option<Bytes> {
        let first = self.chunks.front_mut()?;
        if first.len() > PIECE_BYTES { Some(first.split_to(PIECE_BYTES)) } else { self.chunks.pop_front() }
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        match self.chunks.front() {
            Some(chunk) => Ok(chunk),
            None if self.ended => Ok(&[]),
            None => Err(io::ErrorKind::WouldBlock.into()),
        }
    }

    fn consume(&mut self, length: usize) {
        match self.chunks.front_mut() {
            Some(chunk) if length < chunk.len() => chunk.advance(length),
            _ => drop(self.chunks.pop_front()),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::read::{DeflateEncoder, GzEncoder, ZlibEncoder};

    use super::*;

    fn encodings(plain: &[u8]) -> Vec<(Coding, Vec<u8>)> {
        fn all(mut reader: impl Read) -> Vec<u8> {
            let mut bytes = Vec::new();
            reader.read_to_end(&mut bytes).unwrap();
            bytes
        }
        vec![
            (Coding::Gzip, all(GzEncoder::new(plain, Compression::fast()))),
            (Coding::Deflate, all(ZlibEncoder::new(plain, Compression::fast()))),
            (Coding::Deflate, all(DeflateEncoder::new(plain, Compression::fast()))),
            (Coding::Brotli, all(brotli::CompressorReader::new(plain, 4096, 2, 18))),
            (Coding::Zstd, zstd::encode_all(plain, 1).unwrap()),
        ]
    }

    fn decode(coding: Coding, encoded: &[u8], chunk_size: usize) -> Result<Vec<u8>, Error> {
        let mut decoder = Decoder::new(coding);
        let mut plain = Vec::new();
        for chunk in encoded.chunks(chunk_size).map(Some).chain([None]) {
            match chunk {
                Some(chunk) => decoder.feed(Bytes::copy_from_slice(chunk)),
                None => decoder.end(),
            }
            while let Some(piece) = decoder.piece()? {
                assert!(piece.len() <= PIECE_BYTES);
                plain.extend_from_slice(&piece);
            }
        }
        Ok(plain)
    }

    fn page(rows: usize) -> Vec<u8> {
        (0..rows).flat_map(|row| format!("<p>Row {}</p>", row % 97).into_bytes()).collect()
    }

    #[test]
    fn every_coding_decodes_at_any_chunk_size() {
        let plain = page(15_000);
        for (coding, encoded) in encodings(&plain) {
            for chunk_size in [1, 7, 1 << 20] {
                assert!(
                    decode(coding, &encoded, chunk_size).as_ref() == Ok(&plain),
                    "{coding:?} by {chunk_size}"
                );
            }
        }
    }

    #[test]
    fn a_stream_cut_at_any_byte_is_corrupt() {
        for (coding, encoded) in encodings(&page(40)) {
            for length in 1..encoded.len() {
                assert_eq!(
                    decode(coding, &encoded[..length], 16),
                    Err(Error::Corrupt),
                    "{coding:?} at {length}"
                );
            }
        }
    }

    #[test]
    fn gzip_members_are_joined_and_a_wrong_checksum_is_noticed() {
        let mut encoded = encodings(b"ab").remove(0).1;
        assert_eq!(decode(Coding::Gzip, &encoded.repeat(2), 3).unwrap(), b"abab");
        let checksum = encoded.len() - 8;
        encoded[checksum] ^= 1;
        assert_eq!(decode(Coding::Gzip, &encoded, 3), Err(Error::Corrupt));
    }

    #[test]
    fn stacked_and_foreign_codings_are_unknown() {
        let of = |value: &str| {
            Coding::of(&[(header::CONTENT_ENCODING, value.parse().unwrap())].into_iter().collect())
        };
        assert_eq!(of("identity, X-Gzip"), Ok(Coding::Gzip));
        assert_eq!(of("gzip, br"), Err(Error::UnknownCoding));
        assert_eq!(of("compress"), Err(Error::UnknownCoding));
    }
}
