//! Which URLs are worth knowing, and in what order. No I/O.

use std::collections::HashMap;

use agentedge_config::Crawl;
use agentedge_discovery::twin::may_be_page;
use xxhash_rust::xxh3::xxh3_64;

use crate::store::NewPage;

const MAX_TARGET_BYTES: usize = 2000;
const MAX_SEGMENTS: usize = 24;
const MAX_SEGMENT_REPEATS: usize = 3;
/// "Next" links that differ only in a number, and redirects, are followed this far.
const MAX_CHAIN: u32 = 100;
/// How many URLs of one date pattern, such as `/events/2026/03`, are taken from links.
const MAX_DATES_PER_PATTERN: u32 = 36;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// A rank packs depth, then the linking page, then the link's position, so that ranks sort breadth-first.
pub mod rank {
    const PARENT_SHIFT: u32 = 20;
    const DEPTH_SHIFT: u32 = 52;
    const MAX_POSITION: i64 = (1 << PARENT_SHIFT) - 1;
    const MAX_PARENT: i64 = (1 << (DEPTH_SHIFT - PARENT_SHIFT)) - 1;
    const MAX_DEPTH: i64 = 1000;

    /// Pages known from sitemaps come after those that the start pages link.
    pub const FIRST_LISTED: i64 = (1 << DEPTH_SHIFT) | (MAX_PARENT << PARENT_SHIFT);

    pub fn start(position: usize) -> i64 {
        (position as i64).min(MAX_POSITION)
    }

    pub fn is_start(rank: i64) -> bool {
        rank <= MAX_POSITION
    }

    pub fn listed(position: usize) -> i64 {
        FIRST_LISTED | start(position)
    }

    pub fn linked(parent_rank: i64, parent_id: i64, position: usize) -> i64 {
        let depth = ((parent_rank >> DEPTH_SHIFT) + 1).min(MAX_DEPTH);
        (depth << DEPTH_SHIFT) | (parent_id.min(MAX_PARENT - 1) << PARENT_SHIFT) | start(position)
    }

    pub fn same_parent(a: i64, b: i64) -> bool {
        a >> PARENT_SHIFT == b >> PARENT_SHIFT
    }
}

/// How a URL came to be known.
#[derive(Clone, Copy)]
pub enum Lead<'a> {
    /// The operator or a sitemap names it.
    Named,
    Link(&'a NewPage),
    /// A page redirects to it.
    Redirect(&'a NewPage),
    /// A page calls it canonical.
    Canonical(&'a NewPage),
}

pub struct Frontier {
    ranks: HashMap<u64, i64>,
    dates: HashMap<u64, u32>,
    capacity: usize,
    follow_queries: bool,
}

impl Frontier {
    pub fn new<'a>(settings: &Crawl, known: impl Iterator<Item = (&'a str, i64)>) -> Self {
        let capacity = settings.max_pages * 3 + 1000;
        let follow_queries = settings.follow_queries;
        let mut frontier = Self { ranks: HashMap::new(), dates: HashMap::new(), capacity, follow_queries };
        for (target, rank) in known {
            frontier.ranks.insert(key(target), rank);
            if is_date(target) {
                *frontier.dates.entry(key(&pattern(target))).or_default() += 1;
            }
        }
        frontier
    }

    pub fn knows(&self, target: &str) -> bool {
        self.ranks.contains_key(&key(target))
    }

    pub fn forget(&mut self, target: &str) {
        self.ranks.remove(&key(target));
    }

    /// The row to store, if the target is new and welcome, or known and now has a better place.
    pub fn offer(
        &mut self,
        target: &str,
        rank: i64,
        lead: Lead,
        allowed: impl Fn() -> bool,
    ) -> Option<NewPage> {
        let known = self.ranks.get(&key(target)).copied();
        // A page that reorders its links reorders the pages behind them.
        let moved = |old: i64| matches!(lead, Lead::Link(_)) && rank != old && rank::same_parent(rank, old);
        if known.is_some_and(|old| rank >= old && !moved(old)) {
            return None;
        }
        let chain = match lead {
            Lead::Link(from) if pattern(&from.target) == pattern(target) => from.chain + 1,
            Lead::Redirect(from) | Lead::Canonical(from) => from.chain + 1,
            _ => 0,
        };
        if known.is_none() && !(chain <= MAX_CHAIN && allowed() && self.has_room(target, rank, lead)) {
            return None;
        }
        self.ranks.insert(key(target), rank);
        Some(NewPage { target: target.to_owned(), rank, chain })
    }

    fn has_room(&mut self, target: &str, rank: i64, lead: Lead) -> bool {
        if rank::is_start(rank) && matches!(lead, Lead::Named) {
            return true;
        }
        if self.ranks.len() >= self.capacity || target.len() > MAX_TARGET_BYTES || !may_be_page(target) {
            return false;
        }
        let vouched_for = match lead {
            Lead::Named | Lead::Canonical(_) => return true,
            Lead::Redirect(_) => rank::is_start(rank),
            Lead::Link(_) => false,
        };
        if (target.contains('?') && !self.follow_queries && !vouched_for) || nests_without_end(target) {
            return false;
        }
        if is_date(target) {
            let taken = self.dates.entry(key(&pattern(target))).or_default();
            *taken = taken.saturating_add(1);
            return *taken <= MAX_DATES_PER_PATTERN;
        }
        true
    }
}

