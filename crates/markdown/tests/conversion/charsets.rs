use agentedge_markdown::{Content, Converter, Error, convert};
use encoding_rs::{EUC_KR, Encoding, GB18030, ISO_2022_JP, KOI8_R, SHIFT_JIS, WINDOWS_1252};

use crate::{body_with, options};

fn read(bytes: &[u8], header: Option<&str>) -> String {
    let mut options = options(Content::Full);
    options.charset = header.map(Into::into);
    body_with(bytes, options)
}

#[test]
fn the_header_or_a_meta_names_the_charset() {
    let samples: [(&Encoding, &str); 6] = [
        (WINDOWS_1252, "café €5"),
        (KOI8_R, "печь"),
        (SHIFT_JIS, "窯"),
        (ISO_2022_JP, "窯"),
        (EUC_KR, "가마"),
        (GB18030, "窑"),
    ];
    for (encoding, word) in samples {
        // Long enough to be cut inside a character.
        let (name, text) = (encoding.name(), word.repeat(9000));
        let encode = |html: String| encoding.encode(&html).0.into_owned();
        assert_eq!(read(&encode(format!("<meta charset=utf-8 ><p>{text}")), Some(name)), text, "{name}");
        for declaration in [
            format!("<META CHARSET='{name}'>"),
            format!("<meta content=\"text/html; charset={name}\" http-equiv=Content-Type>"),
            format!(
                "<!-- <meta charset=utf-8> --><style>{}</style><meta charset={name}>",
                " ".repeat(40_000)
            ),
            format!("<?xml version='1.0' encoding='{name}'?>"),
        ] {
            assert_eq!(
                read(&encode(format!("{declaration}<p>{text}")), Some("no-such-charset")),
                text,
                "{name}"
            );
        }
    }
}

#[test]
fn a_byte_order_mark_outranks_the_header() {
    let html = "\u{feff}<p>窯 🔥";
    let little: Vec<u8> = html.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = html.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [html.as_bytes(), &little, &big, &little[2..]] {
        assert_eq!(read(bytes, Some("latin1")), "窯 🔥");
    }
    assert_eq!(read(&big[8..], Some("utf-16be")), "窯 🔥");
    assert_eq!(read("<meta charset=utf-16>窯".as_bytes(), None), "窯");
}

#[test]
fn an_undeclared_page_is_utf8_where_it_can_be() {
    assert_eq!(read("窯".repeat(9000).as_bytes(), None), "窯".repeat(9000));
    assert_eq!(read(b"\xa35 caf\xe9", None), "£5 café");
    assert_eq!(read(b"caf\xe9", Some("utf-8")), "caf\u{fffd}");
}

#[test]
fn what_cannot_be_read_is_an_error_every_time() {
    let mut rng = fastrand::Rng::with_seed(1);
    let compressed: Vec<u8> = std::iter::repeat_with(|| rng.u8(..)).take(40_000).collect();
    let (mut converter, mut out) = (Converter::new(options(Content::Main)), String::new());
    assert_eq!(converter.push(&compressed, &mut out), Err(Error::NotText));
    assert_eq!(converter.push(b"<p>a", &mut out), Err(Error::NotText));
    assert_eq!(converter.finish(&mut out).unwrap_err(), Error::NotText);
    assert_eq!(out, "");
    assert_eq!(
        convert(b"<meta charset=iso-2022-kr>", options(Content::Main)).unwrap_err(),
        Error::UnsupportedCharset
    );
}
