//! What `Content::Main` keeps and drops.

use crate::{full, main_content, prose, scored_content, site};

#[track_caller]
fn assert_keeps(html: &str, kept: &[&str]) {
    let markdown = main_content(html);
    for text in kept {
        assert!(markdown.contains(text), "{text} is missing from:\n{markdown}");
    }
    for text in ["MENU", "COOKIE", "FOOTER", "DROPPED"] {
        assert!(!markdown.contains(text), "{text} is in:\n{markdown}");
    }
}

/// Checks that `part` is kept before, between and after an article's paragraphs, with and without `<main>`.
#[track_caller]
fn assert_never_dropped(part: &str, kept: &[&str]) {
    let (short, long) = (prose(2), prose(8));
    for content in [format!("{part}{long}"), format!("{long}{part}{short}"), format!("{long}{part}")] {
        assert_keeps(&site(&format!("<main><h1>Firing notes</h1>{content}</main>")), kept);
        assert_keeps(&site(&format!("<div id=page><h1>Firing notes</h1>{content}</div>")), kept);
    }
}

#[test]
fn furniture_goes_unless_all_text_is_asked_for() {
    let related = "<aside><h3>DROPPED posts</h3><ul><li><a href=/a>Ten glazes</a><li><a href=/b>Five kilns</a></ul></aside>";
    let share =
        "<div class=share-buttons><a href=/f>DROPPED Share on Facebook</a> <a href=/t>Tweet</a></div>";
    let html =
        site(&format!("<main><article><h1>Firing notes</h1>{}</article>{share}{related}</main>", prose(6)));
    assert_keeps(&html, &["# Firing notes", "Firing 1 ", "Firing 6 "]);
    assert!(["MENU", "COOKIE", "FOOTER", "DROPPED"].iter().all(|text| full(&html).contains(text)));
}

#[test]
fn code_tables_and_prices_are_never_dropped() {
    assert_never_dropped(
        "<div><header>Studio plan</header><p>Ten firings</p><footer>$49</footer></div>",
        &["Studio plan", "$49"],
    );
    assert_never_dropped(
        "<div class='product product_cat-cookies'><a href=/c>Shortbread</a><p>$3</div>",
        &["Shortbread", "$3"],
    );
    assert_keeps(
        &site(&format!("<div><div><h1>Mug</h1><p class=meta>$12</div><div>{}</div></div>", prose(9))),
        &["# Mug", "$12"],
    );
    assert_never_dropped("<div class='social share'><pre>kiln --on</pre></div>", &["kiln --on"]);
    assert_never_dropped(
        "<div class=sidebar><table><tr><th>Cone<th>Heat<tr><td>6<td>1222</table></div>",
        &["| 6 | 1222 |"],
    );
    assert_never_dropped(
        "<form class=cart><div><a href=/mug>Blue mug</a></div><div>£12</div></form>",
        &["Blue mug", "£12"],
    );
    assert_never_dropped(
        "<aside class=promo><h4>Studio plan</h4><p>49 EUR</p></aside>",
        &["Studio plan", "49 EUR"],
    );
}

#[test]
fn answers_and_panels_are_never_dropped() {
    assert_never_dropped(
        "<div class=accordion><div class=header>Refunds</div><div hidden>No.</div></div>",
        &["Refunds", "No."],
    );
    assert_never_dropped("<details><summary>Refunds</summary>No.</details>", &["Refunds", "No."]);
    assert_never_dropped(
        "<button aria-controls=p>Refunds?</button><div id=p hidden>No.</div>",
        &["Refunds?", "No."],
    );
    assert_never_dropped(
        "<div class=faq><div>Refunds</div><div style='display:none'>No.</div></div>",
        &["Refunds", "No."],
    );
    assert_never_dropped(
        "<div><button>Do you ship abroad?</button><div hidden>No.</div></div>",
        &["abroad?", "No."],
    );
    assert_never_dropped("<div><h3>Do you ship abroad?</h3><p>No.</p></div>", &["abroad?", "No."]);
    assert_never_dropped(
        "<a role=tab>Log in</a><div role=tabpanel hidden>Sign up</div>",
        &["Log in", "Sign up"],
    );
}

#[test]
fn what_stands_between_kept_blocks_stays() {
    let list = "<h2>See also</h2><ul><li><a href=/a>Home</a><li><a href=/b>Contact us</a></ul>";
    let media = "<img src=/pot.jpg alt=Pot><div><iframe src=/film title=Film></iframe></div>";
    let html =
        site(&format!("<main><h1>Notes</h1>{}{list}{media}<h2>Share</h2>{}</main>", prose(4), prose(4)));
    assert_keeps(&html, &["## See also", "[Home]", "[Contact us]", "![Pot]", "[Film]", "## Share"]);
}

