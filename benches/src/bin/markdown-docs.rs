//! Measures how many of the words in each page's main element survive, on a folder of documentation.

use std::fs;
use std::path::PathBuf;

use agentedge_benches::scoring::Score;
use agentedge_benches::{Result, corpus};
use agentedge_markdown::{Options, convert};
use clap::Parser;
use scraper::{ElementRef, Html, Node, Selector};

/// Measures how many of the words in each page's main element survive.
#[derive(Parser)]
struct Arguments {
    /// A folder of HTML files
    folder: PathBuf,
    /// A CSS selector for the main element. Pages without a match are left out
    main: String,
    /// A CSS selector for the line numbers of code, which are meant to go
    #[arg(long)]
    gutter: Option<String>,
    /// Read only every Nth file
    #[arg(long, default_value_t = 1)]
    every: usize,
    /// How many of the worst pages to list
    #[arg(long, default_value_t = 3)]
    worst: usize,
}

/// An element's text by a tree parser, with a space wherever a browser's default style sets one.
fn push_text(element: ElementRef, gutter: Option<&Selector>, text: &mut String) {
    const JOINED: [&str; 9] = ["span", "wbr", "abbr", "acronym", "ins", "u", "font", "small", "cite"];
    let name = element.value().name();
    if matches!(name, "script" | "style" | "template" | "button")
        || gutter.is_some_and(|gutter| gutter.matches(&element))
    {
        return;
    }
    // Markdown's own marks part the words at the edges of links, emphasis and code, but not inside code.
    let in_code = element
        .ancestors()
        .filter_map(ElementRef::wrap)
        .any(|outer| matches!(outer.value().name(), "pre" | "code"));
    let edge = if JOINED.contains(&name) || in_code && !matches!(name, "div" | "br") { "" } else { " " };
    text.push_str(edge);
    for child in element.children() {
        match (child.value(), ElementRef::wrap(child)) {
            // The parser reads this element as a browser with scripts does, as text.
            (Node::Text(run), _) if name == "noscript" => {
                push_text(Html::parse_fragment(run).root_element(), gutter, text)
            }
            (Node::Text(run), _) => text.push_str(run),
            (_, Some(child)) => push_text(child, gutter, text),
            _ => {}
        }
    }
    text.push_str(edge);
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let parse = |selector: &str| Selector::parse(selector).map_err(|error| format!("{selector}: {error}"));
    let (main, gutter) = (parse(&arguments.main)?, arguments.gutter.as_deref().map(parse).transpose()?);
    let mut pages = Vec::new();
    for path in corpus::html_files(&arguments.folder)?.into_iter().step_by(arguments.every.max(1)) {
        let html = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
        let mut text = String::new();
        Html::parse_document(&html)
            .select(&main)
            .for_each(|element| push_text(element, gutter.as_ref(), &mut text));
        if text.contains(char::is_alphanumeric) {
            let mut options = Options::default();
            options.charset = Some("utf-8".into());
            pages.push((Score::new(&convert(html.as_bytes(), options)?.0, &text), path));
        }
    }
    pages.sort_by(|a, b| a.0.recall.total_cmp(&b.0.recall));
    let mean = Score::mean(&pages.iter().map(|(score, _)| *score).collect::<Vec<_>>());
    let under = pages.iter().filter(|(score, _)| score.recall < 0.9).count();
    println!(
        "{} pages, mean recall {:.4}, mean precision {:.4}, {under} under 0.9",
        pages.len(),
        mean.recall,
        mean.precision
    );
    for (score, path) in pages.iter().take(arguments.worst) {
        println!("{:.4} {}", score.recall, path.strip_prefix(&arguments.folder)?.display());
    }
    Ok(())
}
