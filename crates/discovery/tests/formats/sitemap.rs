use agentedge_discovery::sitemap::{Entry, Error, MAX_BYTES, Sitemap, read};

use crate::support::{gzip, pick, utf16};

const URLSET: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>https://kiln.example/café</loc><lastmod>2026-02-03</lastmod></url>
  <url><loc>https://kiln.example/b?x=1&amp;y=2</loc></url>
</urlset>"#;

fn entries(body: impl AsRef<[u8]>) -> Vec<Entry> {
    match read(body.as_ref()) {
        Ok(Sitemap::Pages(entries)) => entries,
        other => panic!("{other:?} from {:?}", String::from_utf8_lossy(body.as_ref())),
    }
}

fn locations(body: impl AsRef<[u8]>) -> Vec<String> {
    entries(body).into_iter().map(|entry| entry.loc).collect()
}

fn entry(loc: &str, lastmod: Option<&str>) -> Entry {
    Entry { loc: loc.to_owned(), lastmod: lastmod.map(|date| date.parse().unwrap()) }
}

#[test]
fn one_sitemap_in_every_wrapping() {
    let prefixed = ["urlset", "url>", "loc", "lastmod"].iter().fold(URLSET.to_owned(), |text, name| {
        text.replace(&format!("<{name}"), &format!("<s:{name}"))
            .replace(&format!("</{name}"), &format!("</s:{name}"))
    });
    for body in [
        URLSET.into(),
        gzip(URLSET.as_bytes()),
        format!("\u{feff}\r\n\n{URLSET}").into_bytes(),
        format!("<br />\n<b>Warning</b>: headers already sent<br />\n{URLSET}").into_bytes(),
        utf16(&format!("\u{feff}{URLSET}"), u16::to_be_bytes),
        utf16(URLSET, u16::to_le_bytes),
        URLSET.replace("UTF-8", "ISO-8859-1").chars().map(|c| u8::try_from(c).unwrap()).collect(),
        URLSET.chars().map(|c| u8::try_from(c).unwrap()).collect(),
        URLSET.replace("<loc>", "<loc>\n <![CDATA[").replace("</loc>", "]]>\n</loc>").into_bytes(),
        URLSET.replace("&amp;", "&").into_bytes(),
        URLSET.replace("&amp;", "&#x26;").into_bytes(),
        prefixed.into_bytes(),
    ] {
        assert_eq!(
            entries(body),
            [
                entry("https://kiln.example/café", Some("2026-02-03T00:00Z")),
                entry("https://kiln.example/b?x=1&y=2", None)
            ]
        );
    }
}

#[test]
fn an_index_lists_sitemaps() {
    let index = read(b"<sitemapindex><sitemap><loc>/a.xml.gz</loc></sitemap></sitemapindex>");
    assert_eq!(index, Ok(Sitemap::Index(vec![entry("/a.xml.gz", None)])));
    assert_eq!(read(b"<urlset/>"), Ok(Sitemap::Pages(Vec::new())));
}

#[test]
fn images_and_comments_are_not_pages() {
    let body = "<urlset><!-- <url><loc>/old</loc></url> --><url><image:loc>/1.png</image:loc>\
        <image><loc>/2.png</loc></image><xhtml:link href='/fr'/><loc>/a?b&c;d</loc></url><url><loc/></url></urlset>";
    assert_eq!(locations(body), ["/a?b&c;d"]);
}

#[test]
fn feeds_list_their_items_and_not_themselves() {
    let rss = "<rss><channel><link>/</link><item><description>a<br>b</description><title>x</title></item>\
        <item><atom:link href='/self'/><link>/a</link><pubDate>Tue, 03 Feb 2026 04:05:06 +0100</pubDate></item></channel></rss>";
    assert_eq!(entries(rss), [entry("/a", Some("2026-02-03T03:05:06Z"))]);
    let atom = "<feed><link href='/'/><entry><link rel='enclosure' href='/a.mp3'/><source><link href='/other'/></source>\
        <link href='/a?x&amp;y'/><updated>2026-02-03T04:05:06Z</updated><published>2020-01-01T00:00:00Z</published></entry></feed>";
    assert_eq!(entries(atom), [entry("/a?x&y", Some("2026-02-03T04:05:06Z"))]);
}

