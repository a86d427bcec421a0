//! The URL at which a page's Markdown lives, and the way back to the page.

/// Endings that mark a path as a file, so that it is not also tried as a folder.
const PAGE_EXTENSIONS: [&str; 8] = ["html", "htm", "xhtml", "shtml", "php", "asp", "aspx", "jsp"];

/// The twin that is advertised for a page: `/a.md`, `/a/index.md` or `/a.html.md`, with the query kept.
pub fn advertised(target: &str) -> String {
    let (path, query) = split_query(target);
    let ending = match path.rsplit('/').next() {
        _ if path.is_empty() => "/index.md",
        Some("") => "index.md",
        // `/a/index.md` belongs to `/a/`, which may be another page than `/a/index`.
        Some("index") => "/index.md",
        _ => ".md",
    };
    [path, ending, query].concat()
}

/// The pages that may stand behind a twin, the likeliest first. Empty when `target` is no twin.
pub fn candidates(target: &str) -> Vec<String> {
    let (path, query) = split_query(target);
    let Some(stem) = path.strip_suffix(".md").filter(|stem| stem.starts_with('/')) else {
        return Vec::new();
    };
    let (parent, name) = stem.rsplit_once('/').unwrap_or_default();
    let pages: &[(&str, &str)] = match name {
        "" | "." | ".." => &[],
        "index" => &[(parent, "/"), (parent, ""), (stem, ".html")],
        "index.html" => &[(stem, ""), (parent, "/"), (parent, "")],
        _ if without_page_extension(name) != name => &[(stem, "")],
        _ => &[(stem, ""), (stem, "/"), (stem, ".html")],
    };
    pages
        .iter()
        .filter(|page| **page != ("", ""))
        .map(|(path, ending)| [path, ending, query].concat())
        .collect()
}

/// The path, and the query with its `?`.
pub(crate) fn split_query(target: &str) -> (&str, &str) {
    target.split_at(target.find('?').unwrap_or(target.len()))
}

pub(crate) fn without_page_extension(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, extension))
            if PAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension)) =>
        {
            stem
        }
        _ => name,
    }
}
