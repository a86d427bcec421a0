//! Decodes a page by its byte order mark, then its header, then its `<meta>`.

use encoding_rs::{Encoding, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};

use crate::Error;

/// How many windows are searched for a `<meta>`. The standard asks for one kilobyte, but browsers honour
/// later ones, and pages rely on it.
const SEARCHED_WINDOWS: usize = 8;

pub struct Decoder {
    declared: Option<&'static Encoding>,
    decoder: Option<encoding_rs::Decoder>,
    windows: usize,
    /// The start of a UTF-8 sequence that the last window cut, while no charset is known.
    cut_sequence: Vec<u8>,
}

impl Decoder {
    pub fn new(label: Option<&str>) -> Self {
        let declared =
            label.and_then(|label| Encoding::for_label(label.trim_matches(['"', '\'']).as_bytes()));
        Self { declared, decoder: None, windows: 0, cut_sequence: Vec::new() }
    }

    pub fn decode(&mut self, mut window: &[u8], last: bool, text: &mut String) -> Result<(), Error> {
        self.windows += 1;
        if self.windows == 1
            && let Some((encoding, length)) = Encoding::for_bom(window).or_else(|| unmarked_utf16(window))
        {
            self.declared = Some(encoding);
            window = &window[length..];
        }
        if self.decoder.is_none() && self.windows <= SEARCHED_WINDOWS {
            let encoding = self.declared.or_else(|| declared_in_page(window));
            if encoding == Some(REPLACEMENT) {
                return Err(Error::UnsupportedCharset);
            }
            self.decoder = encoding.map(Encoding::new_decoder_without_bom_handling);
        }
        if self.cut_sequence.is_empty() {
            self.append(window, last, text);
        } else {
            let joined = [&std::mem::take(&mut self.cut_sequence), window].concat();
            self.append(&joined, last, text);
        }
        if self.windows == 1 && is_binary(text) { Err(Error::NotText) } else { Ok(()) }
    }

    fn append(&mut self, bytes: &[u8], last: bool, text: &mut String) {
        if let Some(decoder) = &mut self.decoder {
            text.reserve(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
            // With that much room the whole input is read.
            let _ = decoder.decode_to_string(bytes, text, last);
        } else {
            self.append_undeclared(bytes, last, text);
        }
    }

    /// Reads UTF-8 where the bytes are valid as such, and Windows-1252 where they are not.
    fn append_undeclared(&mut self, bytes: &[u8], last: bool, text: &mut String) {
        if let Some(valid) = UTF_8.decode_without_bom_handling_and_without_replacement(bytes) {
            return text.push_str(&valid);
        }
        let mut chunks = bytes.utf8_chunks().peekable();
        while let Some(chunk) = chunks.next() {
            text.push_str(chunk.valid());
            if chunks.peek().is_none() && !last {
                self.cut_sequence = chunk.invalid().to_vec();
            } else {
                text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
            }
        }
    }
}

fn unmarked_utf16(window: &[u8]) -> Option<(&'static Encoding, usize)> {
    match window {
        [b'<', 0, 1..=127, 0, ..] => Some((UTF_16LE, 0)),
        [0, b'<', 0, 1..=127, ..] => Some((UTF_16BE, 0)),
        _ => None,
    }
}

/// Compressed data and images are about a tenth control bytes, and text has next to none.
fn is_binary(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(1024)];
    let controls = start.iter().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    controls >= 16 && controls * 32 > start.len()
}

fn declared_in_page(window: &[u8]) -> Option<&'static Encoding> {
    let mut from_xml = None;
    let mut rest = window;
    while let Some(open) = memchr::memchr(b'<', rest) {
        rest = &rest[open + 1..];
        if rest.starts_with(b"!--") {
            rest = &rest[memchr::memmem::find(rest, b"-->").unwrap_or(rest.len())..];
            continue;
        }
        let is_meta = rest.get(..4).is_some_and(|name| name.eq_ignore_ascii_case(b"meta"));
        if !is_meta && !rest.starts_with(b"?xml") {
            continue;
        }
        let Some(close) = memchr::memchr(b'>', rest) else { break };
        let tag = String::from_utf8_lossy(&rest[..close]).to_ascii_lowercase();
        rest = &rest[close..];
        if !is_meta {
            from_xml = encoding_after(&tag, "encoding");
        } else if (tag.contains("http-equiv") || !tag.contains("content"))
            && let Some(encoding) = encoding_after(&tag, "charset")
        {
            return Some(encoding);
        }
    }
    from_xml
}

fn encoding_after(tag: &str, name: &str) -> Option<&'static Encoding> {
    let value = tag.split_once(name)?.1.trim_start().strip_prefix('=')?.trim_start();
    let label = value.trim_start_matches(['"', '\'']).split(['"', '\'', ';', '/', ' ', '\n']).next()?;
    // A declaration that could be read as ASCII is wrong about being UTF-16.
    Some(match Encoding::for_label(label.as_bytes())? {
        encoding if encoding == UTF_16LE || encoding == UTF_16BE => UTF_8,
        encoding if encoding == X_USER_DEFINED => WINDOWS_1252,
        encoding => encoding,
    })
}
