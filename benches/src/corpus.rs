//! Reads a folder of pages with known main content: `html/ID.html.gz` and `truth/ID.json`.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde::Deserialize;
use url::Url;

use crate::Result;

pub struct Page {
    pub id: String,
    pub html: String,
    pub url: Option<Url>,
    pub page_type: String,
    pub main_content: String,
}

#[derive(Deserialize)]
struct Truth {
    url: String,
    page_type: String,
    main_content: String,
}

pub fn load(folder: &Path) -> Result<Vec<Page>> {
    let truths = folder.join("truth");
    let mut pages = Vec::new();
    for entry in fs::read_dir(&truths).map_err(|error| format!("{}: {error}", truths.display()))? {
        let path = entry?.path();
        let id = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let Truth { url, page_type, main_content } = serde_json::from_slice(&fs::read(&path)?)?;
        let mut html = Vec::new();
        GzDecoder::new(fs::File::open(folder.join(format!("html/{id}.html.gz")))?).read_to_end(&mut html)?;
        let html = String::from_utf8_lossy(&html).into_owned();
        pages.push(Page { id, html, url: url.parse().ok(), page_type, main_content });
    }
    pages.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(pages)
}

impl Page {
    /// The registered domain, near enough: subdomains of one site share their templates.
    pub fn domain(&self) -> &str {
        let host = self.url.as_ref().and_then(Url::host_str).unwrap_or(&self.id);
        let mut labels = host.rsplit('.');
        let is_country_suffix = labels.next().is_some_and(|top| top.len() == 2)
            && labels.next().is_some_and(|second| second.len() <= 3);
        host.rmatch_indices('.')
            .nth(if is_country_suffix { 2 } else { 1 })
            .map_or(host, |(dot, _)| &host[dot + 1..])
    }

    /// Which of `count` folds the page's domain falls in. Each `salt` gives another split.
    pub fn fold(&self, count: u64, salt: u64) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(self.domain().as_bytes(), salt) % count
    }
}

/// Every `.html` file below a folder, in a fixed order.
pub fn html_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))? {
        let entry = entry?;
        let (path, kind) = (entry.path(), entry.file_type()?);
        if kind.is_dir() {
            files.extend(html_files(&path)?);
        } else if kind.is_file() && path.extension().is_some_and(|extension| extension == "html") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
