//! Reads a folder of pages with known main content: `html/ID.html.gz` and `truth/ID.json`.

use std::fs;
use std::io::Read;
use std::path::Path;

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
