//! A page's own Markdown URL.

use crate::support::*;

#[test]
fn every_spelling_of_a_twin_finds_its_page() {
    let origin = Origin::start();
    for (target, title) in
        [("/plain", "Plain"), ("/folder/", "Folder"), ("/file.html", "File"), ("/find?q=1", "Query")]
    {
        origin.set(target, Reply::page(title, ""));
    }
    origin.set("/folder", Reply::redirect(301, "/folder/"));
    let proxy = Proxy::start(&origin, "");
    for (twin, title, page) in [
        ("/index.md", "Kiln Works", "/"),
        ("/plain.md", "Plain", "/plain"),
        ("/plain/index.md", "Plain", "/plain"),
        ("/folder/index.md", "Folder", "/folder/"),
        ("/folder.md", "Folder", "/folder/"),
        ("/folder/index.html.md", "Folder", "/folder/"),
        ("/file.html.md", "File", "/file.html"),
        ("/file.md", "File", "/file.html"),
        ("/find.md?q=1", "Query", "/find?q=1"),
    ] {
        let response = proxy.get(twin, &[BROWSER]);
        assert!(
            response.status == 200
                && response.is_markdown()
                && response.text().contains(&format!("# {title}")),
            "{twin}"
        );
        assert!(
            response.header("link").starts_with(&format!("<{}>; rel=\"canonical\"", proxy.url(page))),
            "{twin}"
        );
    }
    assert!(proxy.get("/", &[BROWSER]).header("link").starts_with(&format!("<{}>", proxy.url("/index.md"))));
}

#[test]
fn links_resolve_against_the_page_and_not_the_twin() {
    let origin = Origin::start();
    origin.set("/docs/glaze/", Reply::page("Glaze", "<p>Then <a href=\"../fire/\">fire</a> it.</p>"));
    let proxy = Proxy::start(&origin, "");
    for twin in ["/docs/glaze.md", "/docs/glaze/index.md"] {
        assert!(proxy.text(twin).contains(&format!("[fire]({})", proxy.url("/docs/fire/"))));
    }
}

#[test]
fn a_redirect_leads_to_the_targets_twin() {
    let origin = Origin::start();
    let proxy = Proxy::start(&origin, "exclude = [\"/account/**\"]");
    for (number, (to, expected)) in [
        ("/new/?x=1".to_owned(), proxy.url("/new/index.md?x=1")),
        (format!("{}/new#top", origin.url()), proxy.url("/new.md#top")),
        ("https://other.example/page".to_owned(), "https://other.example/page".to_owned()),
        ("/list.pdf".to_owned(), proxy.url("/list.pdf")),
        ("/account/login".to_owned(), proxy.url("/account/login")),
    ]
    .into_iter()
    .enumerate()
    {
        origin.set(&format!("/old{number}"), Reply::redirect(301, &to));
        let response = proxy.get(&format!("/old{number}.md"), &[]);
        assert_eq!((response.status, response.header("location")), (301, expected));
    }
}

#[test]
fn an_origin_that_adds_a_slash_to_everything_causes_no_loop() {
    let origin = Origin::start();
    origin.on("*", |request| {
        if request.target.ends_with('/') {
            Reply::error(404)
        } else {
            Reply::redirect(301, &format!("{}/", request.target))
        }
    });
    origin.set("/a/", Reply::page("Slashed", ""));
    origin.set("/old/", Reply::redirect(301, "/a/"));
    let proxy = Proxy::start(&origin, "");
    assert!(proxy.text("/a.md").contains("# Slashed") && proxy.text("/a/index.md").contains("# Slashed"));
    assert_eq!(proxy.get("/old.md", &[]).header("location"), proxy.url("/a/index.md"));
    assert_eq!(proxy.get("/none.md", &[]).header("location"), "/none.md/");
}

#[test]
fn an_origin_that_strips_every_slash_causes_no_loop() {
    let origin = Origin::start();
    origin.on("*", |request| match request.target.strip_suffix('/') {
        Some(bare) => Reply::redirect(308, bare),
        None => Reply::error(404),
    });
    origin.set("/a", Reply::page("Bare", ""));
    let proxy = Proxy::start(&origin, "");
    assert!(proxy.text("/a/index.md").contains("# Bare"));
    for twin in ["/none.md", "/none/index.md"].repeat(2) {
        assert_eq!(proxy.get(twin, &[]).status, 404, "{twin}");
    }
}

