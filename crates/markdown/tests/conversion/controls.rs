//! The states and values that controls show.

use crate::{check, check_amid_prose};

#[test]
fn a_choice_that_cannot_be_bought_says_so() {
    check(&[
        (
            "<form><label><input type=radio name=s>S</label><label><input type=radio name=s disabled>M</label></form>",
            "S M (unavailable)",
        ),
        (
            "<ul class=swatches><li>S<li class=swatch--sold-out>M<li><button aria-disabled=true>L</button></ul>",
            "- S\n- M (unavailable)\n- L (unavailable)",
        ),
        ("<span class='btn disabled'>Add to basket</span>", "Add to basket (disabled)"),
        ("<button disabled>Add to basket</button>", "Add to basket (disabled)"),
        (
            "<select><option value='' disabled>Choose<option selected>S<option disabled>M - Sold out</select>",
            "Choose / S (selected) / M - Sold out",
        ),
    ]);
}

#[test]
fn a_value_in_a_control_is_written() {
    let basket = |control: &str| format!("<table><tr><th>Item<th>Count<tr><td>Mug<td>{control}</table>");
    let expected = "| Item | Count |\n| --- | --- |\n| Mug | 3 |";
    check_amid_prose(&[
        (&basket("<input type=number value=3>"), expected),
        (&basket("<input name='items[0][qty]' value=3>"), expected),
        (&basket("<select name=quantity><option>2<option selected>3<option>4</select>"), expected),
        (
            "<p><span role=checkbox aria-checked=true></span> Parking <span role=checkbox aria-checked=false></span> Pets",
            "☑ Parking ☐ Pets",
        ),
        ("<p>Parking: <input type=checkbox checked disabled>", "Parking: ☑"),
        ("<p>Fired <progress value=7 max=10></progress>", "Fired 7 of 10"),
    ]);
    check(&[
        ("<input type=checkbox id=t><label for=t>Menu</label><input type=hidden name=qty value=9>", "Menu"),
        (
            "<p>3 available</p><div><input type=number name=form-0-quantity value=2></div>",
            "3 available\n\n2 (quantity)",
        ),
        ("<div>Mug</div><div><input class=cart-qty value=2></div>", "Mug\n\n2 (quantity)"),
        ("<p>Qty <input type=number name=qty value=2>", "Qty 2"),
    ]);
}

#[test]
fn a_lone_panel_stands_under_the_selected_label() {
    let tabs = "<button role=tab>Monthly</button><button role=tab aria-selected=true>Yearly</button>";
    check(&[
        (
            "<ul class=nav-tabs><li><a href=#>Monthly</a><li class=active><a href=#>Yearly</a></ul><div class='tab-pane active'>$200</div>",
            "**Yearly**\n\n$200\n\nMonthly",
        ),
        (
            "<b role=tab data-state=inactive>A</b><b role=tab>B</b><b role=tab data-state=active>C</b><p role=tabpanel>$200",
            "**C**\n\n$200\n\nA · B",
        ),
        (
            &format!("{tabs}<p role=tabpanel hidden>$20<p role=tabpanel>$200"),
            "**Monthly**\n\n$20\n\n**Yearly**\n\n$200",
        ),
        (
            &format!("{tabs}<p role=tabpanel>$20<p role=tabpanel>$200"),
            "**Monthly**\n\n$20\n\n**Yearly**\n\n$200",
        ),
    ]);
}

#[test]
fn a_tooltip_stands_apart() {
    check_amid_prose(&[
        (
            "<p><span class=tooltip>$20<span class=tooltiptext>5 seats</span></span> a month",
            "$20 (5 seats) a month",
        ),
        ("<p>$20<span class=tooltip>5 seats</span> a month", "$20 5 seats a month"),
        ("<pre>let a<span class=twoslash-popup-container>: number</span> = 1</pre>", "```\nlet a = 1\n```"),
        ("<p>Call <code>fire<span role=tooltip>fn()</span></code>.", "Call `fire`."),
        ("<p>It costs <span data-toggle=tooltip title='5 seats'>$20</span>.", "It costs $20."),
    ]);
}

#[test]
fn a_counter_shows_where_it_ends() {
    check_amid_prose(&[
        ("<p>We sold <span class=counter data-target=1200>0</span> kilns.", "We sold 1200 kilns."),
        ("<p>We raised <b data-count='4,500'>$0+</b>.", "We raised **$4,500+**."),
        ("<p>We sold <span class=purecounter data-purecounter-end=85></span> kilns.", "We sold 85 kilns."),
        (
            "<p>We lost <span data-value=7>0</span> of <span data-count=9>12</span> kilns.",
            "We lost 0 of 12 kilns.",
        ),
    ]);
}

#[test]
fn the_accepted_answer_is_marked() {
    let expected = "**Accepted answer**\n\nWipe the dust off first.";
    check_amid_prose(&[
        ("<div itemprop='suggestedAnswer acceptedAnswer'><p>Wipe the dust off first.</div>", expected),
        (
            "<article class='message message--solution'><div class=accepted><p>Wipe the dust off first.</div></article>",
            expected,
        ),
        (
            "<div itemtype=https://schema.org/FAQPage><div itemprop=acceptedAnswer><p>Wipe the dust off first.</div></div>",
            "Wipe the dust off first.",
        ),
        ("<div class=not-accepted><p>Wipe the dust off first.</div>", "Wipe the dust off first."),
    ]);
}

#[test]
fn links_to_edit_and_to_jump_go() {
    check(&[
        ("<h2>Pay <span>[<a href='?action=edit'>edit</a>]</span></h2>", "## Pay"),
        (
            "<div class=mw-heading><h2>Pay</h2><span class=mw-editsection>[<a href=/e>ändern</a>]</span></div>",
            "## Pay",
        ),
        ("<a href=#main>Skip to content</a><h2>Pay <a href=/e>Edit</a></h2>", "## Pay"),
        ("<div role=heading>Pay<div class=dropdown-menu><div>Copy link</div></div></div>", "## Pay"),
        (
            "<p>Pay</p><div class='code-line-menu tippy-target'><a role=menuitem>Copy Permalink</a></div>",
            "Pay",
        ),
        ("<h2>How to <a href=/e>edit</a> a page</h2>", "## How to [edit](https://example.com/e) a page"),
    ]);
}
