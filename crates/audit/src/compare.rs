//! The built-in report: the site through the proxy, beside the origin alone.

use std::sync::Arc;

use agentedge_config::{Site, SiteUrls};
use agentedge_discovery::files::Kind;

use crate::gather::{Depth, gather};
use crate::redact::Redactor;
use crate::report::{Finding, Fixer, OriginResult, Report, Status};
use crate::{Audit, Fixes, Options, Transport, text};

/// The share of a run's progress that the proxied audit takes.
const PROXIED_SHARE: f32 = 0.75;

/// Audits the same pages by both transports, and says of each finding who can fix it.
pub async fn audit_with_origin(
    proxied: Arc<dyn Transport>,
    origin: Arc<dyn Transport>,
    options: &Options,
    site: &Site,
    urls: &SiteUrls,
) -> Result<Audit, String> {
    let redactor = Redactor::new(urls, &site.exclude);
    let during = |label: &'static str, from: f32, to: f32| {
        let on_progress = options.on_progress.clone();
        Options {
            on_progress: Arc::new(move |step, done| {
                on_progress(&format!("{label}{step}"), from + done * (to - from))
            }),
            ..options.clone()
        }
    };
    let evidence = gather(proxied, &during("", 0.0, PROXIED_SHARE), Depth::Full)
        .await
        .map_err(|reason| text::line(&redactor.text(&reason), 400))?;
    let mut report = Report::of(&evidence);

    // The proxy leaves a page's body as it is, so what the browser saw holds for the origin too.
    let same_pages = Depth::ScoreOf(
        evidence.pages.iter().map(|page| page.url().clone()).collect(),
        evidence.pages[0].rendering.clone(),
    );
    let options =
        Options { url: evidence.pages[0].url().clone(), ..during("Without the proxy: ", PROXIED_SHARE, 1.0) };
    for finding in &mut report.findings {
        finding.setting = setting_for(finding, site);
        finding.fix = Some(if finding.setting.is_some() { Fixer::Setting } else { Fixer::Origin });
    }
    match gather(origin, &options, same_pages).await {
        Ok(alone) => set_beside(&mut report, Report::of(&alone)),
        Err(reason) => {
            report.notes.push(format!("The origin alone could not be audited: {}.", text::line(&reason, 300)))
        }
    }
    let mut choice = agentedge_markdown::Options::default();
    (choice.content, choice.select, choice.remove) =
        (site.markdown.content, site.markdown.select.clone(), site.markdown.remove.clone());
    choice.internal_origins = urls.internal().to_vec();
    Ok(Audit { report: redactor.report(&report)?, fixes: Fixes::of(&evidence, &choice).rehosted(urls) })
}

fn set_beside(report: &mut Report, alone: Report) {
    let remains = |id: &str| report.findings.iter().any(|finding| finding.check.id == id);
    let passes = |id: &str| {
        report
            .pages
            .iter()
            .flat_map(|page| &page.checks)
            .any(|check| check.id == id && check.status == Status::Pass)
    };
    let fixed =
        alone.findings.into_iter().filter(|finding| !remains(&finding.check.id) && passes(&finding.check.id));
    let fixed: Vec<Finding> = fixed.map(|finding| Finding { fix: Some(Fixer::Proxy), ..finding }).collect();
    report.findings.extend(fixed);
    report.origin =
        Some(OriginResult { score: alone.score, categories: alone.categories, checks: alone.checks });
}

/// The TOML that would mend a finding, if the proxy's settings are its cause.
fn setting_for(finding: &Finding, site: &Site) -> Option<String> {
    let enable = |kind: Kind| {
        let rest: Vec<String> = site
            .discovery
            .disable
            .iter()
            .filter(|other| **other != kind)
            .map(|other| format!("\"{}\"", other.name()))
            .collect();
        (!site.discovery.enabled(kind)).then(|| format!("[site.discovery]\ndisable = [{}]", rest.join(", ")))
    };
    let is_failure = finding.check.status == Status::Fail;
    let refuses = site.signals.search == Some(false) || site.signals.ai_input == Some(false);
    match finding.check.id.as_str() {
        "llms-txt" | "llms-txt-format" if is_failure => enable(Kind::LlmsTxt),
        "llms-full-txt" if is_failure => enable(Kind::LlmsFull),
        "sitemap" if is_failure => enable(Kind::Sitemap),
        "markdown-negotiation" if !site.markdown.negotiate => {
            Some("[site.markdown]\nnegotiate = true".to_owned())
        }
        "content-signals" if is_failure || refuses => {
            Some("[site.signals]\nsearch = true\nai_input = true".to_owned())
        }
        _ => None,
    }
}