fn key(text: &str) -> u64 {
    xxh3_64(text.as_bytes())
}

/// A relative link on a page that answers at any depth makes `/a/b/a/b/…`.
fn nests_without_end(target: &str) -> bool {
    let segments: Vec<&str> = target.split('/').filter(|segment| !segment.is_empty()).collect();
    segments.len() > MAX_SEGMENTS
        || segments
            .iter()
            .any(|one| segments.iter().filter(|other| one == *other).count() > MAX_SEGMENT_REPEATS)
}

/// Runs of digits, runs of letters, and single other characters.
fn tokens(target: &str) -> impl Iterator<Item = &[u8]> {
    target.as_bytes().chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit()) || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    })
}

fn is_month_name(token: &[u8]) -> bool {
    MONTHS.iter().any(|name| {
        token.eq_ignore_ascii_case(name.as_bytes()) || token.eq_ignore_ascii_case(&name.as_bytes()[..3])
    })
}

/// The target with its numbers and month names blanked.
fn pattern(target: &str) -> String {
    let blank = |token| if is_month_name(token) || token[0].is_ascii_digit() { &b"#"[..] } else { token };
    String::from_utf8_lossy(&tokens(target).flat_map(blank).copied().collect::<Vec<u8>>()).into_owned()
}

/// Whether the target ends in a year and month, perhaps with a day. A post's slug or id after them makes it no date.
fn is_date(target: &str) -> bool {
    let number = |token: &[u8]| str::from_utf8(token).ok()?.parse::<u32>().ok();
    let is_year =
        |token: &[u8]| token.len() == 4 && number(token).is_some_and(|year| (1000..3000).contains(&year));
    let is_month =
        |token: &[u8]| is_month_name(token) || number(token).is_some_and(|month| (1..=12).contains(&month));
    let is_filler = |token: &&[u8]| {
        !token[0].is_ascii_alphanumeric()
            || [&b"html"[..], b"index", b"year", b"month", b"day"].contains(token)
    };
    let parts: Vec<&[u8]> = tokens(target).filter(|token| !is_filler(token)).collect();
    match parts.as_slice() {
        [.., year, month] if is_year(year) && is_month(month) => true,
        [.., month, year] if is_month(month) && is_year(year) => true,
        [.., year, month, day] => is_year(year) && is_month(month) && day.len() <= 2 && number(day).is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frontier() -> Frontier {
        Frontier::new(&Crawl::default(), std::iter::empty())
    }

    fn home() -> NewPage {
        NewPage { target: "/".into(), rank: 0, chain: 0 }
    }

    fn link(frontier: &mut Frontier, from: &NewPage, target: &str) -> Option<NewPage> {
        frontier.offer(target, rank::linked(from.rank, 1, 0), Lead::Link(from), || true)
    }

    /// How many pages are taken when each links only the next.
    fn walk(target: impl Fn(u32) -> String) -> usize {
        let mut frontier = frontier();
        (0..2000)
            .scan(home(), |page, step| link(&mut frontier, page, &target(step)).map(|next| *page = next))
            .count()
    }

    #[test]
    fn endless_url_spaces_end() {
        assert_eq!(walk(|n| format!("/events/{}/{:02}/", 2026 + n / 12, n % 12 + 1)), 36);
        assert_eq!(walk(|n| format!("/diary/{}-{}", MONTHS[n as usize % 12], 2026 + n / 12)), 36);
        assert_eq!(walk(|n| format!("/day/2026-{:02}-{:02}", n / 28 % 12 + 1, n % 28 + 1)), 36);
        assert_eq!(walk(|n| format!("/week/{n}")), 101);
        assert_eq!(walk(|n| "/more".repeat(n as usize + 1)), 3);
    }

    #[test]
    fn numbered_pages_and_dated_posts_are_all_taken() {
        let mut frontier = frontier();
        for n in 1500..2500 {
            for target in [format!("/product/{n}"), format!("/2026/03/post-{n}/"), format!("/2026/03/{n}00")]
            {
                assert!(link(&mut frontier, &home(), &target).is_some(), "{target}");
            }
        }
    }

    #[test]
    fn a_query_needs_a_sitemap_or_the_setting() {
        assert!(link(&mut frontier(), &home(), "/?add-to-cart=7").is_none());
        assert!(frontier().offer("/?p=7", rank::listed(0), Lead::Named, || true).is_some());
        let settings = Crawl { follow_queries: true, ..Crawl::default() };
        assert!(link(&mut Frontier::new(&settings, std::iter::empty()), &home(), "/?p=7").is_some());
    }

    #[test]
    fn a_known_page_only_moves_up() {
        let mut frontier = frontier();
        frontier.offer("/a", rank::listed(0), Lead::Named, || true).unwrap();
        let linked = link(&mut frontier, &home(), "/a").unwrap();
        assert!(linked.rank < rank::FIRST_LISTED);
        assert!(frontier.offer("/a", rank::listed(0), Lead::Named, || true).is_none());
    }
}
