//! Scores a site's readiness for agents.
//!
//! `gather` collects evidence once. Each check, the parity grades and the fix files are pure functions of it,
//! and `render` shows one [`Report`] in every format.

mod browser;
mod checks;
mod compare;
mod document;
mod evidence;
mod fixes;
#[cfg(test)]
mod fixture;
mod gather;
mod negotiation;
mod parity;
mod redact;
pub mod render;
mod report;
mod score;
mod text;
mod web;

use std::sync::Arc;

use url::Url;

pub use browser::Browser;

pub use compare::audit_with_origin;
pub use fixes::Fixes;
pub use report::{Category, Report, Status};
pub use web::{Fetched, Route, Transport};

pub const DEFAULT_PAGES: usize = 10;
pub const MAX_PAGES: usize = 50;

/// Hears of each step of a run: what it is doing, and how far along it is from 0 to 1.
pub type OnProgress = Arc<dyn Fn(&str, f32) + Send + Sync>;

#[derive(Clone)]
pub struct Options {
    /// The first page.
    pub url: Url,
    pub pages: usize,
    pub browser: Browser,
    /// The owner's selectors. What they leave out of the Markdown is no loss.
    pub select: Option<String>,
    pub remove: Vec<String>,
    pub on_progress: OnProgress,
}

impl Options {
    pub fn new(url: Url) -> Self {
        let browser = Browser::Off("The browser was turned off for this run.".to_owned());
        Self {
            url,
            pages: DEFAULT_PAGES,
            browser,
            select: None,
            remove: Vec::new(),
            on_progress: Arc::new(|_, _| {}),
        }
    }
}

pub struct Audit {
    pub report: Report,
    pub fixes: Fixes,
}

/// Audits a site. It fails, with the reason, only if not one page can be read.
pub async fn audit(transport: Arc<dyn Transport>, options: &Options) -> Result<Audit, String> {
    let evidence = gather::gather(transport, options, gather::Depth::Full).await?;
    Ok(Audit { report: Report::of(&evidence), fixes: Fixes::of(&evidence, &Default::default()) })
}
