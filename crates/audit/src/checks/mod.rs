//! The scored checks. Each is a pure function of the evidence, in a file with its explanation and remedy.

mod accessible_names;
mod ai_bots_allowed;
mod asset_access;
mod canonical;
mod captcha_blocking;
mod click_targets;
mod code_languages;
mod content_density;
mod content_signals;
mod heading_hierarchy;
mod html_lang;
mod llms_full_txt;
mod llms_txt;
mod llms_txt_format;
mod llms_txt_link;
mod markdown_negotiation;
mod markdown_twin;
mod meta_description;
mod noai_directives;
mod opengraph;
mod overlay_blocking;
mod sitemap;
mod snippet_directives;
mod static_content;
mod structured_data;

#[cfg(test)]
mod reference;

pub use self::canonical::canonical_urls;
pub use self::opengraph::TAGS as OPENGRAPH_TAGS;
use crate::browser::{Rendering, Screen};
use crate::evidence::{PageEvidence, SiteEvidence};
use crate::report::{Category, Status};
use crate::text;
use crate::web::Got;

pub const ALL: [&Check; 25] = [
    &llms_txt::CHECK,
    &llms_txt_format::CHECK,
    &llms_full_txt::CHECK,
    &markdown_twin::CHECK,
    &llms_txt_link::CHECK,
    &markdown_negotiation::CHECK,
    &ai_bots_allowed::CHECK,
    &noai_directives::CHECK,
    &asset_access::CHECK,
    &content_signals::CHECK,
    &sitemap::CHECK,
    &snippet_directives::CHECK,
    &heading_hierarchy::CHECK,
    &structured_data::CHECK,
    &opengraph::CHECK,
    &content_density::CHECK,
    &canonical::CHECK,
    &meta_description::CHECK,
    &html_lang::CHECK,
    &code_languages::CHECK,
    &static_content::CHECK,
    &accessible_names::CHECK,
    &click_targets::CHECK,
    &overlay_blocking::CHECK,
    &captcha_blocking::CHECK,
];

const AI_CRAWLERS: [&str; 5] =
    ["GPTBot", "ClaudeBot", "PerplexityBot", "Applebot-Extended", "Google-Extended"];
const MAX_EVIDENCE_LINES: usize = 6;

pub struct Check {
    pub id: &'static str,
    pub title: &'static str,
    pub category: Category,
    /// Its weight among the checks of its category.
    pub weight: u32,
    pub once_per_site: bool,
    pub why: &'static str,
    /// When it gives each status.
    pub grades: &'static [(Status, &'static str)],
    pub remedy: &'static str,
    pub run: fn(&Subject) -> Outcome,
}

pub struct Subject<'a> {
    pub site: &'a SiteEvidence,
    pub page: &'a PageEvidence,
}

impl Subject<'_> {
    fn on_screen(&self, judge: impl FnOnce(&Screen) -> Outcome) -> Outcome {
        match &*self.page.rendering {
            Rendering::Seen(screen) => judge(screen),
            Rendering::Skipped(reason) => Outcome::skip(reason),
            Rendering::Failed(reason) => Outcome::error(reason),
        }
    }
}

/// Its words may quote a page, so they are cut down to plain lines here, once for every format.
#[derive(Clone)]
pub struct Outcome {
    pub status: Status,
    pub message: String,
    pub evidence: Vec<String>,
}

impl Outcome {
    fn new(status: Status, message: impl AsRef<str>) -> Self {
        Self { status, message: text::line(message.as_ref(), 400), evidence: Vec::new() }
    }

    pub fn pass(message: impl AsRef<str>) -> Self {
        Self::new(Status::Pass, message)
    }

    pub fn warn(message: impl AsRef<str>) -> Self {
        Self::new(Status::Warn, message)
    }

    pub fn fail(message: impl AsRef<str>) -> Self {
        Self::new(Status::Fail, message)
    }

    pub fn skip(message: impl AsRef<str>) -> Self {
        Self::new(Status::Skip, message)
    }

    pub fn error(message: impl AsRef<str>) -> Self {
        Self::new(Status::Error, message)
    }

    pub fn with(mut self, evidence: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut lines = evidence.into_iter();
        self.evidence =
            lines.by_ref().take(MAX_EVIDENCE_LINES).map(|line| text::line(line.as_ref(), 300)).collect();
        self.evidence
            .extend(Some(lines.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
        self
    }
}

fn text_file(path: &str, got: &Got) -> Outcome {
    match got.as_ref().map(|file| file.text_fault()) {
        Ok(None) => Outcome::pass(format!("{path} answers with text.")),
        Ok(Some(fault)) => Outcome::fail(format!("{path} {fault}.")),
        Err(reason) => Outcome::error(format!("{path} could not be fetched: {reason}.")),
    }
}
