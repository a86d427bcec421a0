//! The admin listener.

use crate::support::*;

#[test]
fn health_and_status_are_served_there_and_not_in_public() {
    let origin = Origin::start();
    let proxy = Proxy::ready(&origin, "public_url = \"HTTPS://www.Example.com/\"");
    for path in ["/healthz", "/readyz", "/status", "/metrics"] {
        assert_eq!((proxy.ask_admin(&format!("GET {path}")).status, proxy.get(path, &[]).status), (200, 404));
    }
    let site = proxy.ask_admin("GET /status").json()["sites"][0].take();
    assert_eq!([&site["public_url"], &site["files"]["/llms.txt"]], ["https://www.example.com", "generated"]);
    assert_eq!(proxy.ask_admin("GET /purge").status, 405);
    assert_eq!(proxy.ask_admin("GET /other").status, 404);
}

#[test]
fn metrics_count_what_happened_and_no_request_can_add_a_label() {
    let origin = Origin::start();
    origin.set(
        "/page",
        Reply::page("Page", &format!("<script>{}</script><p>Short.</p>", "let x = 1;".repeat(500))),
    );
    let proxy = Proxy::ready(&origin, "");
    let markdown = proxy.get("/page", &[MD]);
    proxy.get("/page", &[BROWSER]);
    proxy.get("/llms.txt", &[]);
    proxy.get("/unheard-of", &[("Host", "unheard-of.example")]);
    eventually("all are counted", || proxy.metric("request_duration_seconds_count", "") == 4.0);

    for representation in ["markdown", "file"] {
        assert_eq!(proxy.metric("requests_total", &format!("representation=\"{representation}\"")), 1.0);
    }
    assert_eq!(proxy.metric("requests_total", "status=\"404\""), 1.0);
    assert_eq!(proxy.metric("markdown_bytes_total", ""), markdown.body.len() as f64);
    assert!(proxy.metric("saved_bytes_total", "") > 4000.0 && proxy.metric("saved_tokens_total", "") > 500.0);
    assert_eq!((proxy.metric("index_pages", ""), proxy.metric("index_ready", "")), (1.0, 1.0));
    let text = proxy.ask_admin("GET /metrics").text();
    assert!(!text.contains("unheard-of"));
    assert!(text.lines().all(|line| line.starts_with('#') || line.starts_with("agentedge_")));
}

#[test]
fn purge_takes_a_path_a_url_or_a_twin_and_refreshes_the_cache_and_the_files() {
    let origin = Origin::start();
    origin.link_pages(&["/price/"]);
    let proxy = Proxy::ready(&origin, "");
    for (number, url) in
        ["/price/".to_owned(), proxy.url("/price/"), "%2Fprice%2Findex.md".to_owned(), String::new()]
            .iter()
            .enumerate()
    {
        proxy.get("/price/", &[MD]);
        let price = format!("It costs €{number} today.");
        origin.set(
            "/price/",
            Reply::page("Price", &format!("<p>{price}</p>"))
                .with("Cache-Control", "max-age=600")
                .with("ETag", "\"stuck\""),
        );
        let query = if url.is_empty() { String::new() } else { format!("?url={url}") };
        assert_eq!(proxy.ask_admin(&format!("POST /purge{query}")).status, 200);
        assert!(proxy.get("/price/", &[MD]).text().contains(&price), "{url}");
        eventually("the full text follows", || proxy.text("/llms-full.txt").contains(&price));
    }
}

#[test]
fn a_purge_skips_the_crawlers_queue_and_can_add_or_remove_a_page() {
    let origin = Origin::start();
    origin.link_pages(&["/old"]);
    let proxy = Proxy::ready(&origin, "");
    origin.set("/robots.txt", Reply::text("User-agent: *\nCrawl-delay: 3000"));
    let before = origin.times_crawled("/robots.txt");
    proxy.ask_admin("POST /purge?url=/robots.txt");
    eventually("the delay is read", || origin.times_crawled("/robots.txt") > before);

    origin.set("/old", Reply::error(404));
    origin.set("/new", Reply::page("New", ""));
    proxy.ask_admin("POST /purge?url=/old");
    proxy.ask_admin("POST /purge?url=/new");
    eventually("both changes show", || {
        proxy.text("/llms.txt").contains("/new.md") && !proxy.text("/llms.txt").contains("/old.md")
    });
}

#[test]
fn a_purge_that_names_nothing_of_ours_is_refused() {
    let origin = Origin::start();
    let proxy = Proxy::start(&origin, "");
    for query in ["url=https://other.example/a", "url=price", "url=", "path=/a"] {
        assert_eq!(proxy.ask_admin(&format!("POST /purge?{query}")).status, 400, "{query}");
    }
    let multipart = b"--x\r\nContent-Disposition: form-data; name=\"url\"\r\n\r\n/a\r\n--x--\r\n";
    assert_eq!(exchange(proxy.admin, "POST /purge", &[], multipart).status, 400);
    assert_eq!(exchange(proxy.admin, "POST /purge", &[("Origin", "https://other.example")], b"").status, 403);
}

