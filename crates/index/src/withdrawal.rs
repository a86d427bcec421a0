//! Takes pages out of a published snapshot at once. Building the next one takes a large site a second or more.

use std::sync::{Arc, Weak};

use agentedge_discovery::files::{Kind, without_pages};
use arc_swap::ArcSwap;
use parking_lot::Mutex;

use crate::file::File;
use crate::snapshot::Snapshot;

/// A smaller site is built again within a tenth of a second.
pub const MIN_PAGES: usize = 5000;
/// Each page costs a pass over every file.
const MAX_AT_ONCE: usize = 64;

/// Every snapshot is published through this, so that one which was begun before a purge does not undo it.
#[derive(Default)]
pub struct Withdrawals(Mutex<Purges>);

#[derive(Default)]
struct Purges {
    /// How many the last snapshot was built with.
    built_in: u64,
    /// The later ones, each with its number.
    waiting: Vec<(u64, Arc<[String]>)>,
    /// Where it was published. During a reload, purges still arrive at the index before that one.
    latest: Weak<ArcSwap<Snapshot>>,
}

impl Withdrawals {
    /// `snapshot` was built with that many purges.
    pub fn publish(&self, published: &Arc<ArcSwap<Snapshot>>, snapshot: Snapshot, built_in: u64) {
        let mut purges = self.0.lock();
        (purges.built_in, purges.latest) = (built_in, Arc::downgrade(published));
        purges.waiting.retain(|(number, _)| *number > built_in);
        let waiting = purges.waiting.iter().flat_map(|(_, targets)| targets.iter()).map(String::as_str);
        let old = published.swap(Arc::new(without(&snapshot, waiting).unwrap_or(snapshot)));
        // Freeing a large one takes time.
        drop((purges, old));
    }

    /// For pages that the crawler has found gone.
    pub fn withdraw(&self, published: &ArcSwap<Snapshot>, targets: &[&str]) {
        let _turn = self.0.lock();
        if is_worthwhile(&published.load(), targets.len()) {
            take_out(published, targets.iter().copied());
        }
    }

    /// True if nothing of these pages is published any more.
    pub fn purge(&self, published: &ArcSwap<Snapshot>, number: u64, targets: Arc<[String]>) -> bool {
        let mut purges = self.0.lock();
        if number <= purges.built_in {
            return false;
        }
        let (latest, mut is_whole) = (purges.latest.upgrade(), true);
        for published in [published].into_iter().chain(latest.as_deref()) {
            take_out(published, targets.iter().map(String::as_str));
            let Snapshot { pages, doors, .. } = &**published.load();
            // What the files say of an API's door goes only with the rebuild.
            let is_door = |it: &str| doors.iter().any(|door| agentedge_config::target(&door.url) == it);
            is_whole &= targets.iter().all(|it| pages.contains_key(&**it) && !is_door(it));
        }
        purges.waiting.push((number, targets));
        is_whole
    }
}

pub fn is_worthwhile(snapshot: &Snapshot, targets: usize) -> bool {
    snapshot.page_count() >= MIN_PAGES && (1..=MAX_AT_ONCE).contains(&targets)
}

fn take_out<'a>(published: &ArcSwap<Snapshot>, targets: impl Iterator<Item = &'a str>) {
    if let Some(next) = without(&published.load(), targets) {
        published.store(next.into());
    }
}

