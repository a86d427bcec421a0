//! Any input converts without a panic, the same in chunks as whole, to Markdown that forges nothing.

#![no_main]

use agentedge_markdown::{Content, Converter, Options, convert};
use libfuzzer_sys::fuzz_target;
use pulldown_cmark::{Event, Parser, Tag};

/// The converter reads in windows of this size. Padding moves a window's edge into the input.
const WINDOW_BYTES: usize = 16 * 1024;
/// The only HTML that the converter writes.
const OWN_TAGS: [&str; 7] = ["br", "sub", "sup", "b", "i", "s", "code"];

fn options(flags: u8, selector: &str) -> Options {
    let is_set = |bit: u8| flags >> bit & 1 == 1;
    let mut options = Options::default();
    options.content = if is_set(0) { Content::Full } else { Content::Main };
    options.url = "https://example.com/a/".parse().ok().filter(|_| is_set(1));
    options.internal_origins.extend("http://app:3000".parse());
    (options.explain, options.collect_links) = (is_set(2), is_set(3));
    options.select = selector.parse().ok().filter(|_| is_set(4));
    options.remove.extend(selector.parse().ok().filter(|_| is_set(5)));
    options
}

fn assert_nothing_is_forged(markdown: &str) {
    use pulldown_cmark::Options;
    let gfm = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_FOOTNOTES;
    for event in Parser::new_ext(markdown, gfm) {
        let is_forged = match &event {
            Event::Html(tag) | Event::InlineHtml(tag) => {
                !OWN_TAGS.contains(&tag.trim().trim_matches(['<', '/', '>']))
            }
            Event::Start(Tag::Link { dest_url, .. }) => dest_url.to_lowercase().starts_with("javascript:"),
            _ => false,
        };
        assert!(!is_forged, "{event:?} in {markdown:?}");
    }
}

fuzz_target!(|input: &[u8]| {
    let [flags, cut, html @ ..] = input else { return };
    let first_line = String::from_utf8_lossy(html.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let padding = if *flags >= 0xe0 { WINDOW_BYTES - usize::from(*cut) } else { 0 };
    let html = [&vec![b' '; padding], html].concat();
    let Ok((whole, page)) = convert(&html, options(*flags, &first_line)) else { return };
    assert_nothing_is_forged(&whole[page.body_start..page.body_end]);

    let (mut converter, mut chunked) = (Converter::new(options(*flags, &first_line)), String::new());
    for chunk in html.chunks(usize::from(*cut) + 1) {
        converter.push(chunk, &mut chunked).expect("the whole input converted");
    }
    converter.finish(&mut chunked).expect("the whole input converted");
    assert_eq!(chunked, whole);
});
