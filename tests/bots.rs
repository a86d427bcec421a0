//! Bot access control. Lists, keys and DNS come from mocks on loopback; the vendors' are never turned on.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::support::{BROWSER, Dns, Message, Origin, Proxy, Reply, eventually, exchange};

const BEHIND_PROXY: &str = "trusted_proxies = [\"127.0.0.1\"]";
const AGENT: &str = "https://bot.example";

fn as_bot(proxy: &Proxy, target: &str, token: &str) -> Message {
    proxy.get(target, &[("User-Agent", &format!("Mozilla/5.0 (compatible; {token}/1.0)"))])
}

fn status_from(proxy: &Proxy, token: &str, forwarded_for: &str) -> u16 {
    proxy.get("/", &[("User-Agent", token), ("X-Forwarded-For", forwarded_for)]).status
}

fn times(proxy: &Proxy, label: &str) -> f64 {
    proxy.metric("bot_requests_total", label)
}

#[test]
fn by_default_every_bot_is_served_and_counted() {
    let origin = Origin::start();
    let proxy = Proxy::start(&origin, "");
    assert!(as_bot(&proxy, "/", "GPTBot").is_markdown());
    assert!(as_bot(&proxy, "/", "Googlebot").is_html());
    assert!(proxy.get("/", &[BROWSER, ("User-Agent", "Firefox/140")]).is_html());
    assert!(!proxy.text("/robots.txt").contains("GPTBot"));

    let series = r#"bot="GPTBot",class="ai_train",decision="allowed",representation="markdown""#;
    eventually("both are counted", || times(&proxy, r#"verification="unverifiable""#) == 2.0);
    assert_eq!((times(&proxy, series), times(&proxy, "")), (1.0, 2.0));
}

#[test]
fn one_policy_drives_the_refusals_and_robots_txt() {
    let origin = Origin::start();
    origin.set("/robots.txt", Reply::text("User-agent: *\nDisallow: /cart\n\nUser-agent: CCBot\nAllow: /\n"));
    let policy = r#"exclude = ["/account/**"]
        [site.bots]
        ai_train = "block"
        ai_search = "block"
        rules = { ClaudeBot = "allow" }
        crawlers = [{ token = "KilnBot", class = "ai_train" }, { token = "KilnHelper", class = "ai_user" }]"#;
    let proxy = Proxy::ready(&origin, policy);

    for token in ["GPTBot", "CCBot", "PerplexityBot", "KilnBot"] {
        for target in ["/", "/index.md", "/llms-full.txt", "/account/a", "/robots.txt/../", "/?/robots.txt"] {
            let refusal = as_bot(&proxy, target, token);
            assert_eq!(
                (refusal.status, &*refusal.header("cache-control")),
                (403, "no-store"),
                "{token} {target}"
            );
        }
    }
    for request_line in ["POST /mcp", "POST /robots.txt"] {
        assert_eq!(exchange(proxy.address, request_line, &[("User-Agent", "GPTBot")], b"{}").status, 403);
    }
    assert!(origin.visits().is_empty());

    let file = as_bot(&proxy, "/robots.txt", "GPTBot").text();
    let robots = agentedge_discovery::robots::Robots::parse(file.as_bytes());
    for token in ["GPTBot", "CCBot", "PerplexityBot", "KilnBot", "Google-Extended"] {
        assert!(!robots.allows(token, "/"), "{token} in {file}");
    }
    for token in ["ClaudeBot", "ChatGPT-User", "Googlebot", "bingbot", "KilnHelper"] {
        assert!(robots.allows(token, "/") && !robots.allows(token, "/cart"), "{token} in {file}");
        assert_eq!(as_bot(&proxy, "/", token).status, 200, "{token}");
    }
    assert!(as_bot(&proxy, "/", "KilnHelper").is_markdown());
    assert_eq!(times(&proxy, r#"bot="KilnBot",class="ai_train",decision="blocked""#), 6.0);
}

#[test]
fn a_reload_changes_the_policy_and_the_access_log_names_the_bot() {
    let origin = Origin::start();
    let site = "exclude = ['/reset/**']\nbots.ai_train = 'allow'";
    let mut proxy = Proxy::start_with("access_log = 'json'", &origin, site);
    assert!(!proxy.text("/robots.txt").contains("GPTBot"));
    assert_eq!(as_bot(&proxy, "/", "GPTBot").status, 200);
    proxy.edit_settings("'allow'", "'block'");
    assert!(proxy.reload());
    assert!(proxy.text("/robots.txt").contains("GPTBot"));
    assert_eq!(as_bot(&proxy, "/reset/SECRET", "GPTBot").status, 403);

    proxy.terminate();
    assert!(proxy.wait().success());
    let lines = proxy.access_log();
    let refused = lines.iter().find(|line| line["status"] == 403).unwrap();
    assert_eq!(
        ["bot", "bot_class", "verification", "path"].map(|field| &refused[field]),
        ["GPTBot", "ai_train", "unverifiable", "[excluded]"]
    );
}

#[test]
fn the_operators_own_robots_txt_states_the_policy_too() {
    let (origin, folder) = (Origin::start(), Proxy::folder());
    std::fs::write(folder.path().join("robots"), "User-agent: *\nDisallow: /x\n").unwrap();
    let site = "files = [{ path = '/robots.txt', file = 'robots' }]\nbots.rules.CCBot = 'block'";
    let proxy = Proxy::in_folder(folder, &Proxy::site(&origin.url(), site));
    proxy.wait_until_ready();
    assert_eq!(proxy.text("/robots.txt"), "User-agent: *\nDisallow: /x\n\nUser-agent: CCBot\nDisallow: /\n");
}

#[test]
fn the_origins_rules_for_a_bot_cover_our_urls_for_the_same_text() {
    let origin = Origin::start();
    origin.link_pages(&["/hid/", "/open"]);
    origin.set("/robots.txt", Reply::text("User-agent: GPTBot\nDisallow: /hid/\n"));
    let proxy = Proxy::ready(&origin, "");
    assert!(
        proxy.text("/hid.md").contains("text of /hid/")
            && proxy.text("/llms-full.txt").contains("text of /hid/")
    );

    let file = proxy.text("/robots.txt");
    let robots = agentedge_discovery::robots::Robots::parse(file.as_bytes());
    for target in ["/hid.md", "/hid/index.md", "/llms-full.txt", "/mcp", "/a2a"] {
        assert!(!robots.allows("GPTBot", target) && robots.allows("ClaudeBot", target), "{target} in {file}");
    }
    assert!(robots.allows("GPTBot", "/open.md"), "{file}");
}

#[test]
fn a_bot_over_its_rate_is_told_when_to_return() {
    let origin = Origin::start();
    let proxy = Proxy::start(&origin, "[site.bots]\nai_train = \"2/hour\"");
    assert_eq!([(); 3].map(|()| as_bot(&proxy, "/", "GPTBot").status), [200, 200, 429]);
    let wait: u64 = as_bot(&proxy, "/", "GPTBot").header("retry-after").parse().unwrap();
    assert!((1500..=1800).contains(&wait), "{wait}");
    assert_eq!(as_bot(&proxy, "/robots.txt", "GPTBot").status, 200);
    assert_eq!(as_bot(&proxy, "/", "ClaudeBot").status, 200);
}

#[test]
fn an_address_is_believed_only_from_a_trusted_proxy() {
    let origin = Origin::start();
    let start = |top: &str| {
        let folder = Proxy::folder();
        std::fs::write(folder.path().join("list.txt"), "192.0.2.0/24").unwrap();
        let site =
            "[site.bots]\nimpostors = 'block'\ncrawlers = [{ token = 'GPTBot', addresses = 'list.txt' }]";
        Proxy::in_folder(folder, &format!("{top}\n{}", Proxy::site(&origin.url(), site)))
    };
    assert_eq!(status_from(&start(""), "GPTBot", "192.0.2.1"), 403);
    let proxy = start(BEHIND_PROXY);
    assert_eq!(status_from(&proxy, "GPTBot", "203.0.113.1, 192.0.2.1"), 200);
    assert_eq!(status_from(&proxy, "GPTBot", "192.0.2.1, 203.0.113.1"), 403);
    assert_eq!(status_from(&proxy, "ClaudeBot", "203.0.113.1"), 200);
    assert_eq!(status_from(&proxy, "Firefox", "203.0.113.1"), 200);
}

#[test]
fn a_fetched_list_follows_changes_and_outlasts_bad_answers_and_a_restart() {
    let (origin, vendor, elsewhere) = (Origin::start(), Origin::start(), Origin::start());
    let list = |network: &str| Reply::text(format!(r#"{{"prefixes":[{{"ipv4Prefix":"{network}"}}]}}"#));
    vendor.set("/list", list("203.0.113.0/24"));
    let site = format!(
        "[site.bots]\nimpostors = 'block'\nverify.refresh = '200ms'\ncrawlers = [{{ token = 'GPTBot', addresses = '{}/list' }}]",
        vendor.url()
    );
    let settings = format!("{BEHIND_PROXY}\n{}", Proxy::site(&origin.url(), &site));
    let statuses =
        |proxy: &Proxy| ["192.0.2.1", "203.0.113.1"].map(|from| status_from(proxy, "GPTBot", from));
    let proxy = Proxy::in_folder(Proxy::folder(), &settings);
    eventually("the list is read", || statuses(&proxy) == [403, 200]);
    vendor.set("/list", list("192.0.2.0/24").compressed("gzip"));
    eventually("the change is read", || statuses(&proxy) == [200, 403]);

    let oversized = Reply::text("203.0.113.1\n".repeat(400_000));
    for bad in [
        list("203.0.113.0/24").status(500),
        Reply::html("Hello"),
        oversized,
        Reply::redirect(302, &elsewhere.url()),
    ] {
        vendor.set("/list", bad);
        let before = vendor.times_crawled("/list");
        eventually("it is read twice more", || vendor.times_crawled("/list") > before + 1);
        assert_eq!(statuses(&proxy), [200, 403]);
    }
    assert!(elsewhere.crawled().is_empty() && proxy.log().contains("addresses cannot be read"));
    assert!(proxy.metric("bot_proof_reads_total", r#"kind="addresses",outcome="failed""#) >= 4.0);

    assert_eq!(statuses(&Proxy::in_folder(proxy.kill(), &settings)), [200, 403]);
}

#[test]
fn a_reverse_name_counts_only_under_the_vendors_domain_and_if_it_leads_back() {
    let (origin, dns) = (Origin::start(), Dns::start());
    let cases = [
        ("192.0.2.1", "a.crawl.example", "192.0.2.1", "verified"),
        ("2001:db8::1", "b.crawl.example", "2001:db8::1", "verified"),
        ("192.0.2.2", "c.crawl.example", "192.0.2.200", "failed"),
        ("192.0.2.3", "a.notcrawl.example", "192.0.2.3", "failed"),
        ("192.0.2.4", "crawl.example.other.example", "192.0.2.4", "failed"),
    ];
    for (address, name, leads_to, _) in cases {
        dns.reverse(address, name);
        dns.forward(name, leads_to);
    }
    dns.fail_for("192.0.2.6");
    dns.stay_silent_for("192.0.2.7");
    let site = format!(
        "[site.bots]\nimpostors = 'block'\nverify = {{ reverse_dns = true, resolver = '{}' }}\n\
         crawlers = [{{ token = 'KilnBot', class = 'other', domains = ['crawl.example'] }}]",
        dns.address
    );
    let proxy = Proxy::start_with(BEHIND_PROXY, &origin, &site);
    assert_eq!(
        [status_from(&proxy, "Firefox", "192.0.2.9"), status_from(&proxy, "GPTBot", "192.0.2.9")],
        [200; 2]
    );
    assert!(dns.asked().is_empty());

    let decided = cases.map(|(address, .., outcome)| (address, outcome));
    let nameless = [("192.0.2.5", "failed"), ("192.0.2.6", "unverifiable"), ("192.0.2.7", "unverifiable")];
    for (address, outcome) in decided.into_iter().chain(nameless) {
        let label = format!("verification=\"{outcome}\"");
        let (before, status) = (times(&proxy, &label), if outcome == "failed" { 403 } else { 200 });
        eventually(address, || {
            status_from(&proxy, "KilnBot", address) == status && times(&proxy, &label) > before
        });
    }
    let asked_about = |name: &str| dns.asked().iter().filter(|asked| *asked == name).count();
    let before = asked_about("5.2.0.192.in-addr.arpa");
    assert_eq!(status_from(&proxy, "KilnBot", "192.0.2.5"), 403);
    assert_eq!((asked_about("5.2.0.192.in-addr.arpa"), asked_about("a.notcrawl.example")), (before, 0));
}

/// A browser-like request, signed for `authority` and sent with it as its Host.
fn signed_status(proxy: &Proxy, key: &Ed25519KeyPair, authority: &str, seconds_left: i64) -> u16 {
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs() as i64;
    let input = format!(
        r#"("@authority" "signature-agent";key="a");created={};expires={};keyid="one";tag="web-bot-auth""#,
        now - 600,
        now + seconds_left
    );
    let base = format!(
        "\"@authority\": {authority}\n\"signature-agent\";key=\"a\": {AGENT:?}\n\"@signature-params\": {input}"
    );
    let headers = [
        BROWSER,
        ("Host", authority),
        ("Signature-Agent", &format!("a={AGENT:?}")),
        ("Signature-Input", &format!("a={input}")),
        ("Signature", &format!("a=:{}:", STANDARD.encode(key.sign(base.as_bytes())))),
    ];
    proxy.get("/", &headers).status
}

#[test]
fn a_signature_is_checked_against_keys_fetched_over_https() {
    let [key, other_key] = [1, 2].map(|seed| Ed25519KeyPair::from_seed_unchecked(&[seed; 32]).unwrap());
    let certified = rcgen::generate_simple_self_signed(["keys.example".to_owned()]).unwrap();
    let private = rustls::pki_types::PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
    #[expect(deprecated, reason = "its successor is aws-lc, which needs cmake")]
    let tls = rustls::ServerConfig::builder();
    let tls = Arc::new(
        tls.with_no_client_auth().with_single_cert(vec![certified.cert.der().clone()], private).unwrap(),
    );
    let directory = Origin::start_with(move |stream| {
        rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), stream)
    });
    let x = URL_SAFE_NO_PAD.encode(key.public_key());
    directory.set(
        "/keys",
        Reply::text(format!(r#"{{"keys":[{{"kty":"OKP","crv":"Ed25519","kid":"one","x":"{x}"}}]}}"#)),
    );

    // Only the mock knows these names, so a fetch that arrives went to the address that it gave.
    let (origin, dns) = (Origin::start(), Dns::start());
    let start = |host: &str| {
        dns.forward(host, "127.0.0.1");
        let site = format!(
            "public_url = 'https://kiln.example'\naliases = ['www.kiln.example']\n\
             [site.bots]\nimpostors = 'block'\nverify.resolver = '{}'\n\
             crawlers = [{{ token = 'KilnAgent', class = 'ai_user', signature_agent = '{AGENT}', keys = 'https://{host}:{}/keys' }}]",
            dns.address,
            directory.address.port()
        );
        let folder = Proxy::folder();
        std::fs::write(folder.path().join("ca.pem"), certified.cert.pem()).unwrap();
        Proxy::in_folder(folder, &Proxy::site(&origin.url(), &site))
    };
    let proxy = start("keys.example");
    eventually("the keys are read", || proxy.metric("bot_proof_reads_total", "outcome=\"ok\"") > 0.0);
    assert_eq!(directory.crawled()[0].header("host"), format!("keys.example:{}", directory.address.port()));
    for authority in ["kiln.example", "www.kiln.example"] {
        assert_eq!(signed_status(&proxy, &key, authority, 600), 200);
    }
    assert!(origin.last_visit().header("signature-input").contains("web-bot-auth"));
    assert_eq!(signed_status(&proxy, &key, "other.example", 600), 403);
    assert_eq!(signed_status(&proxy, &key, "kiln.example", -300), 403);
    assert_eq!(signed_status(&proxy, &other_key, "kiln.example", 600), 403);
    eventually("all are counted", || times(&proxy, "bot=\"KilnAgent\"") == 5.0);
    assert_eq!(times(&proxy, "verification=\"verified\""), 2.0);

    let misnamed = start("wrong.example");
    eventually("the certificate is refused", || misnamed.log().contains("certificate is not trusted"));
    assert_eq!(signed_status(&misnamed, &other_key, "kiln.example", 600), 200);
}
