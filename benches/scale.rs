//! What idle connections, reloads, 500 sites and 100,000 pages cost. Linux only.
//!
//! `AGENTEDGE_BINARY=$PWD/target/dist/agentedge cargo bench --profile dev --bench scale [-- PART...]`
//!
//! The parts are `connections`, `websocket`, `sites` and `pages`.
#![allow(clippy::unwrap_used, reason = "like a test, it fails by panicking")]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::thread::sleep;
use std::time::{Duration, Instant};

use support::*;

const CONNECTIONS: usize = 5000;
const RELOADS: usize = 20;
const PAGES: usize = 100_000;
const IN_A_SITEMAP: usize = 10_000;
const SECTIONS: usize = 100;
const SUMMARY: &str = "We have built kilns in the valley for forty years.";
const SECOND: Duration = Duration::from_secs(1);

fn cpu_seconds(proxy: &Proxy) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", proxy.id())).unwrap();
    stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn wait_for_all_sites(proxy: &Proxy) {
    while proxy.ask_admin("GET /readyz?wait=1h").status != 200 {
        sleep(SECOND / 4);
    }
}

fn sites(origin: &Origin, count: usize) -> String {
    let site = |number| format!("public_url = \"https://{number}.kiln.example\"\nname = \"Kilns 0\"");
    (0..count).map(|number| Proxy::site(&origin.url(), &site(number))).collect()
}

fn idle_connections() {
    let origin = Origin::start();
    let proxy = Proxy::ready(&origin, "");
    let open = |_| {
        let mut connection = connect(proxy.address);
        send(&mut connection, "GET /", &[BROWSER], b"");
        assert!(read_response(&mut connection, false).complete);
        connection
    };
    open(0);
    let before = proxy.process_status("VmRSS");
    let held: Vec<_> = (0..CONNECTIONS).map(open).collect();
    println!("an idle connection: {:.1} KiB", (proxy.process_status("VmRSS") - before) / held.len() as f64);
}

/// Each reload changes every site, and each generation has a WebSocket.
fn reloads_under_websockets() {
    let origin = Origin::start();
    origin.set("/socket", Reply::websocket(|wire| wire.read_exact(&mut [0])));
    let proxy = Proxy::in_folder(Proxy::folder(), &sites(&origin, 20));
    wait_for_all_sites(&proxy);
    let reload = |round: usize| {
        let mut socket = connect(proxy.address);
        let headers = [("Host", "0.kiln.example"), ("Upgrade", "websocket"), ("Connection", "Upgrade")];
        send(&mut socket, "GET /socket", &headers, b"");
        assert_eq!(read_response(&mut socket, false).status, 101);
        (0..20).for_each(|_| {
            proxy.edit_settings(&format!("Kilns {round}\""), &format!("Kilns {}\"", round + 1))
        });
        assert!(proxy.reload());
        sleep(SECOND / 2);
        socket
    };
    let (_first, before) = (reload(0), proxy.process_status("VmRSS"));
    let held: Vec<_> = (1..=RELOADS).map(reload).collect();
    let kept = (proxy.process_status("VmRSS") - before) / 1024.0 / held.len() as f64;
    println!("a reload of 20 sites under a WebSocket: {kept:.2} MiB");
}

fn many_sites() {
    let origin = Origin::start();
    let report = |when: &str, proxy: &Proxy| {
        let (cpu, memory) = (cpu_seconds(proxy), proxy.process_status("VmRSS") / 1024.0);
        println!(
            "500 sites, {when}: {cpu:.2} s of CPU, {memory:.0} MiB, {} threads",
            proxy.process_status("Threads")
        );
    };
    let mut folder = Proxy::folder();
    for start in ["first start", "restart"] {
        let proxy = Proxy::in_folder(folder, &sites(&origin, 500));
        report(&format!("{start}, serving"), &proxy);
        wait_for_all_sites(&proxy);
        sleep(3 * SECOND);
        report(&format!("{start}, all surveyed"), &proxy);
        folder = proxy.kill();
    }
}

fn target(number: usize) -> String {
    format!("/section-{}/kiln-{number}/", number % SECTIONS)
}

