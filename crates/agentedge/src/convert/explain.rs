//! What a conversion left out, for an operator who is writing a selector.

use std::io::{self, Write};

use agentedge_markdown::Page;

use super::input::Input;

/// Page text must not steer the terminal.
fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

pub fn report(input: &Input, page: &Page, explain: bool) -> io::Result<()> {
    let mut out = io::stderr().lock();
    if page.select_missed {
        writeln!(out, "warning: {input}: --select matched nothing, so the default choice was used")?;
    }
    if page.not_found {
        writeln!(out, "warning: {input}: the page says that it was not found")?;
    }
    if let Some(url) = &page.redirect {
        writeln!(out, "warning: {input}: the page only redirects to {url}")?;
    }
    if !explain {
        return Ok(());
    }
    if page.dropped.is_empty() {
        return writeln!(out, "\n{input}: nothing was dropped.");
    }
    let words: usize = page.dropped.iter().map(|part| part.words).sum();
    writeln!(out, "\n{input}: dropped {words} words in {} parts.\n", page.dropped.len())?;
    for part in &page.dropped {
        writeln!(out, "{:>6} words  {}", part.words, printable(&part.selector))?;
        writeln!(out, "{:14}why:  {}", "", printable(&part.reason))?;
        writeln!(out, "{:14}text: {}", "", printable(&part.excerpt))?;
    }
    writeln!(
        out,
        "\nTo keep a part, name it or its container with --select. To drop more, use --remove.\n\
         The same selectors work as `select` and `remove` under [site.markdown]."
    )
}