/// `None` if none of them is public.
fn without<'a>(snapshot: &Snapshot, targets: impl Iterator<Item = &'a str>) -> Option<Snapshot> {
    let targets: Vec<&str> = targets.filter(|target| snapshot.is_public(target)).collect();
    let base = snapshot.base.as_ref().filter(|_| !targets.is_empty())?;
    let mut next = snapshot.clone();
    next.withdrawn.extend(targets.iter().map(|target| Box::from(*target)));
    for file in next.files.values_mut().filter(|file| file.kind.is_some_and(Kind::lists_pages)) {
        let unlisted = without_pages(&file.body, base, &targets);
        let text = str::from_utf8(unlisted.as_deref().unwrap_or(&file.body)).ok();
        let text = text.filter(|_| file.kind != Some(Kind::Sitemap));
        let unquoted = text.and_then(|text| snapshot.quotes.without(text, &targets));
        if let Some(body) = unquoted.map(String::into_bytes).or(unlisted) {
            *file =
                Arc::new(File { kind: file.kind, ..File::new(&file.media_type, body, file.link.clone()) });
        }
    }
    if snapshot.quotes.has_source_among(&targets) {
        // A small site has no stand-ins, and does without until the rebuild.
        let quoting = next.files.extract_if(|_, file| file.kind.is_some_and(|kind| !kind.lists_pages()));
        next.awaited_paths.extend(quoting.map(|(path, _)| path));
        next.files.extend(snapshot.unquoted_files.clone());
        next.name = snapshot.quotes.unquoted_name().to_owned();
    }
    next.full_text = next.full_text.map(|text| Arc::new(text.without(&targets, &snapshot.quotes)));
    Some(next)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::crawl::Table;
    use crate::publish::{Source, build};
    use crate::store::{Facts, PageCopy, PathStatus, SiteRecord, Store};

    fn target(number: usize) -> String {
        match number {
            0 => "/".to_owned(),
            1..10 => format!("/s{number}/"),
            _ => format!("/s{}/{number}?a=(1)&b", number % 9 + 1),
        }
    }

    fn large_site() -> Snapshot {
        let store = Store::open(":memory:".as_ref()).unwrap();
        for number in 0..MIN_PAGES + 100 {
            // The end of the title is lost where it is cut short, and its start is escaped in several ways.
            let title = Some(format!("[Kiln] <b>x{number}x `holds` stoneware, porcelain and raku"));
            let facts = Facts { title, description: Some(format!("It is x{number}x.")), ..Facts::default() };
            let copy = PageCopy { facts, markdown: String::new(), hash: 1, validators: Default::default() };
            store.put_new_for_test(number as i64 + 1, &target(number), copy);
        }
        let (scope, table) = (crate::test_scope(|_| ()), Table::new(store.records().unwrap(), 0));
        let mut notes = SiteRecord::default();
        let mut paths = Kind::ALL.iter().flat_map(|kind| kind.paths()).map(|path| path.to_string()).collect();
        let mut build_with_free = |paths: std::collections::BTreeSet<String>| {
            notes.findings.extend(paths.into_iter().map(|path| (path, PathStatus::Free)));
            let (database, now) = ("".as_ref(), jiff::Timestamp::UNIX_EPOCH);
            build(&Source {
                scope: &scope,
                store: &store,
                database,
                table: &table,
                notes: &notes,
                problem: None,
                now,
            })
            .unwrap()
        };
        paths = build_with_free(paths).nested_paths;
        build_with_free(paths).snapshot
    }

    fn all_text(snapshot: &Snapshot) -> String {
        let files = snapshot.files.values().map(|file| str::from_utf8(&file.body).unwrap());
        files.chain([&*snapshot.name, &snapshot.full_text.as_ref().unwrap().parts[0].head]).collect()
    }

    #[test]
    fn a_purge_leaves_no_word_and_outlasts_a_snapshot_begun_before_it() {
        let (site, withdrawals) = (large_site(), Withdrawals::default());
        let (published, before) = (Arc::new(ArcSwap::from_pointee(site.clone())), all_text(&site));
        let is_named = |text: &str, number: usize| {
            text.contains(&format!("x{number}x")) || text.contains(&format!("/{number}?a="))
        };
        // The home page, those that name a section, and those at which a nested file starts or ends.
        let quoted =
            (0..MIN_PAGES).filter(|it| site.quotes.without("> 2 pages, from", &[&target(*it)]).is_some());
        let quoted: Vec<usize> = quoted.collect();
        assert!((20..60).contains(&quoted.len()), "{quoted:?}");
        for (purge, number) in (1..).zip([96, 97, 194].into_iter().chain(quoted.into_iter().rev())) {
            assert!(is_named(&before, number));
            assert!(withdrawals.purge(&published, purge, [target(number)].into()));
            assert!(!is_named(&all_text(&published.load()), number), "{number}");
            assert!(!published.load().is_public(&target(number)));
        }
        let index = str::from_utf8(&published.load().files["/llms.txt"].body).unwrap().to_owned();
        assert!(index.contains("\n## Section 10\n") && index.matches(".txt): ").count() >= 18, "{index}");
        let after = published.load_full();
        assert!(is_named(&all_text(&after), 98) && after.targets().count() == after.page_count());
        assert_ne!(after.full_text.as_ref().unwrap().hash, site.full_text.as_ref().unwrap().hash);

        withdrawals.publish(&published, site.clone(), 2);
        assert_eq!([97, 194].map(|number| is_named(&all_text(&published.load()), number)), [true, false]);
        assert!(
            !withdrawals.purge(&published, 2, [target(97)].into()) && published.load().is_public(&target(97))
        );

        let before_a_reload = ArcSwap::from_pointee(site);
        assert!(withdrawals.purge(&before_a_reload, 99, [target(98)].into()));
        assert!(!before_a_reload.load().is_public(&target(98)) && !published.load().is_public(&target(98)));
    }
}
