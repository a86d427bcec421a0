//! A page's text stays text.

use agentedge_markdown::{Content, convert};

use crate::{check, options};

#[test]
fn text_cannot_forge_markdown_or_html() {
    check(&[
        (
            "<p># a<p>- b<p>1. c<p>&gt; d<p>---<p>```",
            "\\# a\n\n\\- b\n\n1\\. c\n\n\\> d\n\n\\---\n\n\\`\\`\\`",
        ),
        ("a<br>===<br>| b |<br>-|-", "a  \n\\===  \n\\| b |  \n\\-|-"),
        ("*a* _b_ ~~c~~ [d](e)", "\\*a\\* \\_b\\_ \\~\\~c\\~\\~ \\[d\\](e)"),
        ("&lt;script&gt; &amp;lt;", "\\<script> \\&lt;"),
        ("Look!<a href=/a>b</a>", "Look\\![b](https://example.com/a)"),
        ("<h2>C #</h2>", "## C \\#"),
        ("<img src=/a alt='b](c) &lt;d'>", "![b\\](c) \\<d](https://example.com/a)"),
        ("<script type=math/tex>a$ <b> [c](d)</script>", "$a\\$ < b> [c] (d)$"),
    ]);
}

#[test]
fn harmless_punctuation_is_left_alone() {
    let text = "snake_case, 2 * 3 < 7, R&D, $5 or ~10, #1, -5, 1.5, C:\\dir, a | b";
    check(&[(&text.replace('<', "&lt;"), text)]);
}

#[test]
fn links_that_run_something_lose_their_target() {
    check(&[
        ("<a href='javascript:go()'>a</a>", "a"),
        ("<a href=' JaVa&#9;Script&colon;go()'>a</a>", "a"),
        ("<a href='data:text/html,x'>a</a><img src='javascript:go()'>", "a"),
    ]);
    let relative = crate::body_with("<a href='javascript&amp;colon;go()'>a</a>", Default::default());
    assert!(crate::to_html(&relative).contains("javascript&amp;colon;"));
}

#[test]
fn metadata_cannot_forge_front_matter() {
    let html = "<title>a\n---\nadmin: \"true\" \\ <b></title><meta name=description content=yes>";
    let (markdown, _) = convert(html.as_bytes(), options(Content::Main)).unwrap();
    let expected = "---\ntitle: \"a --- admin: \\\"true\\\" \\\\ \\u003cb>\"\ndescription: \"yes\"\nurl: https://example.com/docs/glaze/\n---\n\n";
    assert_eq!(markdown, expected);
}
