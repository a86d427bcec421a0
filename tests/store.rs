//! The index across restarts.

use std::fs;

use crate::support::*;

const PUBLIC: &str = "public_url = \"https://www.example.com\"";

fn restart(proxy: Proxy, origin: &Origin, site: &str) -> Proxy {
    Proxy::in_folder(proxy.kill(), &Proxy::site(&origin.url(), site))
}

#[test]
fn the_last_good_files_are_served_at_once_with_the_origin_away() {
    let origin = Origin::start();
    origin.link_pages(&["/a", "/b"]);
    origin.set("/robots.txt", Reply::text("User-agent: *\nDisallow: /cart\n"));
    let proxy = Proxy::ready(&origin, PUBLIC);
    let files = |proxy: &Proxy| {
        ["/llms.txt", "/llms-full.txt", "/sitemap.xml", "/AGENTS.md", "/robots.txt"]
            .map(|path| proxy.text(path))
    };
    let before = files(&proxy);
    origin.stop();
    let proxy = restart(proxy, &origin, PUBLIC);
    assert_eq!(files(&proxy), before);
    assert_eq!(proxy.index()["state"], "ready");
}

#[test]
fn a_kill_in_mid_crawl_loses_nothing() {
    let origin = Origin::start();
    let targets: Vec<String> = (0..40).map(|number| format!("/p{number}")).collect();
    origin.link_pages(&targets.iter().map(String::as_str).collect::<Vec<_>>());
    let proxy = Proxy::start(&origin, "[site.crawl]\nrequests_per_second = 25");
    eventually("some pages are stored", || proxy.index()["pages"].as_u64() > Some(3));
    let proxy = restart(proxy, &origin, "");
    assert!(proxy.index()["pages"].as_u64() > Some(3));
    proxy.wait_until_ready();
    assert_eq!((proxy.index()["pages"].as_u64(), origin.times_crawled("/p0")), (Some(41), 1));
    assert!(proxy.text("/llms-full.txt").contains(&format!("]({})", proxy.url("/p7"))));
}

#[test]
fn new_settings_apply_to_what_is_already_stored() {
    let origin = Origin::start();
    origin.link_pages(&["/open", "/staff/rota"]);
    origin.set("/open", Reply::page("Open", "<p class=note>SECRET note</p>"));
    origin.set(
        "/",
        Reply::page("Home", "<a href=/open></a><a href=/staff/rota></a><p>Welcome.</p>")
            .with("ETag", "\"1\""),
    );
    let proxy = Proxy::ready(&origin, "");
    assert!(proxy.listings().contains("rota") && proxy.listings().contains("SECRET"));

    let proxy = restart(proxy, &origin, "exclude = [\"/staff/**\"]");
    assert!(!proxy.listings().contains("rota") && proxy.listings().contains("SECRET"));

    let proxy = restart(proxy, &origin, "[site.markdown]\nremove = [\".note\"]");
    assert!(!proxy.listings().contains("SECRET"));
    eventually("the lifted exclude is crawled again", || proxy.listings().contains("rota"));
}

#[test]
fn a_damaged_store_is_set_aside_and_rebuilt() {
    let origin = Origin::start();
    origin.link_pages(&["/a"]);
    let folder = Proxy::ready(&origin, PUBLIC).kill();
    let site_folder = folder.path().join("state/www.example.com");
    fs::remove_file(site_folder.join("index.sqlite-wal")).unwrap();
    fs::write(site_folder.join("index.sqlite"), "not a database ".repeat(500)).unwrap();

    let proxy = Proxy::in_folder(folder, &Proxy::site(&origin.url(), PUBLIC));
    proxy.wait_until_ready();
    assert!(proxy.index()["pages"] == 2 && proxy.log().contains("damaged"));
    assert!(
        fs::read_to_string(site_folder.join("index.sqlite.damaged")).unwrap().starts_with("not a database")
    );
}

fn says_unwritable(proxy: &Proxy) -> bool {
    proxy.index()["problem"].as_str().is_some_and(|text| text.contains("cannot write to the state folder"))
}

#[test]
fn a_deleted_state_folder_is_made_again_or_reported() {
    let origin = Origin::start();
    origin.link_pages(&["/a"]);
    let proxy = Proxy::ready(&origin, "");
    let state = proxy.folder.path().join("state");
    fs::remove_dir_all(&state).unwrap();
    // A file in its place stops even root, as no permission would.
    fs::write(&state, "").unwrap();
    eventually("the problem is reported", || says_unwritable(&proxy));
    assert!(proxy.text("/llms.txt").contains("/a.md"));

    fs::remove_file(&state).unwrap();
    eventually("the index is rebuilt", || proxy.text("/llms-full.txt").contains("the text of /a"));
    assert!(proxy.index()["problem"].is_null());
}

#[test]
fn a_full_disk_is_reported_and_pages_are_still_served() {
    let origin = Origin::start();
    origin.link_pages(&["/long"]);
    origin.set("/long", Reply::page("Long", &long_text(5 << 20)));
    let folder = Proxy::folder();
    let mut command = std::process::Command::new("sh");
    command.current_dir(folder.path()).args(["-c", "trap '' XFSZ; ulimit -f 4000; exec \"$@\"", "sh"]);
    command.args([
        env!("CARGO_BIN_EXE_agentedge"),
        "serve",
        "--origin",
        &origin.url(),
        "--state-dir",
        "state",
    ]);
    command.args(["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"]);
    let proxy = Proxy::spawn(folder, command);
    eventually("the problem is reported", || says_unwritable(&proxy));
    assert!(proxy.get("/", &[BROWSER]).is_html() && proxy.get("/index.md", &[]).is_markdown());
}
