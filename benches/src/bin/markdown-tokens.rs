//! Compares the token estimates with real tokenizers: `markdown-tokens FOLDER...`, on folders of HTML files.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use agentedge_benches::{Result, corpus};
use agentedge_markdown::{Options, convert};

const PAGES_PER_FOLDER: usize = 200;
const MAX_PAGE_BYTES: usize = 500_000;

fn kind(markdown: &str) -> &'static str {
    let share = |count: usize| count as f64 / markdown.chars().count() as f64;
    let in_fences: usize = markdown.split("```").skip(1).step_by(2).map(|code| code.chars().count()).sum();
    let others = markdown.chars().filter(|c| c.is_alphabetic() && !c.is_ascii());
    if share(others.clone().filter(|&c| c >= '\u{2e80}').count()) > 0.2 {
        "CJK"
    } else if share(in_fences) > 0.4 {
        "code"
    } else if share(others.count()) > 0.005 {
        "other languages"
    } else {
        "English"
    }
}

fn main() -> Result<()> {
    let tokenizers = [tiktoken_rs::o200k_base()?, tiktoken_rs::cl100k_base()?];
    // For each kind of page and each tokenizer, the estimates over the real counts.
    let mut ratios: BTreeMap<&str, [Vec<f64>; 2]> = BTreeMap::new();
    for folder in std::env::args_os().skip(1).map(PathBuf::from) {
        let files = corpus::html_files(&folder)?;
        for path in files.iter().step_by(files.len().div_ceil(PAGES_PER_FOLDER).max(1)) {
            let html = fs::read(path)?;
            let (markdown, page) = convert(&html, Options::default())?;
            if markdown.len() < 500 || html.len() > MAX_PAGE_BYTES {
                continue;
            }
            let html = String::from_utf8_lossy(&html);
            for (kind, text, estimate) in [
                (kind(&markdown), markdown.as_str(), page.markdown_tokens),
                ("HTML", &html, page.html_tokens),
            ] {
                for (ratios, tokenizer) in ratios.entry(kind).or_default().iter_mut().zip(&tokenizers) {
                    ratios.push(estimate as f64 / tokenizer.encode_ordinary(text).len() as f64);
                }
            }
        }
    }
    println!("Estimate over real count: median (10th to 90th percentile)\n");
    println!("| Text | Pages | o200k_base | cl100k_base |\n|---|--:|--:|--:|");
    for (kind, ratios) in ratios {
        let pages = ratios[0].len();
        let [newer, older] = ratios.map(|mut ratios| {
            ratios.sort_by(f64::total_cmp);
            format!("{:.2} ({:.2} to {:.2})", ratios[pages / 2], ratios[pages / 10], ratios[pages * 9 / 10])
        });
        println!("| {kind} | {pages} | {newer} | {older} |");
    }
    Ok(())
}
