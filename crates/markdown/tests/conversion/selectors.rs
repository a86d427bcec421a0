//! The owner's word: `select`, `remove` and `data-markdown-ignore`.

use agentedge_markdown::{Content, Options, Selector, convert};

use crate::{body_with, full, main_content, options, prose, site};

fn selecting(selector: &str) -> Options {
    let mut options = options(Content::Main);
    options.select = Some(selector.parse().unwrap());
    options
}

fn removing(selector: &str, mut options: Options) -> Options {
    options.remove.push(selector.parse().unwrap());
    options
}

#[test]
fn selectors_match_as_in_css() {
    let html = "<div id=top class='x md:y'><h6 lang=en-GB>a</h6><p data-k='One two'>b<p>c <span>d</span></div><p class=x>e";
    let cases = [
        ("p", "bcde"),
        ("#top > P", "bcd"),
        ("div span, h6", "ad"),
        ("div > span, p.x", "e"),
        (".md\\:y h6 + p", "b"),
        ("h6 ~ p", "bcd"),
        ("[lang|=en], [data-k~=two]", "ab"),
        ("[data-k^='one' i]", "b"),
        ("[data-k$=wo][data-k*='e t']", "b"),
        ("div > :not(h6, [data-k])", "cd"),
        ("div > :first-child, p:nth-of-type(2)", "acd"),
        ("div > *:nth-child(2n + 2)", "b"),
        (":is(h6, span)", "ad"),
    ];
    for (selector, expected) in cases {
        let letters: String =
            body_with(html, selecting(selector)).chars().filter(char::is_ascii_lowercase).collect();
        assert_eq!(letters, expected, "{selector}");
    }
}

#[test]
fn a_wrong_selector_says_why() {
    let cases = [
        ("", "expected an element name"),
        ("main >", "at character 7"),
        ("a,,b", "expected an element name"),
        (".", "a class name"),
        ("[href=/a]", "in quotes"),
        ("[href='a", "expected `'`"),
        ("li:last-child", "`:last-child` is not supported"),
        ("p::before", "pseudo-elements"),
        (":not(a b)", "combinators are not supported"),
        ("p:nth-child(x)", "a position"),
        ("p{", "unexpected `{`"),
    ];
    for (selector, expected) in cases {
        let message = selector.parse::<Selector>().unwrap_err().to_string();
        assert!(message.contains(expected), "{selector}: {message}");
    }
}

#[test]
fn the_owner_outranks_every_heuristic() {
    let html =
        site(&format!("<main>{}<pre class=promo>CODE</pre><p data-markdown-ignore>IGNORED</main>", prose(3)));
    assert!(body_with(&html, selecting("footer")).starts_with("FOOTER"));
    assert!(main_content(&html).contains("CODE"));
    assert!(!body_with(&html, removing(".promo", selecting("main"))).contains("CODE"));
    assert!(!full(&html).contains("IGNORED"));
    assert_eq!(body_with("<p>a <b class=ad>x</b> b", removing(".ad", options(Content::Main))), "a b");
    assert_eq!(body_with("<p>a", removing("p", options(Content::Main))), "");
}

#[test]
fn a_table_stays_aligned_under_the_owners_rules() {
    let html = "<table><tr><th>A<th>B<tr class=r><td class=c>1<td>2<tr><td>3<td><p>4<p id=p>5</table>";
    assert!(body_with(html, removing(".c", options(Content::Main))).contains("\n| | 2 |\n"));
    assert_eq!(body_with(html, selecting(".r")), "| A | B |\n| --- | --- |\n| 1 | 2 |");
    assert_eq!(body_with(html, selecting("#p")), "5");
}

#[test]
fn a_select_that_misses_falls_back_and_says_so() {
    let html = site(&format!("<main>{}</main><div id=empty></div>", prose(3)));
    for selector in [".absent", "#empty"] {
        assert_eq!(body_with(&html, selecting(selector)), main_content(&html));
        assert!(convert(html.as_bytes(), selecting(selector)).unwrap().1.select_missed);
    }
    assert!(!convert(html.as_bytes(), selecting("main")).unwrap().1.select_missed);
    assert_eq!(body_with(format!("{}<p id=late>Late", prose(1500)), selecting("#late")), "Late");
}

#[test]
fn explanations_give_selectors_that_work() {
    let boxes =
        format!("<div class=box>{}</div><div class=box><nav><a href=/n>NEXT page</a></nav></div>", prose(6));
    let html = site(&format!("<main>{boxes}<p class=ad>An advert</main>"));
    let mut options = removing(".ad", options(Content::Main));
    options.explain = true;
    let dropped = convert(html.as_bytes(), options).unwrap().1.dropped;

    let selectors: Vec<&str> = dropped.iter().map(|part| part.selector.as_str()).collect();
    let expected = [
        "body > main > p.ad",
        "body > header.site-header",
        "body > main > div.box:nth-child(2)",
        "body > div.cookie-banner",
        "body > footer",
    ];
    assert_eq!(selectors, expected);
    assert_eq!((dropped[0].reason.as_str(), dropped[0].words), ("matches `.ad` in `remove`", 2));
    assert_eq!((dropped[2].reason.as_str(), dropped[2].excerpt.as_str()), ("navigation", "NEXT page"));
    for part in &dropped {
        let first_word = part.excerpt.split(' ').next().unwrap();
        let selected = body_with(&html, selecting(&part.selector));
        assert!(selected.contains(first_word) && !selected.contains("Firing"), "{part:?}");
    }
}
