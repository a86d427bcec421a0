use crate::{check, full};

#[test]
fn every_value_stands_under_its_header() {
    check(&[
        ("<table><tr><th>A<th>B<tr><td>1<td hidden>x<td>2</table>", "| A | B |\n| --- | --- |\n| 1 | 2 |"),
        (
            "<table><thead><tr><th>A<th>B<tfoot><tr><td>Sum<td>2<tbody><tr><td>1<td>2</table>",
            "| A | B |\n| --- | --- |\n| 1 | 2 |\n| Sum | 2 |",
        ),
        (
            "<table><tr><th colspan=2>Size<th>Cost<tr><td>2<td>3<td>$9</table>",
            "| Size | Size | Cost |\n| --- | --- | --- |\n| 2 | 3 | $9 |",
        ),
        (
            "<table><tr><th>Clay<th>Bag<th>Cost<tr><td rowspan=2>Red<td>5<td rowspan=0>$9<tr><td>6<tr><td colspan=2>Any</table>",
            "| Clay | Bag | Cost |\n| --- | --- | --- |\n| Red | 5 | $9 |\n| Red | 6 | $9 |\n| Any | Any | $9 |",
        ),
        (
            "<table><thead><tr><th rowspan=2>Pot<th colspan=2>Size<tr><th>W<th>H<tbody><tr><td>Mug<td>8<td>9</table>",
            "| Pot | Size W | Size H |\n| --- | --- | --- |\n| Mug | 8 | 9 |",
        ),
        (
            "<table><tr><th>A<th>B<tr><th colspan=2>Group<tr><td><td>2<td>3</table>",
            "| A | B | |\n| --- | --- | --- |\n| Group | | |\n| | 2 | 3 |",
        ),
        (
            "<table><tr><th>A<th>B<tbody><tr><td rowspan=9>1<td>2<tbody><tr><td>3<td>4</table>",
            "| A | B |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |",
        ),
        (
            "<div role=table><div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div>\
             <div role=row><span role=cell>1</span><span role=cell>2</span></div></div>",
            "| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
    ]);
}

#[test]
fn a_row_of_data_is_never_made_the_header() {
    check(&[
        (
            "<table><tr><td>Mug<td>$9<tr><td>Jug<td>$20</table>",
            "| | |\n| --- | --- |\n| Mug | $9 |\n| Jug | $20 |",
        ),
        ("<table><tr><th>Mug<td>$9</table>", "| | |\n| --- | --- |\n| Mug | $9 |"),
        (
            "<table><tr><th>Goods<th>40,00 €<tr><th>Post<td>4,00 €</table>",
            "| | |\n| --- | --- |\n| Goods | 40,00 € |\n| Post | 4,00 € |",
        ),
        (
            "<table><tr><th colspan=2>Totals<tr><th>Goods<th>£40.00<tr><th>Post<th>£0.00</table>",
            "| Totals | |\n| --- | --- |\n| Goods | £40.00 |\n| Post | £0.00 |",
        ),
        (
            "<table><tr><th>Plan<th>$9<th>$19<tr><td>Seats<td>1<td>5</table>",
            "| Plan | $9 | $19 |\n| --- | --- | --- |\n| Seats | 1 | 5 |",
        ),
        (
            "<table><tr><td><b>Pot</b><td><b>Cost</b><tr><td>Mug<td>$9</table>",
            "| **Pot** | **Cost** |\n| --- | --- |\n| Mug | $9 |",
        ),
        (
            "<table><caption>Stock</caption><tr><th>A<th>B<tr><td>1<td>2</table>",
            "Stock\n\n| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
    ]);
}

#[test]
fn a_cell_stays_in_its_row_whatever_it_holds() {
    let cases = [
        ("<code>on|off</code> a|b", "`on\\|off` a\\|b"),
        ("<pre>a\n  b</pre>", "`a`<br>`  b`"),
        ("<p>a</p><ul><li>b<li>c</ul><ol><li>d</ol>", "a<br>- b<br>- c<br>1. d"),
        ("<table><tr><td>a<td>b<tr><td>c<td>d</table>", "a b<br>c d"),
        ("<svg aria-label=Included><path/></svg>", "Included"),
        ("<svg><title>Included</title></svg>", "Included"),
        ("<i class='fa fa-check' title=Included></i>", "Included"),
        ("<i class='fa fa-check'></i><span class=sr-only>Included</span>", "Included"),
        ("<img src=/tick.png alt=Included>", "Included"),
        ("<i class='fa fa-check'></i>", "✓"),
        ("<svg class='lucide lucide-x'></svg>", "✗"),
    ];
    for (cell, expected) in cases {
        let html = format!("<table><tr><th>A<th>B<tr><td>{cell}<td>z</table>");
        check(&[(&html, &format!("| A | B |\n| --- | --- |\n| {expected} | z |"))]);
    }
}

#[test]
fn layout_tables_become_plain_blocks() {
    check(&[
        ("<table role=presentation><tr><td>a<td>b<tr><td>c<td>d</table>", "a\n\nb\n\nc\n\nd"),
        ("<table><tr><td><h1>a</h1><p>b</p><tr><td>c</table>", "# a\n\nb\n\nc"),
        (
            "<table><tr><td>a<td><table><tr><th>A<th>B<tr><td>1<td>2</table></table>",
            "a\n\n| A | B |\n| --- | --- |\n| 1 | 2 |",
        ),
    ]);
}

#[test]
fn a_long_table_stays_one_table() {
    let rows: String = (0..5000).map(|row| format!("<tr><td>{row}<td>${row}")).collect();
    let expected: String = (0..5000).map(|row| format!("\n| {row} | ${row} |")).collect();
    assert_eq!(
        full(&format!("<table><tr><th>A<th>B{rows}</table>")),
        format!("| A | B |\n| --- | --- |{expected}")
    );
}

#[test]
fn a_late_wider_row_loses_no_cell() {
    let markdown = full(&format!(
        "<table><tr><th>A<th>B{}<tr><td>x<td>y<td>LAST</table>",
        "<tr><td>1<td>2".repeat(2000)
    ));
    assert!(crate::to_html(&markdown).contains("<td>LAST</td>"));
}