#[test]
fn a_list_of_links_keeps_its_links() {
    let links: String = (0..150).map(|number| format!("<li><a href=/{number}>Pot {number}</a>")).collect();
    for content in [
        format!("<main><h1>Index</h1><ul>{links}</ul></main>"),
        format!("<h1>Index</h1><ul>{links}</ul>"),
        format!("<main><h1>Index</h1><nav><ul>{links}</ul></nav></main>"),
    ] {
        assert_keeps(&site(&content), &["# Index", "[Pot 0]", "[Pot 149]"]);
    }
}

#[test]
fn tags_classes_and_hidden_state_are_not_gates() {
    for (open, close) in [
        ("<main></main><div>", "</div>"),
        ("<form>", "</form>"),
        ("<div class=content-sidebar>", "</div>"),
        ("<div hidden>", "</div>"),
        ("<noscript>", "</noscript>"),
        ("<aside>", "</aside>"),
        ("<header>", "</header>"),
    ] {
        assert_keeps(
            &site(&format!("{open}<h1>Firing notes</h1>{}{close}", prose(6))),
            &["# Firing notes", "Firing 1 ", "Firing 6 "],
        );
    }
}

#[test]
fn a_page_with_text_never_converts_to_nothing() {
    assert_eq!(main_content("<nav><a href=/a>Only</a></nav>"), "[Only](https://example.com/a)");
    assert_eq!(main_content("<footer hidden>© Only</footer>"), "© Only");
    assert_keeps(&site("<main><p>Closed today.</p></main>"), &["Closed today."]);
}

#[test]
fn documentation_keeps_its_whole_main_element() {
    let book = format!(
        "<div id=mdbook-body><div><h1>DROPPED book</h1></div><main><h2>Chapter</h2>{}</main></div>",
        prose(3)
    );
    assert_keeps(&book, &["## Chapter"]);
    let content = format!(
        "<main><nav><a href=#a>Contents</a></nav>{}<p>See also<p><a href=/next>Next</a></main>",
        prose(6)
    );
    assert_keeps(
        &format!("<meta name=generator content='Docutils 0.19'>{}", site(&content)),
        &["Contents", "See also", "Next"],
    );
}

#[test]
fn a_page_of_many_windows_loses_nothing_of_its_content() {
    let sections: String = (0..400)
        .map(|number| format!("<h2>Part {number}</h2>{}<p><a href=/s>Note {number}</a>", prose(3)))
        .collect();
    let markdown = main_content(&site(&format!("<main>{sections}</main>")));
    assert_eq!([markdown.matches("## Part").count(), markdown.matches("[Note").count()], [400, 400]);
    assert!(!markdown.contains("MENU") && !markdown.contains("FOOTER"));
}

#[test]
fn a_short_page_does_not_give_way_to_its_furniture() {
    let footer = format!("<div class=footer><p>DROPPED</p>{}</div>", prose(2));
    assert_keeps(
        &site(&format!(
            "<div class=documentwrapper><main><h1>Search</h1><p>Only pages with all of the words are shown.</main></div>{footer}"
        )),
        &["Only pages"],
    );
    let menu = "<div class=navheader><table><tr><th colspan=3>DROPPED title<tr><td><a href=/a>Prev</a><td>Chapter 3<td><a href=/c>Next</a></table></div>";
    assert_keeps(
        &format!(
            "<meta name=generator content='DocBook XSL'>{menu}<div><h2>Views</h2><p>A short page.</div>"
        ),
        &["A short page."],
    );
}

#[test]
fn a_comment_form_goes_however_short_the_post() {
    let fields = "<p>DROPPED Your email address will not be published. Required fields are marked *</p>\
        <p><label>Comment</label><textarea></textarea><p><input type=submit value='Post Comment'>";
    for form in [
        format!(
            "<h2>DROPPED</h2><div class=comment-respond><h3>DROPPED Reply</h3><form>{fields}</form></div>"
        ),
        format!("<form id=commentform>{fields}</form>"),
    ] {
        for post in ["<p>Closed today.</p>", &prose(5)] {
            assert_keeps(&site(&format!("<main><h1>Notes</h1>{post}{form}</main>")), &["# Notes"]);
        }
    }
}

#[test]
fn a_tab_whose_panel_is_not_in_the_page_keeps_its_label() {
    let tabs = "<button role=tab>Gas</button><button role=tab>Wood</button><div role=tabpanel>Fast.</div>";
    assert_keeps(&site(&format!("<main><h1>Kilns</h1>{tabs}</main>")), &["Gas", "Fast.", "Wood"]);
}

