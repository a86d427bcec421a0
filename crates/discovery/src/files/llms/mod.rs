//! llms.txt, its nested files, and the Markdown map of the site.
//!
//! The stages: `entries` words a line for each page; [`Outline`] sorts the lines into languages and
//! sections; `layout` fits the sections into files.

mod entries;
mod languages;
mod layout;
mod order;
mod outline;
mod sitemap_md;

pub(super) use entries::twin_url;
pub(super) use layout::{count_in, index_files};
pub(super) use outline::Outline;
pub(super) use sitemap_md::markdown_map;
