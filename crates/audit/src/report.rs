//! The one result that every format shows. Its fields are the JSON report's, and so are here to stay.

use serde::{Deserialize, Serialize};

use crate::browser::Rendering;
use crate::checks::{ALL, Check, Outcome, Subject};
use crate::evidence::Evidence;
use crate::score::{self, Statuses};
use crate::{negotiation, parity, text};

const PREVIEW_CHARS: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Warn,
    Fail,
    Skip,
    /// The evidence could not be had.
    Error,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["pass", "warn", "fail", "skip", "error"][self as usize]
    }

    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Pass | Self::Skip)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    AiManifests,
    BotAccess,
    ContentSemantics,
    AgenticActionability,
}

impl Category {
    pub const ALL: [Self; 4] =
        [Self::AiManifests, Self::BotAccess, Self::ContentSemantics, Self::AgenticActionability];

    pub fn id(self) -> &'static str {
        ["ai-manifests", "bot-access", "content-semantics", "agentic-actionability"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["AI Manifests", "Bot Access", "Content & Semantics", "Agentic Actionability"][self as usize]
    }

    pub fn weight(self) -> u32 {
        [30, 20, 25, 25][self as usize]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema_version: u32,
    pub url: String,
    pub audited_at: String,
    pub score: u32,
    pub categories: Vec<CategoryScore>,
    /// The first page's.
    pub checks: Vec<CheckResult>,
    pub pages: Vec<PageResult>,
    pub unreadable: Vec<Unreadable>,
    /// One for each check that some page does not pass, those with the most to gain first.
    pub findings: Vec<Finding>,
    pub protocols: Vec<Protocol>,
    pub negotiation: Vec<CheckResult>,
    pub parity: Parity,
    pub preview: Option<Preview>,
    /// What a reader should know about this run.
    pub notes: Vec<String>,
    /// The same audit without the proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<OriginResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CategoryScore {
    pub id: Category,
    pub title: String,
    pub weight: u32,
    /// Absent if it was skipped.
    pub score: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub category: Option<Category>,
    pub title: String,
    pub status: Status,
    pub message: String,
    pub evidence: Vec<String>,
}

impl CheckResult {
    pub fn new(
        id: &str,
        title: &str,
        category: Option<Category>,
        Outcome { status, message, evidence }: Outcome,
    ) -> Self {
        Self { id: id.to_owned(), category, title: title.to_owned(), status, message, evidence }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PageResult {
    pub url: String,
    pub score: u32,
    pub checks: Vec<CheckResult>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unreadable {
    pub url: String,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fixer {
    /// The proxy has fixed it.
    Proxy,
    /// A setting of the proxy would.
    Setting,
    /// Only the site itself can.
    Origin,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The check, as the worst page shows it.
    #[serde(flatten)]
    pub check: CheckResult,
    /// What the score would gain. For a finding that the proxy fixed, what it has gained.
    pub points: f64,
    /// The pages that show it, the worst first. Empty for a check that runs once per site.
    pub pages: Vec<String>,
    pub why: String,
    pub remedy: String,
    /// Only in the built-in report.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fixer>,
    /// The TOML that would fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setting: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Protocol {
    pub name: String,
    pub path: String,
    pub found: bool,
    /// The site names it, whether or not it could be confirmed.
    pub declared: bool,
    pub note: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parity {
    pub verdict: String,
    pub mechanisms: Vec<String>,
    /// Where the sample came from.
    pub sitemap_source: String,
    pub pages: Vec<ParityPage>,
    /// The route groups, if they do not all fare alike.
    pub groups: Vec<RouteGroup>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParityPage {
    pub url: String,
    pub group: String,
    pub mechanism: Option<String>,
    /// 0 is clean, 1 has no Markdown, 2 leaks placeholders, and 3 loses content.
    pub tier: u8,
    pub findings: Vec<ParityFinding>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ParityFinding {
    pub kind: String,
    /// Absent for stale content, and for a page that could not be compared.
    pub tier: Option<u8>,
    pub message: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RouteGroup {
    pub group: String,
    pub pages: usize,
    pub with_markdown: usize,
    pub tier: u8,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preview {
    pub url: String,
    /// The start of the first page's Markdown.
    pub markdown: String,
    pub markdown_tokens: u64,
    pub html_tokens: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OriginResult {
    pub score: u32,
    pub categories: Vec<CategoryScore>,
    pub checks: Vec<CheckResult>,
}

fn rounded(score: f64) -> u32 {
    score.round() as u32
}

impl Report {
    pub(crate) fn of(evidence: &Evidence) -> Self {
        let run = |check: &Check, page| {
            CheckResult::new(
                check.id,
                check.title,
                Some(check.category),
                (check.run)(&Subject { site: &evidence.site, page }),
            )
        };
        let checks = ALL.map(|check| run(check, &evidence.pages[0]));
        let results = |(position, page)| -> Vec<CheckResult> {
            let is_known = |check: &Check| check.once_per_site || position == 0;
            ALL.iter()
                .zip(&checks)
                .map(|(check, first)| if is_known(check) { first.clone() } else { run(check, page) })
                .collect()
        };
        let page = |(page, checks): (&crate::evidence::PageEvidence, Vec<CheckResult>)| PageResult {
            url: page.url().to_string(),
            score: rounded(score::of_page(&statuses(&checks))),
            checks,
        };
        let pages: Vec<PageResult> =
            evidence.pages.iter().zip(evidence.pages.iter().enumerate().map(results)).map(page).collect();
        let all: Vec<Statuses> = pages.iter().map(|page| statuses(&page.checks)).collect();
        let category = |id: Category| CategoryScore {
            id,
            title: id.title().to_owned(),
            weight: id.weight(),
            score: score::mean(&all, |page| score::of_category(page, id)).map(rounded),
        };
        let mut findings: Vec<Finding> = (0..ALL.len())
            .filter_map(|position| finding(&pages, position, score::gain(&all, position)))
            .collect();
        findings.sort_by(|a, b| b.points.total_cmp(&a.points));
        let unreadable = |(url, reason): &(url::Url, String)| Unreadable {
            url: url.to_string(),
            reason: text::line(reason, 300),
        };
        let skipped = match &*evidence.pages[0].rendering {
            Rendering::Skipped(reason) => Some(format!(
                "The five browser checks were skipped, and the others share their weight. {}",
                text::line(reason, 400)
            )),
            _ => None,
        };
        Self {
            schema_version: 1,
            url: pages[0].url.clone(),
            audited_at: format!("{:.0}", evidence.at),
            score: rounded(score::of_site(&all)),
            categories: Category::ALL.map(category).into(),
            checks: checks.into(),
            pages,
            unreadable: evidence.unreadable.iter().map(unreadable).collect(),
            findings,
            protocols: evidence.protocols.clone(),
            negotiation: negotiation::judge(evidence),
            parity: parity::grade(evidence),
            preview: preview(evidence),
            notes: skipped.into_iter().collect(),
            origin: None,
        }
    }

    /// Whether a scored check failed, or could not be run, on any page.
    pub fn has_failure(&self) -> bool {
        self.pages
            .iter()
            .flat_map(|page| &page.checks)
            .any(|check| matches!(check.status, Status::Fail | Status::Error))
    }
}

fn statuses(checks: &[CheckResult]) -> Statuses {
    std::array::from_fn(|position| checks[position].status)
}

fn finding(pages: &[PageResult], position: usize, points: f64) -> Option<Finding> {
    let check = ALL[position];
    let mut affected: Vec<&PageResult> =
        pages.iter().filter(|page| page.checks[position].status.is_finding()).collect();
    affected.sort_by_key(|page| page.checks[position].status == Status::Warn);
    Some(Finding {
        check: affected.first()?.checks[position].clone(),
        points: (points * 10.0).round() / 10.0,
        pages: affected.iter().filter(|_| !check.once_per_site).map(|page| page.url.clone()).collect(),
        why: check.why.to_owned(),
        remedy: check.remedy.to_owned(),
        fix: None,
        setting: None,
    })
}

fn preview(evidence: &Evidence) -> Option<Preview> {
    let page = &evidence.pages[0];
    let (_, answer) = page.markdown()?;
    let markdown = answer.text();
    let stated = |name| answer.header(name).parse().ok();
    let mut shown: String = markdown
        .chars()
        .filter(|c| !c.is_control() || matches!(c, '\n' | '\t'))
        .take(PREVIEW_CHARS)
        .collect();
    if markdown.chars().nth(PREVIEW_CHARS).is_some() {
        // A cut inside a URL could leave part of an address that is not to be shown.
        shown.truncate(shown.rfind(char::is_whitespace).unwrap_or(0));
        shown.push_str(" …");
    }
    Some(Preview {
        url: page.url().to_string(),
        markdown: shown,
        markdown_tokens: stated("x-markdown-tokens")
            .unwrap_or_else(|| agentedge_markdown::estimate_tokens(&markdown)),
        html_tokens: stated("x-original-tokens")
            .unwrap_or_else(|| agentedge_markdown::estimate_tokens(&page.html.text())),
    })
}