#[test]
fn a_name_that_is_a_topic_does_not_make_furniture() {
    for id in ["session-cookies", "the-edit-menu", "modal-verbs", "navigation"] {
        let section =
            format!("<div class=section id={id}><h2>Topic</h2>{}</div>", prose(1).replace("Firing", "KEPT"));
        assert_never_dropped(&section, &["## Topic", "KEPT"]);
    }
    assert_never_dropped("<div class=modal-example><pre>modal.open()</pre></div>", &["modal.open()"]);
    assert_never_dropped("<div id=cookies><h2>Shortbread</h2><p>$3</div>", &["Shortbread", "$3"]);
    for name in ["class=sidebar", "id=cookie-settings"] {
        let remark = format!("<div {name}><p><b>Culture</b><p>Older kilns burn wood, and take a week.</div>");
        let page = format!("<main><h1>Notes</h1>{}<pre>kiln --on</pre>{remark}{}</main>", prose(4), prose(4));
        assert_keeps(&site(&page), &["Culture", "Older kilns"]);
    }
}

#[test]
fn a_remark_at_the_end_is_not_kept_in_part() {
    let remark = "<div class=sidebar><p>Older kilns burn wood, and take a week.</p><pre>kiln --wood</pre>\
        <p>Share this load with a neighbour.</p></div>";
    let page = format!("<div><h1>Notes</h1>{}<pre>kiln --on</pre>{remark}</div>", prose(8));
    assert_keeps(&site(&page), &["Older kilns", "kiln --wood", "Share this load"]);
}

#[test]
fn what_a_colon_announces_is_kept() {
    let page = |last: &str| {
        let lead =
            "The same notes on firing can also be had from each of these two mirrors, which we update daily:";
        site(&format!("<div><h1>Notes</h1>{}<p>{lead}</p>{last}</div>", prose(30)))
    };
    let links = "<a href=/n>North</a> <a href=/s>South</a>";
    assert_keeps(&page(&format!("<blockquote>{links}</blockquote>")), &["North", "South"]);
    assert_keeps(&page("<ul><li><a href=/n>North</a><li><a href=/s>South</a></ul>"), &["North", "South"]);
    assert_keeps(&page("<ul class=share-buttons><li><a href=/f>DROPPED</a></ul>"), &["mirrors"]);
}

#[test]
fn a_list_that_continues_keeps_its_count() {
    let card =
        |number| format!("<li><h3><a href=/{number}>Mug {number}</a></h3><p>${number}</p>{}", prose(1));
    let cards: String = (1..=20).map(card).collect();
    for (count, kept) in [
        (
            "<form class=toolbar><div><b>45</b> results - showing <b>1</b> to <b>20</b>.</div></form>",
            "results",
        ),
        ("<div class=filters><p class=result-count>Showing 1–20 of 45</p></div>", "1–20 of 45"),
        ("<div class=sorting><span>45 Produkte</span></div>", "45 Produkte"),
    ] {
        let next = "<a rel=next href='?page=2'>Next</a>";
        assert_keeps(&site(&format!("<main><h1>Mugs</h1>{count}<ol>{cards}</ol>{next}</main>")), &[kept]);
    }
}

#[test]
fn a_list_is_never_cut_short() {
    let item = |number| format!("<li>{}<p><a href=/{number}>Date {number}</a>", prose(1));
    let items: String = (1..=6).map(item).collect();
    assert_keeps(&site(&format!("<main><h1>Posts</h1><ul>{items}</ul></main>")), &["Date 1", "Date 6"]);
}

#[test]
fn a_short_sentence_among_kept_paragraphs_stays() {
    assert_never_dropped("<p>Not valid in Alaska.</p>", &["Not valid in Alaska."]);
    assert_keeps(
        &format!("<main><h1>Notes</h1>{}<p>The very end.</p></main>", prose(700)),
        &["The very end."],
    );
}

#[test]
fn a_text_that_the_layout_repeats_is_written_once() {
    let praise = "<p>The mug came in three days, and it is the best one that we have ever owned.</p>";
    let count = |part: String| {
        let page = site(&format!("<main><h1>Notes</h1>{0}{part}{0}</main>", prose(3)));
        scored_content(&page).matches("best one").count()
    };
    assert_eq!(count(format!("<div class=wide>{praise}</div><div class=narrow>{praise}</div>")), 1);
    assert_eq!(count(format!("<div>{praise}</div><div aria-hidden=true>{praise}</div>")), 1);
    assert_eq!(count(format!("<div class=plan>{praise}</div><div class=plan>{praise}</div>")), 2);
}

#[test]
fn prompts_about_the_site_go() {
    let prompts = "<div class=modal><p>DROPPED Deleting a branch is permanent, and cannot be undone.</div></main>\
        <noscript>DROPPED This site needs JavaScript.</noscript>";
    assert_keeps(&site(&format!("<main><h1>Notes</h1><p>Closed today.</p>{prompts}")), &["Closed today."]);
    assert_keeps("<noscript>This site needs JavaScript.</noscript>", &["needs JavaScript"]);
}
