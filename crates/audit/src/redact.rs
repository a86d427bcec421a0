//! Takes out of a report what its readers may not see: the origin's address, and excluded paths.

use std::sync::LazyLock;

use agentedge_config::{Exclude, SiteUrls};
use regex::{Captures, Regex};
use serde_json::Value;
use url::Position;

use crate::Report;

const HIDDEN_HOST: &str = "origin.internal";
const HIDDEN_PATH: &str = "/[excluded]";

/// A path, with the scheme and host before it if it has them.
#[expect(clippy::unwrap_used, reason = "the pattern is fixed, and tests use it")]
static PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i)((?:https?:)?//[^/\s"'<>()”]+|^|[^\w/.:-])((?:/|%2F)[^\s"'<>()”,=]*)"#).unwrap()
});

pub struct Redactor<'a> {
    exclude: &'a Exclude,
    internal: Option<Regex>,
}

impl<'a> Redactor<'a> {
    pub fn new(urls: &SiteUrls, exclude: &'a Exclude) -> Self {
        let authority = |url: &url::Url| {
            regex::escape(&url[Position::BeforeHost..Position::BeforePath]).replace(':', "(?::|%3A)")
        };
        let authorities: Vec<String> = urls.internal().iter().map(authority).collect();
        // A bare name such as `web` is an address only after the slashes of a URL.
        let is_word = urls
            .internal()
            .iter()
            .any(|url| url.port().is_none() && url.domain().is_some_and(|name| !name.contains('.')));
        let pattern =
            format!(r"(?i)({})(?:{})\b", if is_word { "//|%2F" } else { r"%2F|\b" }, authorities.join("|"));
        Self { exclude, internal: Regex::new(&pattern).ok().filter(|_| !authorities.is_empty()) }
    }

    pub fn text(&self, text: &str) -> String {
        let text = self
            .internal
            .as_ref()
            .map_or(text.into(), |internal| internal.replace_all(text, format!("${{1}}{HIDDEN_HOST}")));
        let hide = |found: &Captures| {
            let path = found[2].trim_end_matches(['.', ':', ';', '…']);
            let pages = agentedge_discovery::twin::candidates(path);
            let is_hidden = self.exclude.matches(path) || pages.iter().any(|page| self.exclude.matches(page));
            if is_hidden { format!("{}{HIDDEN_PATH}", &found[1]) } else { found[0].to_owned() }
        };
        PATH.replace_all(&text, hide).into_owned()
    }

    /// Goes through every string of the report, so that no new field can be forgotten.
    pub fn report(&self, report: &Report) -> Result<Report, String> {
        let mut json = serde_json::to_value(report).map_err(|cause| cause.to_string())?;
        let mut waiting = vec![&mut json];
        while let Some(value) = waiting.pop() {
            match value {
                Value::String(text) => *text = self.text(text),
                Value::Array(items) => waiting.extend(items),
                Value::Object(members) => waiting.extend(members.values_mut()),
                _ => {}
            }
        }
        serde_json::from_value(json).map_err(|cause| cause.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_origins_address_and_excluded_paths_go_in_every_spelling() {
        let mut site = agentedge_config::Site::new("http://10.0.0.7:3000".parse().unwrap());
        site.public_url = Some("https://a.example".parse().unwrap());
        let exclude = Exclude::new(&["/staff/**"]).unwrap();
        let redactor = Redactor::new(&SiteUrls::new(&site, "127.0.0.1:1".parse().unwrap()), &exclude);
        for (text, expected) in [
            ("It is http://10.0.0.7:3000/a.", "It is http://origin.internal/a."),
            ("/go?to=http%3A%2F%2F10.0.0.7%3A3000", "/go?to=http%3A%2F%2Forigin.internal"),
            (
                "[Rota](https://a.example/staff/rota) and /staff.md",
                "[Rota](https://a.example/[excluded]) and /[excluded]",
            ),
            (
                "<a href=\"/staff/x\"> /login?next=%2Fstaff%2Fx",
                "<a href=\"/[excluded]\"> /login?next=/[excluded]",
            ),
            ("text/html at /staffing", "text/html at /staffing"),
        ] {
            assert_eq!(redactor.text(text), expected);
        }
    }
}
