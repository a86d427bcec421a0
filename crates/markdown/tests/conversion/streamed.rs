//! React's and Next.js's streamed segments.

use crate::{check, main_content, page, prose, site};

fn boundary(id: u8, fallback: &str) -> String {
    format!("<!--$?--><template id=\"B:{id}\"></template>{fallback}<!--/$-->")
}

fn segment(id: u8, content: &str) -> String {
    format!("<div hidden id=\"S:{id}\">{content}</div><script>$RC(\"B:{id}\",\"S:{id}\")</script>")
}

#[test]
fn a_segment_replaces_its_fallback() {
    let waiting = boundary(0, "Wait");
    let nested_fallback = boundary(0, "<p>Wait<!--$-->more<!--/$--></p>still");
    check(&[
        (&format!("<main>{waiting}</main>{}", segment(0, "<h1>Kiln</h1>")), "# Kiln"),
        (
            &format!("<p>a</p>{nested_fallback}<p>c</p>{}", segment(0, "<div><x-y>b</x-y></div>")),
            "a\n\nb\n\nc",
        ),
        (
            &format!(
                "{waiting}<p>c</p>{}{}",
                segment(0, &format!("<p>a</p>{}", boundary(1, "Wait"))),
                segment(1, "b")
            ),
            "a\n\nb\n\nc",
        ),
        (
            &format!(
                "{waiting}<p>b</p><div hidden id=S:7>a</div><script>$RC=function(){{}};$RC(\"B:0\",\"S:7\")</script>"
            ),
            "a\n\nb",
        ),
        (&format!("{waiting}<p>The segment never came.</p>"), "Wait\n\nThe segment never came."),
        (&format!("{waiting}{}", segment(0, &format!("a {}", boundary(0, "again")))), "a again"),
    ]);
}

#[test]
fn rows_go_back_into_their_table() {
    let expected = "| A | B |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |";
    let table = |hole: &str| {
        format!(
            "<table><tbody><tr><th>A</th><th>B</th></tr>{hole}<tr><td>3</td><td>4</td></tr></tbody></table>"
        )
    };
    let rows = "<table hidden><tbody id=\"S:1\"><tr><td>1</td><td>2</td></tr></tbody></table>";
    check(&[
        (&(table(&boundary(1, "<tr><td>Wait</td></tr>")) + rows), expected),
        (
            &(table("<template id=\"P:1\"></template>") + rows + "<script>$RS(\"S:1\",\"P:1\")</script>"),
            expected,
        ),
    ]);
}

#[test]
fn segments_past_the_memory_bound_are_appended() {
    let filler = format!("<i data-x='{}'></i>", "x".repeat(10_000)).repeat(450);
    let html = site(&format!("<main>{}{}</main>", prose(3), boundary(0, "Wait")))
        + &filler
        + &segment(0, "<p>LATE</p>");
    assert!(main_content(&html).ends_with("LATE"));

    let cut = format!(
        "{}{}",
        site(&format!("<main>{}{}</main>", prose(6), boundary(0, "Wait"))),
        segment(0, &format!("<p>FIRST</p>{filler}<p>LAST</p>"))
    );
    assert!(main_content(&cut).ends_with("FIRST\n\nLAST"));
}

#[test]
fn metadata_in_a_segment_counts() {
    let late = "<title>Late</title><link rel=canonical href=/late><meta name=robots content=noindex>";
    let page = page(&format!("<body>{}<p>a</p>{}", boundary(0, ""), segment(0, late)));
    assert_eq!(page.title.as_deref(), Some("Late"));
    assert_eq!(page.canonical.unwrap().path(), "/late");
    assert!(page.noindex);
}

#[test]
fn a_streamed_error_is_a_status() {
    let failing =
        |digest: &str| page(&format!("{}<script>$RX(\"B:0\",\"{digest}\")</script>", boundary(0, "Wait")));
    assert!(failing("NEXT_HTTP_ERROR_FALLBACK;404").not_found);
    assert!(failing("NEXT_NOT_FOUND").not_found);
    assert!(!failing("BAILOUT_TO_CLIENT_SIDE_RENDERING").not_found);
    assert!(
        page("<!--$!--><template data-dgst='NEXT_HTTP_ERROR_FALLBACK;404'></template><!--/$-->").not_found
    );

    let moved = failing("NEXT_REDIRECT;replace;/new?a=1\\u0026b=2;307;");
    assert_eq!(moved.redirect.unwrap().as_str(), "https://example.com/new?a=1&b=2");
    assert!(!moved.not_found);

    let about_errors = format!("{}<pre>$RX(\"B:0\",\"NEXT_NOT_FOUND\")</pre>", boundary(0, "Wait"));
    assert!(!page(&about_errors).not_found);
}
