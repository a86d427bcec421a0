//! Streaming HTML to GitHub-flavoured Markdown, in one pass and bounded memory.
//!
//! Push a page's bytes into a [`Converter`] as they arrive, or call [`convert`] on a whole page. The
//! output does not depend on where the chunks are cut.
//!
//! The Markdown says what a visitor reads. Text that no visitor sees is left out, and is listed in
//! [`Page::hidden_text`]. A page that continues links to [`Page::next_page`]. [`Images`] and [`JsonLd`] set
//! how much is spent on what is not text.
//!
//! ```
//! use agentedge_markdown::{Converter, Options};
//!
//! let mut options = Options::default();
//! options.url = Some("https://example.com/docs/".parse()?);
//!
//! let mut converter = Converter::new(options);
//! let mut markdown = String::new();
//! converter.push(b"<title>Kilns</title><h1>Kilns</h1><p>See <a hr", &mut markdown)?;
//! converter.push(b"ef=firing>firing</a>.", &mut markdown)?;
//! let page = converter.finish(&mut markdown)?;
//!
//! assert_eq!(page.title.as_deref(), Some("Kilns"));
//! assert_eq!(
//!     &markdown[page.body_start..page.body_end],
//!     "# Kilns\n\nSee [firing](https://example.com/docs/firing).\n"
//! );
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

// The stages, in the order that a page passes through them.
mod html;

mod builder;

mod filter;

mod render;

mod amount;
mod block;
mod converter;
mod cue;
mod element_path;
mod error;
mod facts;
mod first_paragraph;
#[cfg(feature = "fit")]
#[doc(hidden)]
pub mod fit;
mod images;
mod invisible;
mod json_ld;
mod name_key;
mod options;
mod output;
mod page;
mod selector;
mod simd;
mod text;
mod token_estimate;
mod urls;

pub use converter::{Converter, convert};
pub use error::Error;
pub use options::{Content, Images, JsonLd, Options};
pub use page::{Concealment, Dropped, Feed, HiddenText, Link, Page, Usage};
pub use selector::{Selector, SelectorError};
pub use token_estimate::estimate_tokens;
pub use urls::cited_url;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// Changes whenever the same page and options may give different output. Suitable for an ETag.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "-9");