#[test]
fn an_item_keeps_its_link_after_unclosed_html() {
    let rss = "<rss><channel><item><description>a<br>b</description><link>/a</link></item></channel></rss>";
    assert_eq!(locations(rss), ["/a"]);
}

#[test]
fn an_entry_left_open_does_not_swallow_the_rest() {
    assert_eq!(
        locations("<urlset><url><loc>/a</loc><url><loc>/b</loc></url><url><loc>/c</loc></url></urlset>"),
        ["/a", "/b", "/c"]
    );
}

#[test]
fn a_text_file_lists_one_url_to_a_line() {
    let body = "\u{feff}# pages\r\n https://kiln.example/a \r\n\r\nHTTP://kiln.example/b?x=1&y=2";
    assert_eq!(locations(body), ["https://kiln.example/a", "HTTP://kiln.example/b?x=1&y=2"]);
}

#[test]
fn reads_unambiguous_dates_only() {
    for (written, expected) in [
        ("2026", Some("2026-01-01T00:00Z")),
        ("2026-02", Some("2026-02-01T00:00Z")),
        ("2026/02/03", Some("2026-02-03T00:00Z")),
        ("2026-02-03T04:05+01:00", Some("2026-02-03T03:05Z")),
        ("2026-02-03 04:05:06 -0100", Some("2026-02-03T05:05:06Z")),
        ("2026-02-03T04:05:06", Some("2026-02-03T04:05:06Z")),
        ("01/02/2026", None),
        ("0001-01-01T00:00:00Z", None),
        ("0000-00-00", None),
    ] {
        let body = format!("<urlset><url><lastmod>{written}</lastmod><loc>/a</loc></url></urlset>");
        assert_eq!(entries(body), [entry("/a", expected)], "{written}");
    }
}

#[test]
fn a_cut_file_keeps_whole_urls_and_no_part_of_one() {
    let text = "https://kiln.example/café\nhttps://kiln.example/b?x=1&y=2\n";
    for body in [URLSET.as_bytes().to_vec(), gzip(URLSET.as_bytes()), gzip(text.as_bytes())] {
        let all = locations(&body);
        for length in 0..body.len() {
            if let Ok(Sitemap::Pages(entries)) = read(&body[..length]) {
                assert!(
                    all.starts_with(&entries.into_iter().map(|entry| entry.loc).collect::<Vec<_>>()),
                    "{length}"
                );
            }
        }
    }
    assert_eq!(locations(&URLSET[..URLSET.find("y=2").unwrap()]), ["https://kiln.example/café"]);
}

#[test]
fn says_why_a_file_is_no_sitemap() {
    for (body, error) in [
        (&b" \n"[..], Error::Empty),
        (b"<!DOCTYPE html><title>App</title>\nhttps://kiln.example/", Error::Html),
        (b"<html><body><feed></feed>", Error::Html),
        (b"Not found", Error::Unrecognised),
        (b"<Error><Code>NoSuchKey</Code></Error>", Error::Unrecognised),
        (b"\x1f\x8b\x08broken", Error::Unreadable),
    ] {
        assert_eq!(read(body), Err(error));
    }
}

#[test]
fn inflation_stops_at_the_limit() {
    let padding = gzip(&[b'a'; 1 << 20]).repeat((MAX_BYTES >> 20) + 1);
    let body =
        [gzip(b"<urlset><url><loc>/a</loc></url>"), padding, gzip(b"<url><loc>/b</loc></url>")].concat();
    assert_eq!(locations(body), ["/a"]);
}

#[test]
fn scrambled_markup_yields_only_trimmed_locations() {
    let pieces = [
        "<urlset>",
        "<feed>",
        "<url>",
        "</url>",
        "<entry>",
        "<loc>",
        "</loc>",
        "<link href='",
        "/>",
        "<![CDATA[",
        "]]>",
        "&",
        "#0;",
        "é",
        " ",
        "<",
        "<!",
        "<?",
    ];
    for seed in 0..2_000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let body: String = (0..30).map(|_| pick(rng, &pieces)).collect();
        if let Ok(Sitemap::Pages(entries)) = read(body.as_bytes()) {
            assert!(
                entries.iter().all(|entry| !entry.loc.is_empty() && entry.loc.trim() == entry.loc),
                "{body}"
            );
        }
    }
}
