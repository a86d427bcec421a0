//! Takes pages out of files that are already written, which is far quicker than writing them again.

use memchr::{memchr, memmem, memrchr};
use url::Url;

use super::site::url_at;
use super::{llms, sitemap_xml};

/// A generated file without the lines that list these pages, or `None` if it has none.
pub fn without_pages(body: &[u8], base: &Url, targets: &[&str]) -> Option<Vec<u8>> {
    let marks = |target: &&str| {
        [format!("]({})", llms::twin_url(base, target)), sitemap_xml::location(&url_at(base, target))]
    };
    let mut lines = Vec::new();
    for mark in targets.iter().flat_map(marks) {
        lines.extend(memmem::find_iter(body, &mark).map(|at| {
            let start = memrchr(b'\n', &body[..at]).map_or(0, |end| end + 1);
            (start, memchr(b'\n', &body[at..]).map_or(body.len(), |end| at + end + 1))
        }));
    }
    lines.sort_unstable();
    lines.dedup();
    let (mut rest, mut from) = (Vec::new(), 0);
    for (start, end) in lines {
        rest.extend_from_slice(&body[from..start]);
        from = end;
    }
    (from > 0).then(|| [&rest, &body[from..]].concat())
}