fn large_origin() -> Origin {
    let origin = Origin::start();
    let maps = (0..PAGES / IN_A_SITEMAP).map(|map| {
        let entry = |number| format!("<url><loc>{}{}</loc></url>", origin.url(), target(number));
        let entries: String = (map * IN_A_SITEMAP..(map + 1) * IN_A_SITEMAP).map(entry).collect();
        origin
            .set(&format!("/{map}.xml"), Reply::new(200, "text/xml", format!("<urlset>{entries}</urlset>")));
        format!("Sitemap: {}/{map}.xml\n", origin.url())
    });
    origin.set("/robots.txt", Reply::text(maps.collect::<String>()));
    origin.set("/", Reply::page("Kiln Works", &format!("<p>{SUMMARY}</p>")));
    origin.on("*", |request| {
        let number =
            request.target.rsplit_once("/kiln-").and_then(|(_, it)| it.strip_suffix('/')?.parse().ok());
        let Some::<usize>(number) = number else { return Reply::error(404) };
        let text = format!(
            "<p>Kiln {number} holds {} litres, and fires stoneware.</p>{}",
            number * 7,
            long_text(1000)
        );
        Reply::page(&format!("Kiln model {number}"), &text).with("ETag", "\"1\"")
    });
    origin
}

/// The files that may hold a page's title.
fn listings(proxy: &Proxy) -> Vec<String> {
    let mut paths = ["/llms-full.txt", "/AGENTS.md", "/sitemap.md", "/llms.txt"].map(String::from).to_vec();
    let mut read = paths.len() - 1;
    while let Some(path) = paths.get(read) {
        let text = proxy.text(path);
        let linked = text.split("](https://kiln.example").filter_map(|rest| Some(rest.split_once(')')?.0));
        let new: Vec<_> =
            linked.filter(|it| it.ends_with(".txt") && !it.contains("full")).map(str::to_owned).collect();
        paths.extend(new.into_iter().filter(|it| !paths.contains(it)).collect::<Vec<_>>());
        read += 1;
    }
    paths
}

fn files_with(proxy: &Proxy, files: &[String], words: &str) -> Vec<String> {
    let has_words = |text: String| text.split(words).skip(1).any(|rest| !rest.starts_with(char::is_numeric));
    files.iter().filter(|file| has_words(proxy.text(file))).cloned().collect()
}

/// Takes a page off the origin, and times `tell`.
fn withdraw(origin: &Origin, page: &str, tell: impl FnOnce()) -> Duration {
    sleep(8 * SECOND);
    origin.set(page, Reply::error(410));
    let began = Instant::now();
    tell();
    began.elapsed()
}

fn many_pages() {
    let origin = large_origin();
    let rest = format!(
        "public_url = \"https://kiln.example\"\n[site.crawl]\nrequests_per_second = 100000\nmax_pages = {}",
        PAGES + 1
    );
    let settings = Proxy::site(&origin.url(), &rest);
    let mut proxy = Proxy::in_folder(Proxy::folder(), &settings);
    wait_for_all_sites(&proxy);
    println!("{} pages in {:.0} MiB", proxy.index()["pages"], proxy.process_status("VmRSS") / 1024.0);
    let files = listings(&proxy);

    // The files also quote the title of the first of a section, and the home page gives the site's summary.
    let cases = [521, 50_022, 77_777, 20].map(|number| (target(number), format!("Kiln model {number}")));
    for (page, words) in cases.into_iter().chain([("/".to_owned(), SUMMARY.to_owned())]) {
        let having = files_with(&proxy, &files, &words);
        let took = withdraw(&origin, &page, || {
            assert_eq!(proxy.ask_admin(&format!("POST /purge?url={page}")).status, 200);
        });
        assert!(!having.is_empty() && files_with(&proxy, &having, &words).is_empty());
        println!("a purge of {page} leaves all {} files that had it: {took:.2?}", having.len());
    }
    let (page, words) = (target(33_333), "Kiln model 33333");
    let having = files_with(&proxy, &files, words);
    let took = withdraw(&origin, &page, || {
        assert_eq!(proxy.get(&page, &[BROWSER]).status, 410);
        eventually("the page has left", || files_with(&proxy, &having, words).is_empty());
    });
    println!(
        "from a visitor's 410 until the page has left all {} files that had it: {took:.2?}",
        having.len()
    );

    sleep(10 * SECOND);
    let before = cpu_seconds(&proxy);
    assert!(proxy.reload());
    sleep(5 * SECOND);
    println!("a reload that changes nothing, and the next 5 s: {:.2} s of CPU", cpu_seconds(&proxy) - before);

    for _ in 0..3 {
        proxy.terminate();
        proxy.wait();
        let (folder, began) = (proxy.kill(), Instant::now());
        proxy = Proxy::in_folder(folder, &settings);
        eventually("the files are served", || proxy.text("/llms.txt").contains("/llms/"));
        println!("files are served after a restart: {:.2?}", began.elapsed());
    }
}

fn main() {
    allow_more_descriptors();
    let asked: Vec<String> = std::env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
    let parts: [(&str, fn()); 4] = [
        ("connections", idle_connections),
        ("websocket", reloads_under_websockets),
        ("sites", many_sites),
        ("pages", many_pages),
    ];
    parts
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|it| it == name))
        .for_each(|(_, run)| run());
}
