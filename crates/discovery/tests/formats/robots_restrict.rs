use agentedge_discovery::robots::{Restrictions, Robots, restrict};
use agentedge_discovery::twin;

use crate::robots_merge::{random_file, read_strictly};

fn restricted(origin: &str, blocked: &[&str]) -> String {
    let restrictions = Restrictions {
        blocked: blocked.iter().map(|token| token.to_string()).collect(),
        indexer: "agentedge".to_owned(),
        whole_index: vec!["/llms-full.txt".to_owned(), "/mcp$".to_owned()],
    };
    String::from_utf8(restrict(origin.as_bytes(), &restrictions)).unwrap()
}

fn read(file: &str) -> Robots {
    Robots::parse(file.as_bytes())
}

#[test]
fn blocked_crawlers_share_one_group() {
    assert_eq!(
        restricted("", &["GPTBot", "CCBot"]),
        "User-agent: *\nDisallow:\n\nUser-agent: GPTBot\nUser-agent: CCBot\nDisallow: /\n"
    );
    let barred = "User-agent: gptbot\nDisallow: /\n";
    assert_eq!(restricted(barred, &["GPTBot"]), barred);
    assert_eq!(restricted("", &[]), "");
}

#[test]
fn a_block_outranks_the_origins_allow_for_that_crawler_alone() {
    let file = restricted("User-agent: GPTBot\nUser-agent: bingbot\nAllow: /\nAllow: /shop$", &["GPTBot"]);
    for target in ["/", "/shop", "/a"] {
        assert!(!read(&file).allows("GPTBot", target) && read(&file).allows("bingbot", target), "{file}");
    }
}

#[test]
fn every_spelling_of_a_barred_pages_twin_is_barred() {
    let twins =
        ["/hid.md", "/hid/index.md", "/hid/index.html.md", "/hid.html.md", "/index.md", "/hid.php.md"];
    let patterns = [
        "/hid/",
        "/hid/$",
        "/hid$",
        "/hid.html",
        "/hid.html$",
        "/hid/index.html",
        "/$",
        "/*.php$",
        "/hid?x=",
        "/h*d/",
    ];
    for pattern in patterns {
        let origin = format!("User-agent: GPTBot\nAllow: /\nDisallow: {pattern}\n");
        let file = restricted(&origin, &[]);
        let mut barred = 0;
        for twin in twins.into_iter().flat_map(|path| [path.to_owned(), format!("{path}?x=1")]) {
            if twin::candidates(&twin).iter().any(|page| !read(&origin).allows("GPTBot", page)) {
                assert!(!read(&file).allows("GPTBot", &twin), "{twin} in {file}");
                barred += 1;
            }
            assert!(read(&file).allows("bingbot", &twin), "{twin} in {file}");
        }
        assert!(barred > 0 && read(&file).allows("GPTBot", "/other.md"), "{file}");
    }
}

#[test]
fn the_whole_index_is_barred_to_those_who_may_see_less_than_the_indexer() {
    let cases = [
        ("User-agent: GPTBot\nDisallow: /hid", false),
        ("User-agent: GPTBot\nDisallow: /\nAllow: /*.txt$\nAllow: /m", false),
        ("User-agent: *\nDisallow: /a\nAllow: /a/b\nUser-agent: GPTBot\nDisallow: /a", false),
        ("User-agent: *\nDisallow: /a$\nUser-agent: GPTBot\nDisallow: /a", false),
        ("User-agent: *\nDisallow: /a\nUser-agent: agentedge\nDisallow:", false),
        ("User-agent: *\nDisallow: /a\nUser-agent: GPTBot\nDisallow: /a/b", true),
        ("User-agent: *\nDisallow: /a", true),
        ("User-agent: GPTBot\nDisallow: /*.pdf$", true),
        ("User-agent: GPTBot\nDisallow: /a\nAllow: /llms-full.txt\nAllow: /mcp$", true),
    ];
    for (origin, allowed) in cases {
        let file = restricted(origin, &[]);
        for target in ["/llms-full.txt", "/mcp"] {
            assert_eq!(read(&file).allows("GPTBot", target), allowed, "{target} in {file}");
        }
        assert!(read(&file).allows("GPTBot", "/mcp-guide"), "{file}");
    }
}

#[test]
fn a_long_file_is_mirrored_unless_that_pushes_a_rule_out_of_reach() {
    let rules = |count: usize| (0..count).map(|n| format!("Disallow: /f{n}/\n")).collect::<String>();
    let robots = read(&restricted(&format!("User-agent: GPTBot\n{}", rules(3_000)), &[]));
    assert!(!robots.allows("GPTBot", "/f2999.md") && !robots.allows("GPTBot", "/llms-full.txt"));

    let origin = format!("User-agent: GPTBot\n{}", rules(25_000));
    assert_eq!(restricted(&origin, &["CCBot"]), format!("{origin}\nUser-agent: CCBot\nDisallow: /\n"));
}

#[test]
fn no_reader_is_allowed_more_and_only_the_blocked_lose_a_page() {
    let pages = ["/", "/a", "/a/b", "/ab", "/b.pdf", "/b?x=1", "/c"];
    let ours = ["/a.md", "/index.md", "/a/index.md", "/llms-full.txt", "/mcp"];
    for seed in 0..2_000 {
        let origin = random_file(&mut fastrand::Rng::with_seed(seed));
        let file = restricted(&origin, &["GPTBot"]);
        let context = format!("seed {seed}: {origin:?} became {file:?}");
        for reader in [read, read_strictly] {
            let (before, after) = (reader(&origin), reader(&file));
            for token in ["GPTBot", "ClaudeBot", "bingbot", "unnamed"] {
                for target in pages.into_iter().chain(ours) {
                    let (was, is) = (before.allows(token, target), after.allows(token, target));
                    let may_lose = token == "GPTBot" || ours.contains(&target);
                    assert!(was == is || (was && may_lose), "{token} {target}, {context}");
                }
            }
        }
        assert!(
            pages.into_iter().chain(ours).all(|target| !read(&file).allows("GPTBot", target)),
            "{context}"
        );
    }
}
