use agentedge_discovery::doors::{Door, DoorKind, PROBES, dedupe, recognise};

use crate::support::{door, url};

fn found(path: &str, body: &str) -> Vec<Door> {
    recognise(path, body.as_bytes(), &url("/"))
}

#[test]
fn reads_mcp_cards_of_each_generation() {
    for (path, body) in [
        (
            "/mcp/server-card",
            r#"{"name":"example.kiln/shop","title":"Shop","remotes":[{"url":"https://kiln.example/mcp"}]}"#,
        ),
        (
            "/.well-known/mcp/server-card.json",
            r#"{"serverInfo":{"name":"Shop"},"transport":{"endpoint":"/mcp"}}"#,
        ),
        ("/.well-known/mcp.json", r#"{"servers":[{"name":"Shop","url":"/mcp"},{"url":"/mcp"}]}"#),
    ] {
        let expected =
            Door { name: Some("Shop".to_owned()), card: Some(url(path)), ..door(DoorKind::Mcp, "/mcp") };
        assert_eq!(found(path, body), [expected]);
    }
}

#[test]
fn reads_the_other_documents() {
    let agent = r#""name":"Ask","description":"Answers","version":"1","skills":[]"#;
    for (path, body, kind, at) in [
        (
            "/.well-known/agent-card.json",
            &*format!(r#"{{{agent},"supportedInterfaces":[{{"url":"/a2a"}}]}}"#),
            DoorKind::A2a,
            "/a2a",
        ),
        ("/.well-known/agent.json", &format!(r#"{{{agent},"url":"/a2a"}}"#), DoorKind::A2a, "/a2a"),
        (
            "/openapi.json",
            "\u{feff}{\"openapi\":\"3.1.0\",\"info\":{\"title\":\"API\"}}",
            DoorKind::OpenApi,
            "",
        ),
        (
            "/.well-known/ucp",
            r#"{"ucp":{"version":"2026-08-25","services":{},"payment_handlers":{}}}"#,
            DoorKind::Ucp,
            "",
        ),
        (
            "/.well-known/acp.json",
            r#"{"protocol":{"name":"acp","version":"1","supported_versions":[]},"api_base_url":"/acp","transports":[],"capabilities":{"services":[]}}"#,
            DoorKind::Acp,
            "",
        ),
        (
            "/.well-known/agent-inbox.json",
            r#"{"spec":"x","instance":"/in","item_types":[],"protocols":{}}"#,
            DoorKind::Inbox,
            "",
        ),
        ("/feed/", "<rss><channel><title>News</title></channel></rss>", DoorKind::Feed, ""),
        ("/feed.json", r#"{"version":"https://jsonfeed.org/version/1.1","items":[]}"#, DoorKind::Feed, ""),
    ] {
        let doors: Vec<_> = found(path, body).into_iter().map(|door| (door.kind, door.url)).collect();
        assert_eq!(doors, [(kind, url(if at.is_empty() { path } else { at }))]);
    }
}

#[test]
fn a_catch_all_answer_is_no_door() {
    for path in PROBES {
        for body in [
            "",
            "{}",
            "[]",
            "null",
            r#"{"error":"none","url":"/x"}"#,
            "<!doctype html><title>App</title>",
            "<urlset/>",
        ] {
            assert_eq!(found(path, body), [], "{body} at {path}");
        }
    }
}

#[test]
fn an_address_that_others_cannot_use_is_not_published() {
    for address in [
        "http://127.0.0.1:3000/mcp",
        "http://app/mcp",
        "http://10.0.0.5/",
        "https://{tenant}.kiln.example/",
        "https://me:pw@kiln.example/",
        "javascript:x",
        "",
    ] {
        assert_eq!(
            found("/.well-known/mcp.json", &format!(r#"{{"servers":[{{"url":"{address}"}}]}}"#)),
            [],
            "{address}"
        );
    }
}

#[test]
fn the_first_of_equal_doors_wins() {
    let named = Door { name: Some("First".to_owned()), ..door(DoorKind::Mcp, "/x") };
    let other = door(DoorKind::Api, "/x");
    assert_eq!(dedupe(vec![named.clone(), door(DoorKind::Mcp, "/x"), other.clone()]), [named, other]);
}

#[test]
fn kinds_are_stored_under_their_names() {
    use DoorKind::*;
    for kind in [Mcp, A2a, OpenApi, Feed, OrderLookup, Basket, Ucp, Acp, Inbox, Api] {
        let stored = serde_json::to_value(door(kind, "/x")).unwrap();
        assert_eq!(stored["kind"], kind.name());
        assert_eq!(serde_json::from_value::<Door>(stored).unwrap(), door(kind, "/x"));
    }
}