#[test]
fn a_page_that_leaves_does_not_return_through_a_duplicate() {
    let secret = |head: &str| Reply::html(format!("{head}{}", html("Falcon", "<p>The SECRET plan.</p>")));
    for (page, duplicate, reply) in [
        ("/a", "/print/a", secret("<link rel=canonical href=/a>")),
        ("/a/", "/a/index.html", secret("")),
        ("/a", "/a.md", Reply::new(200, "text/markdown", "# Falcon\n\nThe SECRET plan.")),
    ] {
        for is_purged in [true, false] {
            let origin = Origin::start();
            origin.link_pages(&[page, duplicate, "/other"]);
            origin.set(page, secret(""));
            origin.set(duplicate, reply.clone());
            let proxy = Proxy::ready(&origin, "");
            assert_eq!(proxy.index()["withheld"]["duplicate"], 1, "{duplicate}");
            [page, duplicate].into_iter().for_each(|target| origin.set(target, Reply::error(410)));
            match is_purged {
                true => assert_eq!(proxy.ask_admin(&format!("POST /purge?url={page}")).status, 200),
                false => assert_eq!(proxy.get(page, &[BROWSER]).status, 410),
            }
            eventually("both are gone", || proxy.index()["withheld"]["gone"] == 2);
            assert!(!proxy.text("/llms-full.txt").contains("SECRET"), "{duplicate}");
        }
    }
}

#[test]
fn a_purged_api_leaves_the_doors_until_it_answers_again() {
    let origin = Origin::start();
    origin.link_pages(&["/other"]);
    let api = r#"{"openapi":"3.0.0","info":{"title":"Falcon","version":"1"},"paths":{"/a":{"get":{"summary":"A"}}}}"#;
    origin.set("/openapi.json", Reply::new(200, "application/json", api));
    let proxy = Proxy::ready(&origin, "");
    let is_named = || ["/llms.txt", "/AGENTS.md"].map(|file| proxy.text(file).contains("Falcon"));
    eventually("the API is named", || is_named() == [true; 2]);
    origin.set("/openapi.json", Reply::error(401));
    proxy.ask_admin("POST /purge?url=/openapi.json");
    assert_eq!(is_named(), [false; 2]);
    origin.set("/openapi.json", Reply::new(200, "application/json", api));
    eventually("it is named again", || is_named() == [true; 2]);
}

#[test]
fn a_purge_reaches_every_spelling_and_says_what_it_matched() {
    let origin = Origin::start();
    origin.link_pages(&["/caf%C3%A9/"]);
    let proxy = Proxy::ready(&origin, "");
    let purge = |url: &str| proxy.ask_admin(&format!("POST /purge?url={url}")).json();
    let spellings = ["/caf%c3%a9/", "/caf%C3%A9", "/caf%C3%A9/index.html", "/caf%C3%A9/?utm_source=x"];
    for (number, url) in spellings.into_iter().enumerate() {
        let price = format!("It costs €{number} today.");
        origin.set(
            "/caf%C3%A9/",
            Reply::page("Café", &format!("<p>{price}</p>")).with("Cache-Control", "max-age=600"),
        );
        let report = purge(url);
        assert!(report["matched"] == true && report["indexed"][0] == proxy.url("/caf%C3%A9/"), "{report}");
        eventually("the full text follows", || proxy.text("/llms-full.txt").contains(&price));
        assert!(proxy.get("/caf%C3%A9/?ref=mail", &[MD]).text().contains(&price), "{url}");
    }
    assert_eq!(purge("/caf%C3%A9")["cached"], 1);
    assert!(purge("/typo")["matched"] == false && proxy.index()["pages"] == 2);
}

#[test]
fn an_index_that_is_full_or_empty_says_why() {
    let origin = Origin::start();
    origin.link_pages(&["/a", "/b"]);
    let full = Proxy::ready(&origin, "[site.crawl]\nmax_pages = 2");
    assert!(full.index()["problem"].as_str().unwrap().contains("max_pages (2)"));
    assert!(full.ask_admin("POST /purge?url=/new").json()["note"].as_str().unwrap().contains("max_pages"));
    for (settings, words) in
        [("[site.crawl]\nstart = []", "start is empty"), ("exclude = [\"/\"]", "exclude")]
    {
        assert!(Proxy::ready(&origin, settings).index()["problem"].as_str().unwrap().contains(words));
    }
}

#[test]
fn off_loopback_the_owners_report_needs_a_token() {
    let origin = Origin::start();
    for (settings, statuses) in
        [("", [200, 403, 403]), ("public = false", [401; 3]), ("token = \"t\"", [401; 3])]
    {
        let folder = Proxy::folder();
        std::fs::write(
            folder.path().join("edge.toml"),
            Proxy::site(&origin.url(), &format!("[site.audit]\n{settings}")),
        )
        .unwrap();
        let mut command = agentedge(folder.path());
        command.args([
            "serve",
            "--config",
            "edge.toml",
            "--listen",
            "127.0.0.1:0",
            "--admin-listen",
            "0.0.0.0:0",
        ]);
        let mut proxy = Proxy::spawn(folder, command);
        proxy.admin.set_ip([127, 0, 0, 1].into());
        let requests =
            ["GET /_agentcheck?format=json", "POST /_agentcheck?format=json", "GET /_agentcheck?format=zip"];
        assert_eq!(requests.map(|request| proxy.ask_admin(request).status), statuses, "{settings}");
    }
}
