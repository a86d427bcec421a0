use agentedge_discovery::twin::{advertised, candidates};

#[test]
fn advertises_one_twin_for_each_shape_of_path() {
    for (page, twin) in [
        ("/", "/index.md"),
        ("/a", "/a.md"),
        ("/a/", "/a/index.md"),
        ("/a.html", "/a.html.md"),
        ("/new/?x=1", "/new/index.md?x=1"),
        ("/a?next=/b/", "/a.md?next=/b/"),
    ] {
        assert_eq!(advertised(page), twin);
    }
}

#[test]
fn lists_the_pages_behind_a_twin() {
    assert_eq!(candidates("/a.md?x=1"), ["/a?x=1", "/a/?x=1", "/a.html?x=1"]);
    assert_eq!(candidates("/a/index.md"), ["/a/", "/a", "/a/index.html"]);
    assert_eq!(candidates("/a/index.html.md"), ["/a/index.html", "/a/", "/a"]);
    assert_eq!(candidates("/index.md"), ["/", "/index.html"]);
    assert_eq!(candidates("/a.html.md"), ["/a.html"]);
}

#[test]
fn other_targets_have_no_page_behind_them() {
    for target in ["", "/", "/a", "/.md", "/a/.md", "/a/...md", "/a?file=b.md", "a.md", "/a.md/"] {
        assert!(candidates(target).is_empty(), "{target}");
    }
}

#[test]
fn every_advertised_twin_leads_back_to_its_page() {
    for page in
        ["/", "/index", "/a/index", "/index.html", "/v1.2", "/README.md", "/a.PHP?p=1", "/a//", "/%C3%A9"]
    {
        assert!(candidates(&advertised(page)).iter().take(2).any(|candidate| candidate == page), "{page}");
    }
}