#[test]
fn a_missing_twin_is_a_short_markdown_404() {
    let origin = Origin::start();
    origin.set("/logo.png", Reply::new(200, "image/png", "png"));
    origin.set("/retired", Reply::error(410));
    let proxy = Proxy::start(&origin, "");
    for (twin, status) in [("/none.md", 404), ("/logo.png.md", 404), ("/retired.md", 410)] {
        let response = proxy.get(twin, &[]);
        assert!(response.status == status && response.is_markdown() && response.body.len() < 200, "{twin}");
        assert!(
            response.text().contains(&proxy.url("/llms.txt"))
                && !response.header("link").contains("canonical")
        );
    }
    origin.set("/none", Reply::page("Now here", ""));
    assert!(proxy.text("/none.md").contains("# Now here"));
}

#[test]
fn what_the_origin_really_has_at_the_path_wins() {
    let origin = Origin::start();
    origin.set("/notes", Reply::page("Notes", ""));
    origin.set("/notes.md", Reply::text("their file").with("ETag", "\"f\""));
    origin.set("/repo/README.md", Reply::page("README in a code host", ""));
    origin.set("/private.md", Reply::redirect(302, "/login"));
    let proxy = Proxy::start(&origin, "");
    assert_eq!(proxy.text("/notes.md"), "their file");
    assert_eq!(proxy.get("/notes.md", &[("If-None-Match", "\"f\"")]).status, 304);
    assert!(proxy.get("/repo/README.md", &[BROWSER]).is_html());
    assert!(proxy.get("/repo/README.md", &[MD]).text().contains("# README in a code host"));
    assert_eq!(proxy.get("/private.md", &[]).header("location"), "/login");
}

#[test]
fn a_soft_404_or_a_refusal_at_the_path_does_not_hide_the_page() {
    let soft = |request: &Message| {
        Reply::page("Oops", &format!("<p>Nothing lives at {}. Try the menu.</p>", request.target))
    };
    let (echoing, refusing) = (Origin::start(), Origin::start());
    echoing.on("*", soft);
    refusing.set("*", Reply::error(403));
    for origin in [&echoing, &refusing] {
        origin.set("/prices", Reply::page("Prices", ""));
        assert!(Proxy::start(origin, "").text("/prices.md").contains("# Prices"));
    }
    echoing.set("/CHANGES.md", Reply::page("Changes", "<p>Version two is out.</p>"));
    assert!(
        Proxy::start(&echoing, "")
            .get("/CHANGES.md", &[BROWSER])
            .text()
            .contains("<p>Version two is out.</p>")
    );
}

#[test]
fn a_known_twin_costs_one_origin_request() {
    let origin = Origin::start();
    origin.link_pages(&["/guide.html"]);
    let proxy = Proxy::ready(&origin, "");
    let cost = |twin| {
        let before = origin.visits().len();
        proxy.get(twin, &[]);
        origin.visits().len() - before
    };
    assert_eq!([cost("/guide.md"), cost("/guide.md")], [2, 1]);
    assert_eq!([cost("/none.md"), cost("/none.md")], [4, 1]);
}

#[test]
fn a_twin_keeps_its_pages_status_and_caching() {
    let origin = Origin::start();
    origin.set("/static", Reply::page("Static", "").with("Cache-Control", "max-age=86400"));
    origin.set("/broken", Reply::new(503, "text/plain", "later").with("Retry-After", "9"));
    let proxy = Proxy::start(&origin, "");
    assert_eq!(proxy.get("/static.md", &[]).header("cache-control"), "public, max-age=3600");
    assert_eq!(proxy.get("/index.md", &[]).header("cache-control"), "no-cache");
    let broken = proxy.get("/broken.md", &[]);
    assert!(broken.status == 503 && broken.is_markdown() && broken.header("retry-after") == "9");
}
