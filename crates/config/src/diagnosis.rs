//! Errors that say where a setting is wrong and what to write instead.

use std::fmt;
use std::path::Path;

/// Keys that people put in the wrong table, with the table that holds them.
const HOMES: &[(&str, &[&str])] = &[
    (
        "at the top of the file, above every table",
        &["listen", "admin_listen", "state_dir", "threads", "trusted_proxies"],
    ),
    (
        "directly under [[site]]",
        &["origin", "public_url", "aliases", "host_header", "name", "description", "exclude"],
    ),
    ("under [site.markdown]", &["content", "select", "remove", "negotiate", "by_user_agent"]),
    ("under [site.crawl]", &["start", "requests_per_second", "max_pages", "refresh"]),
    ("under [site.signals]", &["search", "ai_input", "ai_train"]),
    ("under [site.html]", &["head_links"]),
    (
        "in the site's table: write [site.KEY]",
        &["markdown", "crawl", "signals", "html", "discovery", "timeouts", "security"],
    ),
];

#[derive(Debug)]
pub struct Error {
    place: Option<String>,
    message: String,
    line_text: Option<String>,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { place: None, message: message.into(), line_text: None }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)?;
        match &self.line_text {
            Some(line) => write!(f, "\n    {line}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// A settings file's text, for pointing into.
pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
}

impl Source<'_> {
    pub fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        let (number, line) = self.line_at(offset);
        let shown: String = line.trim().chars().filter(|c| !c.is_control()).take(160).collect();
        Error {
            place: Some(format!("{}:{number}", self.path.display())),
            message: message.into(),
            line_text: Some(shown).filter(|line| !line.is_empty()),
        }
    }

    pub fn explain(&self, error: &toml::de::Error) -> Error {
        let offset = error.span().map_or(0, |span| span.start);
        self.error_at(offset, reword(error.message(), self.line_at(offset).1.trim()))
    }

    fn line_at(&self, offset: usize) -> (usize, &str) {
        let before = &self.text.as_bytes()[..offset.min(self.text.len())];
        let index = before.iter().filter(|&&byte| byte == b'\n').count();
        (index + 1, self.text.lines().nth(index).unwrap_or_default())
    }
}

/// Turns the parser's words into an operator's, and adds the likely fix.
fn reword(message: &str, line: &str) -> String {
    let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    match (message, quoted.as_slice()) {
        (_, [key, known @ ..]) if message.starts_with("unknown field") => {
            format!("unknown key `{key}`; {}", fix_for_key(key, known))
        }
        (_, [value, known @ ..]) if message.starts_with("unknown variant") => {
            format!("unknown value \"{value}\"; write \"{}\"", known.join("\" or \""))
        }
        (_, ["origin"]) if message.starts_with("missing field") => {
            "this site has no `origin`; add a line like origin = \"http://127.0.0.1:3000\"".to_owned()
        }
        (_, [key]) if message.starts_with("missing field") => {
            format!("this table needs the key `{key}`; add it")
        }
        _ => match fix_for_syntax(message, line) {
            Some(fix) => format!("{message}; {fix}"),
            None => message.to_owned(),
        },
    }
}

fn fix_for_key(key: &str, known: &[&str]) -> String {
    if let Some((home, _)) = HOMES.iter().find(|(_, keys)| keys.contains(&key)) {
        return format!("it belongs {}", home.replace("KEY", key));
    }
    match nearest(key, known) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("the keys here are {}", known.join(", ")),
    }
}

fn fix_for_syntax(message: &str, line: &str) -> Option<String> {
    let value = line.split_once('=').map(|(_, value)| value.split(" #").next().unwrap_or(value).trim());
    Some(if line.contains(['“', '”', '‘', '’']) {
        "replace the curly quotes with straight ones".to_owned()
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}']) {
        "the line holds an invisible character, such as a no-break space, so type it again".to_owned()
    } else if message.contains("expected a sequence") && line.starts_with('[') {
        let table = line.trim_start_matches('[').split([']']).next().unwrap_or_default();
        match table
            .strip_prefix("site.")
            .filter(|rest| !["doors", "files", "discovery.sections"].contains(rest))
        {
            Some(_) => "put a [[site]] table above this one".to_owned(),
            None => format!("write [[{table}]], with double brackets"),
        }
    } else if message.contains("expected a sequence") {
        format!("write a list: [{}]", value?)
    } else if message.contains("boolean") {
        "write true or false, in lower case and without quotes".to_owned()
    } else if message.contains("duplicate key") {
        "keep one of the two".to_owned()
    } else if message.contains("escape") {
        "put a value with backslashes in single quotes".to_owned()
    } else if value.is_none() && line.contains(':') {
        "TOML writes key = \"value\", not key: value".to_owned()
    } else {
        let value = value.filter(|value| !value.is_empty() && !value.starts_with(['"', '\'', '[', '{']))?;
        let is_syntax =
            ["quoted", "invalid", "unexpected", "expected"].iter().any(|word| message.contains(word));
        is_syntax.then(|| format!("put text in quotes: \"{value}\""))?
    })
}

/// The name closest to a mistyped one, if any is close.
pub(crate) fn nearest<'a>(typed: &str, names: &[&'a str]) -> Option<&'a str> {
    let typed = typed.to_lowercase().replace(['-', '.'], "_");
    let scored = names.iter().map(|name| (strsim::jaro_winkler(&typed, name), *name));
    scored.filter(|(score, _)| *score > 0.75).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}
