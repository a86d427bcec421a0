//! One report, in each format. Text from pages stays text in all of them.

pub mod html;
pub(crate) mod markdown;
mod terminal;

use crate::report::{Finding, Fixer, ParityPage, Preview, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Markdown,
    Html,
}

impl Format {
    pub fn from_name(name: &str) -> Option<Self> {
        Some(match name {
            "text" => Self::Text,
            "json" => Self::Json,
            "markdown" | "md" => Self::Markdown,
            "html" => Self::Html,
            _ => return None,
        })
    }

    pub fn media_type(self) -> &'static str {
        [
            "text/plain; charset=utf-8",
            "application/json",
            "text/markdown; charset=utf-8",
            "text/html; charset=utf-8",
        ][self as usize]
    }

    pub fn render(self, report: &Report) -> String {
        match self {
            Self::Text => terminal::render(report, false),
            Self::Json => format!("{:#}\n", serde_json::json!(report)),
            Self::Markdown => markdown::render(report),
            Self::Html => html::report(report, html::Viewer::File),
        }
    }
}

/// The text format, with colours.
pub fn for_terminal(report: &Report) -> String {
    terminal::render(report, true)
}

fn headline(report: &Report) -> String {
    match &report.origin {
        Some(origin) => format!("{} without agentedge, {} with", origin.score, report.score),
        None => format!("{} of 100", report.score),
    }
}

/// The findings that are left, then those that the proxy has fixed.
fn open_and_fixed(report: &Report) -> (Vec<&Finding>, Vec<&Finding>) {
    report.findings.iter().partition(|finding| finding.fix != Some(Fixer::Proxy))
}

fn fixer_label(fixer: Fixer) -> &'static str {
    ["Fixed by the proxy", "A setting would fix it", "Only the origin can fix it"][fixer as usize]
}

fn tier_label(page: &ParityPage) -> &'static str {
    match page.tier {
        0 if page.findings.is_empty() => "matches",
        0 => "see notes",
        1 => "tier 1: no Markdown",
        2 => "tier 2: leaks",
        _ => "tier 3: loses content",
    }
}

/// A URL of the site without its host, which is the same all through a report.
fn path_of<'a>(report: &Report, url: &'a str) -> &'a str {
    let root_length = report.url.match_indices('/').nth(2).map_or(0, |(at, _)| at);
    url.strip_prefix(&report.url[..root_length]).filter(|path| path.starts_with('/')).unwrap_or(url)
}

fn score_text(score: Option<u32>) -> String {
    score.map_or_else(|| "skipped".to_owned(), |score| score.to_string())
}

fn savings(preview: &Preview) -> String {
    let Preview { markdown_tokens: markdown, html_tokens: html, .. } = *preview;
    match (html.saturating_sub(markdown).saturating_mul(100)).checked_div(html) {
        Some(percent @ 1..) => format!("About {markdown} tokens instead of {html}: {percent}% saved."),
        _ => format!("About {markdown} tokens, against {html} as HTML."),
    }
}

fn group_line(group: &crate::report::RouteGroup) -> String {
    format!("{}: Markdown on {} of {}, tier {}", group.group, group.with_markdown, group.pages, group.tier)
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag};

    use super::*;
    use crate::fixture::*;

    #[test]
    fn a_pages_words_stay_words_in_every_format() {
        let nasty = "&lt;script&gt;x&lt;/script&gt; [go](https://evil.example) \u{1b}[2J | ``` \n# Forged";
        let page = format!(
            "<html lang='{nasty}'><meta name=description content='&lt;img src=x&gt;'><main><h1>{nasty}</h1><h1>b</h1></main>"
        );
        let report = Site::with_html(&page)
            .negotiating("/", markdown("````\n</pre><script>y</script>\u{1b}[2J\n````\n# Forged"))
            .report();
        for format in [Format::Text, Format::Json, Format::Markdown, Format::Html] {
            let text = format.render(&report);
            assert!(text.contains("evil.example") && !text.contains('\u{1b}'), "{format:?}");
        }
        let html = Format::Html.render(&report);
        assert!(!html.contains("<script") && !html.contains("<img"));
        let markdown = Format::Markdown.render(&report);
        let is_forged = |event: &Event| {
            matches!(event, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }))
        };
        assert!(!Parser::new(&markdown).any(|event| is_forged(&event)), "{markdown}");
        assert_eq!(
            Parser::new(&markdown)
                .filter(|event| matches!(
                    event,
                    Event::Start(Tag::Heading { level: pulldown_cmark::HeadingLevel::H1, .. })
                ))
                .count(),
            1
        );
    }
}
