//! Keeps a page's JSON-LD, compact but with its keys and numbers as written.

use serde::de::IgnoredAny;

/// The most that is kept of a page's JSON-LD in all. A script that would exceed it is left out whole.
pub const MAX_JSON_LD_BYTES: usize = 256 * 1024;
const MAX_SCRIPTS: usize = 256;

#[derive(Default)]
pub struct JsonLd {
    scripts: Vec<String>,
    bytes: usize,
}

impl JsonLd {
    /// Keeps a script if it is valid and new, and returns it as kept.
    pub fn add(&mut self, script: &str) -> Option<&str> {
        // Some pages wrap the JSON in a comment or a CDATA section.
        let script = script.trim().trim_start_matches(['/', '*', ' ']).trim_start_matches("<![CDATA[");
        let script = script.trim_end_matches(['/', '*', ' ']).trim_end_matches("]]>");
        let json = compact(script.get(script.find(['{', '['])?..=script.rfind(['}', ']'])?)?);
        let fits = self.bytes + json.len() <= MAX_JSON_LD_BYTES && self.scripts.len() < MAX_SCRIPTS;
        if !fits
            || json.len() <= 2
            || self.scripts.contains(&json)
            || serde_json::from_str::<IgnoredAny>(&json).is_err()
        {
            return None;
        }
        self.bytes += json.len();
        self.scripts.push(json);
        self.scripts.last().map(String::as_str)
    }

    /// One JSON value: the only script, or an array with one on each line.
    pub fn to_json(&self) -> Option<String> {
        match self.scripts.as_slice() {
            [] => None,
            [only] => Some(only.clone()),
            several => Some(format!("[{}]", several.join(",\n"))),
        }
    }
}

pub fn date_modified(json: &str) -> Option<&str> {
    json.split_once("\"dateModified\":\"")?.1.split('"').next()
}

/// Removes the whitespace between tokens, and mends the raw line ends that templates leave in strings.
fn compact(json: &str) -> String {
    let mut compacted = String::with_capacity(json.len());
    let mut rest = json;
    while !rest.is_empty() {
        let between = rest.bytes().position(|byte| byte == b'"').unwrap_or(rest.len());
        compacted.extend(rest[..between].split_ascii_whitespace());
        rest = &rest[between..];
        let mut end = 1;
        while let Some(found) =
            rest.as_bytes().get(end..).and_then(|bytes| memchr::memchr2(b'"', b'\\', bytes))
        {
            end += found + 1;
            if rest.as_bytes()[end - 1] == b'"' {
                break;
            }
            end += 1;
        }
        let string;
        (string, rest) = rest.split_at(rest.ceil_char_boundary(end));
        if string.bytes().fold(false, |found, byte| found | (byte < b' ')) {
            compacted.push_str(&string.replace(|c| c < ' ', " "));
        } else {
            compacted.push_str(string);
        }
    }
    compacted
}
