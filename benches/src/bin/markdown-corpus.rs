//! Compares the converter with its peers on pages whose main content is known.

use std::collections::BTreeMap;
use std::fs;
use std::hint::black_box;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agentedge_benches::corpus::{self, Page};
use agentedge_benches::scoring::Score;
use agentedge_benches::{Result, converters, fitting};
use agentedge_markdown::Content;
use agentedge_markdown::fit::{Model, converter_with};
use clap::Parser;
use cpu_time::ThreadTime;
use url::Url;

const FOLDS: u64 = 5;
const TIMED_ROUNDS: usize = 3;

type Convert = fn(&str, Option<&Url>) -> String;

const CONVERTERS: [(&str, Convert); 6] = [
    ("agentedge", converters::agentedge),
    ("agentedge, full", converters::agentedge_full),
    ("mdream", converters::mdream),
    ("mdream, isolate-main", converters::mdream_main),
    ("htmd", converters::htmd),
    ("lol_html, events only", converters::lol_html_events),
];

/// Compares the converter with its peers on pages whose main content is known.
#[derive(Parser)]
struct Arguments {
    /// A folder with html/ID.html.gz and truth/ID.json
    corpus: PathBuf,
    /// Skip refitting by domain, as is right for a corpus that the scorer was not fitted to
    #[arg(long)]
    no_refit: bool,
    /// Split the domains into folds differently
    #[arg(long, default_value_t = 0)]
    split: u64,
    /// Write the Markdown here as ID.md: held out, unless refitting is skipped
    #[arg(long)]
    out: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let pages = corpus::load(&arguments.corpus)?;
    let megabytes = pages.iter().map(|page| page.html.len()).sum::<usize>() as f64 / 1e6;
    println!("{} pages, {megabytes:.0} MB\n", pages.len());
    println!("| Converter | Precision | Recall | F1 | Lost | MB/s |\n|---|--:|--:|--:|--:|--:|");
    let convert_all = |convert: Convert| {
        pages.iter().map(|page| convert(&page.html, page.url.as_ref())).collect::<Vec<_>>()
    };
    for ((name, convert), time) in CONVERTERS.into_iter().zip(time_all(&pages)) {
        let outputs = convert_all(convert);
        let has_output = outputs.iter().any(|markdown| !markdown.is_empty());
        let quality = if has_output { columns(&score_all(&pages, &outputs)) } else { "| | |".into() };
        println!("| {name} | {quality} | {:.0} |", megabytes / time.as_secs_f64());
    }

    let outputs = if arguments.no_refit {
        convert_all(converters::agentedge)
    } else {
        held_out(&pages, arguments.split)?
    };
    let scores = score_all(&pages, &outputs);
    if !arguments.no_refit {
        println!("| agentedge, held out by domain | {} | |", columns(&scores));
    }
    let mut by_type: BTreeMap<&str, Vec<Score>> = BTreeMap::new();
    pages
        .iter()
        .zip(scores)
        .for_each(|(page, score)| by_type.entry(&page.page_type).or_default().push(score));
    println!("\n| Page type | Precision | Recall | F1 | Lost |\n|---|--:|--:|--:|--:|");
    by_type.iter().for_each(|(name, scores)| println!("| {name} | {} |", columns(scores)));

    if let Some(folder) = arguments.out {
        fs::create_dir_all(&folder)?;
        for (page, markdown) in pages.iter().zip(outputs) {
            fs::write(folder.join(format!("{}.md", page.id)), markdown)?;
        }
    }
    Ok(())
}

/// Each converter's least CPU time over a few rounds. They take turns on small batches of pages, so that
/// other load on the machine falls on all of them alike.
fn time_all(pages: &[Page]) -> [Duration; CONVERTERS.len()] {
    let mut totals = [Duration::ZERO; CONVERTERS.len()];
    for batch in pages.chunks(100) {
        for ((_, convert), total) in CONVERTERS.iter().zip(&mut totals) {
            let time_batch = |_| {
                let start = ThreadTime::now();
                batch.iter().for_each(|page| drop(black_box(convert(&page.html, page.url.as_ref()))));
                start.elapsed()
            };
            *total += (0..TIMED_ROUNDS).map(time_batch).min().unwrap_or_default();
        }
    }
    totals
}

/// Converts each page with a scorer that was fitted without the page's domain.
fn held_out(pages: &[Page], split: u64) -> Result<Vec<String>> {
    let examples = fitting::examples(pages)?;
    let fit_without = |fold| {
        let others: Vec<_> =
            examples.iter().filter(|example| example.page.fold(FOLDS, split) != fold).collect();
        Arc::new(Model::parse(&fitting::fit(&others)))
    };
    let models: Vec<_> = (0..FOLDS).map(fit_without).collect();
    let convert = |page: &Page| {
        let model = models[page.fold(FOLDS, split) as usize].clone();
        converters::run(
            converter_with(model, converters::options(page.url.as_ref(), Content::Main)),
            &page.html,
        )
    };
    Ok(pages.iter().map(convert).collect())
}

fn score_all(pages: &[Page], outputs: &[String]) -> Vec<Score> {
    pages.iter().zip(outputs).map(|(page, markdown)| Score::new(markdown, &page.main_content)).collect()
}

fn columns(scores: &[Score]) -> String {
    let Score { precision, recall, f1, lost } = Score::mean(scores);
    format!("{precision:.3} | {recall:.3} | {f1:.3} | {:.1}%", lost * 100.0)
}
