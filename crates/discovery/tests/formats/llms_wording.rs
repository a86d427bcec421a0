//! What llms.txt says about small sites of each common shape.

use agentedge_discovery::doors::DoorKind;
use agentedge_discovery::files::{Page, Section, SiteInfo};

use crate::support::{body, described, door, llms_files, page, site};

fn index(site: &SiteInfo) -> String {
    llms_files(site).remove(0).body
}

/// Headings as `#Name`, and the label of each link.
fn outline(file: &str) -> Vec<String> {
    let item = |line: &str| match line.strip_prefix("## ") {
        Some(heading) => Some(format!("#{heading}")),
        None => Some(line.strip_prefix("- [")?.split_once("](")?.0.to_owned()),
    };
    file.lines().filter_map(item).collect()
}

fn outline_of(pages: &[Page]) -> Vec<String> {
    outline(&index(&site(pages)))
}

fn opening(page: Page, paragraph: &str) -> Page {
    Page { first_paragraph: Some(paragraph.to_owned()), ..page }
}

fn written_in(language: &str, page: Page) -> Page {
    Page { language: Some(language.to_owned()), ..page }
}

#[test]
fn a_small_site_in_full() {
    let everywhere = "Stoneware, fired by hand.";
    let pages = [
        described("/", "Kiln – pottery for the table", everywhere),
        described("/tag/blue/", "blue – Kiln", everywhere),
        described("/prices/", "Prices – Kiln", "What each piece costs."),
        described("/care/", "Looking after pots – Kiln", everywhere),
        opening(described("/care/washing.html", "Washing – Kiln", everywhere), "Use warm water."),
    ];
    assert_eq!(
        index(&SiteInfo { doors: &[door(DoorKind::Mcp, "/mcp")], ..site(&pages) }),
        "# Kiln

> Stoneware, fired by hand.

The links below lead to Markdown. To read a page as Markdown, add `.md` to its path (`index.md` after a final slash), \
or request it with `Accept: text/markdown`.

- MCP server: https://kiln.example/mcp

## Main pages

- [Home](https://kiln.example/index.md)
- [Prices](https://kiln.example/prices/index.md): What each piece costs.

## Looking after pots

- [Looking after pots](https://kiln.example/care/index.md)
- [Washing](https://kiln.example/care/washing.html.md): Use warm water.

## Tags

- [blue](https://kiln.example/tag/blue/index.md)
"
    );
}

#[test]
fn the_accept_header_is_not_offered_when_only_twins_are_served() {
    assert!(!index(&SiteInfo { negotiate: false, ..site(&[]) }).contains("Accept"));
}

#[test]
fn the_name_is_the_operators_then_the_sites_then_the_host() {
    let name = |site: &SiteInfo| index(site).lines().next().unwrap().to_owned();
    let declared = [Page { site_name: Some("Kiln Ltd".to_owned()), ..page("/", "Welcome") }];
    assert_eq!(name(&SiteInfo { name: Some("Given"), ..site(&declared) }), "# Given");
    assert_eq!(name(&site(&declared)), "# Kiln Ltd");
    assert_eq!(name(&site(&[page("/", "Home | Kiln")])), "# Kiln");
    assert_eq!(name(&site(&[page("/", "Kiln - pots"), page("/a", "A - Kiln")])), "# Kiln");
    let without_tagline =
        [page("/", "Shop | Kiln -"), page("/a", "Mugs | Kiln -"), page("/b", "Jugs | Kiln -")];
    assert_eq!(name(&site(&without_tagline)), "# Kiln");
    assert_eq!(outline_of(&without_tagline), ["#Pages", "Home", "Mugs", "Jugs"]);
    assert_eq!(name(&site(&[page("/", "Home")])), "# kiln.example");
    assert_eq!(name(&site(&[page("/prices", "Prices")])), "# kiln.example");
}

#[test]
fn the_summary_is_about_the_site_and_not_a_post_or_a_notice() {
    let summary = |first: &str| {
        let post = opening(page("/post/", "Post"), "Today the kiln cracked, and we lost a week of work.");
        let about = opening(page("/about/", "About"), "We make pots.");
        index(&site(&[opening(page("/", "Kiln"), first), post, about])).lines().nth(2).unwrap().to_owned()
    };
    assert_eq!(summary("Pots from the valley."), "> Pots from the valley.");
    assert_eq!(summary("Today the kiln cracked, and we lost a week […]"), "> We make pots.");
    for filler in
        ["Copyright © 2026 Kiln", "Ready to order?", "Kiln Documentation", "Languages: de | en | fr | ja"]
    {
        assert_eq!(summary(filler), "> We make pots.");
    }
}

#[test]
fn a_post_keeps_the_note_that_an_archive_quotes() {
    let quoted = "Today the kiln cracked.";
    let file = index(&site(&[
        page("/", "Kiln"),
        opening(page("/post/", "Post"), quoted),
        opening(page("/tag/a/", "a"), quoted),
    ]));
    assert!(
        file.contains("/post/index.md): Today the kiln cracked.\n") && file.matches(quoted).count() == 1,
        "{file}"
    );
}

#[test]
fn a_long_note_ends_with_a_sentence_or_a_word() {
    let note = |text: String| {
        index(&site(&[described("/a", "A", &text)])).rsplit_once("): ").unwrap().1.trim_end().to_owned()
    };
    let sentence = "Dr. Ash fires it at approx. twelve hundred degrees, e.g. Cone 6.";
    assert_eq!(note(format!("{sentence} {}", "More ".repeat(40))), sentence);
    assert_eq!(note("glaze ".repeat(40)), format!("{}…", ["glaze"; 26].join(" ")));
}

#[test]
fn titles_lose_the_sites_name_and_their_books() {
    let pages = [
        page("/", "Kiln"),
        page("/b/", "Introduction - Glaze Book - Kiln"),
        page("/b/ash", "Ash - wood - Glaze Book - Kiln"),
        page("/b/tin", "Tin - Glaze Book - Kiln"),
        page("/a", "Kiln: About"),
    ];
    assert_eq!(
        outline_of(&pages),
        ["#Main pages", "Home", "About", "#Glaze Book", "Introduction", "Ash - wood", "Tin"]
    );
}

#[test]
fn a_title_shared_by_every_page_gives_way_to_the_heading_or_the_path() {
    let headed = Page { heading: Some("Our prices".to_owned()), ..page("/p", "App") };
    assert_eq!(
        outline_of(&[page("/", "App"), headed, page("/api-keys.html", "App")]),
        ["#Pages", "Home", "Our prices", "API keys"]
    );
}

#[test]
fn a_folder_that_holds_everything_is_looked_through() {
    let targets = ["/", "/docs/", "/docs/use/a", "/docs/how-to/b", "/docs/use/c", "/docs/how-to/d"];
    let pages = targets.map(|target| {
        page(target, &target.rsplit('/').find(|step| !step.is_empty()).unwrap_or("Kiln").to_uppercase())
    });
    assert_eq!(
        outline_of(&pages),
        ["#Main pages", "Home", "#DOCS", "DOCS", "#Use", "A", "C", "#How to", "B", "D"]
    );
}

#[test]
fn numbered_chapters_are_put_in_order_and_posts_are_not() {
    let pages =
        [page("/t/", "Course"), page("/t/x", "10. Last"), page("/t/y", "2. Next"), page("/t/z", "1. First")];
    assert_eq!(outline_of(&pages), ["#Course", "Course", "1. First", "2. Next", "10. Last"]);
    let book = [page("/b/ch02-01-x", "Firing"), page("/b/old/ch00-y", "Old"), page("/b/ch01-09-z", "Clay")];
    assert_eq!(outline_of(&book), ["#B", "Clay", "Old", "Firing"]);
    let posts = [page("/2026-02-b", "10 tips"), page("/2025-01-a", "5 tips")];
    assert_eq!(outline_of(&posts), ["#Pages", "10 tips", "5 tips"]);
}

#[test]
fn a_long_flat_manual_is_divided_by_file_name_and_a_blog_is_not() {
    let mut pages = vec![page("/", "Kiln"), page("/clay.html", "Clay"), page("/glazes.html", "Glazes")];
    pages.extend(
        (0..120).map(|n| page(&format!("/{}-{n}.html", ["clay", "glaze"][n % 2]), &format!("Topic {n}"))),
    );
    let headings = |pages: &[Page]| {
        outline_of(pages).into_iter().filter(|item| item.starts_with('#')).collect::<Vec<_>>()
    };
    assert_eq!(headings(&pages), ["#Main pages", "#Clay", "#Glazes"]);
    assert_eq!(headings(&pages[3..]), ["#Pages"]);
}

#[test]
fn operators_pin_pages_and_name_sections() {
    let pages = [
        page("/", "Kiln"),
        page("/doc/a", "A"),
        page("/doc/api/b", "B"),
        page("/docs", "C"),
        page("/prices/", "Prices"),
    ];
    let section = |name: &str, path: &str| Section { name: name.to_owned(), paths: vec![path.to_owned()] };
    let sections = [section("Guides", "/doc"), section("Empty", "/none/"), section("API", "/doc/api/**")];
    let pinned = ["/prices".to_owned(), "/private".to_owned(), "/prices/".to_owned()];
    assert_eq!(
        outline(&index(&SiteInfo { sections: &sections, pinned: &pinned, ..site(&pages) })),
        ["#Start here", "Prices", "#Guides", "A", "#API", "B", "#Other pages", "Home", "C"]
    );
}

#[test]
fn each_other_language_has_a_file_and_a_folder_decides_for_its_pages() {
    let pages = [
        written_in("en", page("/", "Kiln")),
        written_in("en-US", page("/en-us/prices", "Prices")),
        written_in("fr", page("/fr/prix", "Prix")),
        written_in("en", page("/fr/care", "Not yet translated")),
        written_in("en", page("/it/", "Our IT team")),
        written_in("de", page("/impressum", "Impressum")),
    ];
    let files = llms_files(&site(&pages));
    assert_eq!(
        outline(&files[0].body),
        ["#Pages", "Home", "Prices", "Our IT team", "#Other languages", "French", "German"]
    );
    assert_eq!(outline(body(&files, "/llms/fr.txt")), ["#French", "Prix", "Not yet translated"]);
}

#[test]
fn a_partly_translated_site_loses_its_name_in_both_languages() {
    let title = |folder: &str, name: &str| match name {
        "x" => format!("{folder} traduit - Le Four"),
        _ => format!("{folder} {name} - Kiln"),
    };
    let pages: Vec<Page> = ["a", "b", "c"]
        .iter()
        .flat_map(|folder| {
            ["x", "y", "z"].map(|name| page(&format!("/{folder}/{name}"), &title(folder, name)))
        })
        .collect();
    assert_eq!(outline_of(&pages)[..4], ["#A", "a traduit", "a y", "a z"]);
}

#[test]
fn a_product_with_a_form_below_it_is_no_section() {
    let products = ["Mug", "Bowl"].into_iter().flat_map(|name| {
        [page(&format!("/shop/{name}/"), name), page(&format!("/shop/{name}/review/"), name)]
    });
    let pages: Vec<Page> = [page("/", "Kiln")].into_iter().chain(products).collect();
    assert!(!outline_of(&pages).iter().any(|line| line == "#Mug" || line == "#Bowl"));
}
