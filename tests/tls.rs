//! TLS and HTTP/2 on both sides.

use std::net::SocketAddr;

use tokio::io::AsyncReadExt;

use crate::support::*;

const HOME: &str = "https://kiln.example/";
const TLS: &str = "[tls]\nlisten = \"127.0.0.1:0\"
certificates = [{ cert = \"a.pem\", key = \"a.key\" }, { cert = \"b.pem\", key = \"b.key\" }]";

fn start(origin: &Origin, more: &str) -> (Proxy, SocketAddr, [Identity; 2]) {
    let (folder, identities) =
        (Proxy::folder(), [Identity::new("kiln.example"), Identity::new("*.clay.example")]);
    identities.iter().zip(["a", "b"]).for_each(|(identity, stem)| identity.write(folder.path(), stem));
    let site = Proxy::site(&origin.url(), "public_url = \"https://kiln.example\"");
    let proxy = Proxy::in_folder(folder, &format!("{TLS}\n{more}\n{site}"));
    let address = proxy.logged("tls_listen=").parse().unwrap();
    (proxy, address, identities)
}

#[test]
fn certificates_are_chosen_by_name_and_replaced_while_running() {
    let (proxy, address, [kiln, clay]) = start(&Origin::start(), "");
    assert_eq!(kiln.get(address, HOME, &[]).unwrap().status, 200);
    assert_eq!(clay.get(address, "https://shop.clay.example/", &[]).unwrap().status, 200);
    assert!(proxy.metric("tls_certificate_expiry_timestamp_seconds", "a.pem") > 2e9);

    std::fs::copy(proxy.folder.path().join("b.key"), proxy.folder.path().join("a.key")).unwrap();
    assert!(!proxy.reload());
    assert!(proxy.log().contains("is not the key of") && kiln.get(address, HOME, &[]).is_ok());

    let renewed = Identity::new("kiln.example");
    renewed.write(proxy.folder.path(), "a");
    eventually("the renewed certificate is used, with no signal", || renewed.get(address, HOME, &[]).is_ok());
}

#[test]
fn an_http2_client_is_relayed_and_rendered_and_can_tell_a_cut() {
    let origin = Origin::start();
    origin.set("/long", Reply::chunked(html("Long", &long_text(900_000)), true));
    origin.set("/cut", Reply::chunked(html("Cut", &long_text(900_000)), false));
    let (proxy, address, [kiln, _]) = start(&origin, "");
    for accept in [BROWSER, MD] {
        let page = kiln.get(address, HOME, &[accept, ("cookie", "a=1"), ("cookie", "b=2")]).unwrap();
        assert_eq!((page.status, page.is_markdown()), (200, accept == MD));
        let visit = origin.last_visit();
        assert_eq!(visit.all("cookie"), ["a=1; b=2"]);
        assert_eq!(
            [visit.header("x-forwarded-proto"), visit.header("x-forwarded-host")],
            ["https", "kiln.example"]
        );

        let long = kiln.get(address, &format!("{HOME}long"), &[accept]).unwrap();
        assert!(long.complete && long.text().contains("The very end."));
        assert!(!kiln.get(address, &format!("{HOME}cut"), &[accept]).unwrap().complete);
    }
    proxy.get("/", &[]);
    assert_eq!(origin.last_visit().header("x-forwarded-proto"), "http");
}

#[test]
fn plain_requests_can_be_sent_to_https_except_for_acme() {
    let (mut proxy, ..) = start(&Origin::start(), "redirect_http = true");
    let moved = proxy.get("/a?b", &[("Host", "other.example")]);
    assert_eq!((moved.status, moved.header("location").as_str()), (308, "https://kiln.example/a?b"));
    assert_eq!(proxy.get("/.well-known/acme-challenge/x", &[]).status, 404);

    proxy.edit_settings("threads = 2", "threads = 2\naccess_log = \"json\"");
    proxy.edit_settings("public_url", "exclude = [\"/reset/**\"]\npublic_url");
    assert!(proxy.reload() && proxy.get("/reset/SECRET", &[]).status == 308);
    proxy.terminate();
    assert!(proxy.wait().success() && !proxy.log().contains("ERROR"), "{}", proxy.log());
    assert_eq!(proxy.access_log()[0]["path"], "[excluded]");
}

#[test]
fn an_http2_connection_that_never_opens_is_closed() {
    let (_proxy, address, [kiln, _]) = start(&Origin::start(), "[limits]\nclient_timeout = \"300ms\"");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut silent = kiln.connect(address, "kiln.example").await.unwrap();
        assert!(tokio::time::timeout(PATIENCE, silent.read_to_end(&mut Vec::new())).await.is_ok());
    });
}

#[test]
fn an_origin_is_reached_by_http2_under_its_own_authority() {
    let (identity, folder) = (Identity::new("inside.example"), Proxy::folder());
    identity.write(folder.path(), "inside");
    Identity::new("inside.example").write(folder.path(), "wrong");
    let start = |scheme: &str, address: SocketAddr, ca: &str| {
        let upstream = format!("[site.upstream]\naddresses = [\"{address}\"]\nhttp2 = true\n{ca}");
        Proxy::in_folder(folder.clone(), &Proxy::site(&format!("{scheme}://inside.example"), &upstream))
    };
    let (secure, plain) = (http2_origin(Some(&identity)), http2_origin(None));
    for (scheme, address, ca) in [("https", secure.1, "ca_file = \"inside.pem\""), ("http", plain.1, "")] {
        let proxy = start(scheme, address, ca);
        let (page, markdown) = (proxy.get("/a", &[BROWSER]), proxy.get("/a", &[MD]));
        assert!(page.complete && page.text().contains("inside.example/a"), "{}", page.text());
        assert!(markdown.is_markdown() && !markdown.text().contains("incomplete"), "{}", markdown.text());
    }
    for ca in ["ca_file = \"wrong.pem\"", ""] {
        assert!(start("https", secure.1, ca).text("/").contains("certificate is not trusted"), "{ca}");
    }
}

#[test]
fn sigterm_waits_for_a_slow_http2_reader() {
    let (origin, length) = (Origin::start(), 300_000);
    origin.set("/file", Reply::text(vec![b'a'; length]));
    let (mut proxy, address, [kiln, _]) = start(&origin, "");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let (mut client, connection) =
            h2::client::handshake(kiln.connect(address, "kiln.example").await.unwrap()).await.unwrap();
        tokio::spawn(connection);
        let request = http::Request::get(format!("{HOME}file")).body(()).unwrap();
        let mut body = client.send_request(request, true).unwrap().0.await.unwrap().into_body();
        proxy.terminate();
        let mut received = 0;
        while let Some(data) = body.data().await {
            tokio::time::sleep(std::time::Duration::from_millis(60)).await;
            let bytes = data.unwrap().len();
            let _ = body.flow_control().release_capacity(bytes);
            received += bytes;
        }
        assert_eq!(received, length);
    });
    assert!(proxy.wait().success());
}
