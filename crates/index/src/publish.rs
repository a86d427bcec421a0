//! From the store and the settings to a snapshot with every file.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use agentedge_discovery::doors::{self, Door};
use agentedge_discovery::files::{self, Kind, Page, PathState};
use agentedge_discovery::robots::Additions;
use agentedge_discovery::twin;
use agentedge_page::sniff::read_rules;
use agentedge_page::{Scope, Withheld};
use jiff::Timestamp;

use crate::crawl::Table;
use crate::duplicates::without_duplicates;
use crate::file::File;
use crate::full_text::{Body, FullText};
use crate::known_urls::{KnownUrls, UrlState};
use crate::snapshot::Snapshot;
use crate::store::{PageRecord, PathStatus, Result, SiteRecord, State, Store, StoredPage, catalog_of};
use crate::withdrawal;

pub struct Source<'a> {
    pub scope: &'a Scope,
    pub store: &'a Store,
    pub database: &'a Path,
    /// Decides what is shown, since a store that cannot be written may hold more.
    pub table: &'a Table,
    pub notes: &'a SiteRecord,
    pub problem: Option<&'a str>,
    pub now: Timestamp,
}

pub struct Built {
    pub snapshot: Snapshot,
    /// The paths of nested files, which the origin must be asked about like any other.
    pub nested_paths: BTreeSet<String>,
}

pub fn build(source: &Source) -> Result<Built> {
    let Source { scope, table, notes, .. } = *source;
    let settings = &scope.site;
    let mut counts = BTreeMap::new();
    table
        .iter()
        .filter(|page| !page.is_verified())
        .for_each(|page| *counts.entry(page.state.name()).or_default() += 1);
    let queued = counts.remove(State::Queued.name()).unwrap_or(0);
    let (stored, known) = public_pages(source, &mut counts)?;
    let is_full = table.places() >= settings.crawl.max_pages;

    let public = stored
        .iter()
        .map(|page| (page.target.as_str().into(), (page.facts.kind, page.facts.declares_canonical)))
        .collect();
    let repaired =
        stored.iter().filter(|page| settings.html.repair && page.facts.kind == agentedge_page::Kind::Html);
    let head_facts =
        repaired.map(|page| (page.target.as_str().into(), page.facts.for_head().into())).collect();
    let catalog = catalog_of(&stored);
    let bodies: Vec<Body> =
        stored.iter().map(|page| Body { id: page.id, hash: page.hash, size: page.size }).collect();
    let pages: Vec<Page> = stored.into_iter().map(listed_page).collect();
    let mut doors = source.doors();
    let open_doors = crate::services::open_doors(settings, &notes.findings, &doors);
    doors.extend(open_doors.iter().map(|door| door.advertised(scope)));
    let signals = read_rules(notes.robots.as_deref().unwrap_or_default()).signals_over(settings.signals);

    let known_state = |kind: Kind, path: &str| match source.path_state(kind, path) {
        // An empty sitemap would tell search engines that the site has no pages.
        PathState::Ours if kind == Kind::Sitemap && pages.is_empty() => PathState::Absent,
        PathState::Ours if is_twin_of_public_page(&known, &settings.locate(path)) => PathState::Absent,
        state => state,
    };
    let nested_paths = RefCell::new(BTreeSet::new());
    let hopeful_state = |kind: Kind, path: &str| {
        let located = settings.locate(path);
        let is_nested = !kind.paths().contains(&path) && !settings.exclude.matches(&located);
        let is_unasked = is_nested && !notes.findings.contains_key(&located);
        if is_nested {
            nested_paths.borrow_mut().insert(located);
        }
        if is_unasked { PathState::Ours } else { known_state(kind, path) }
    };
    let site = files::SiteInfo {
        base: &scope.urls.own_url("/"),
        name: settings.name.as_deref(),
        description: settings.description.as_deref(),
        pages: &pages,
        doors: &doors,
        sections: &settings.discovery.sections,
        pinned: &settings.discovery.pinned,
        signals,
        negotiate: settings.markdown.negotiate,
        security: settings.security.as_ref(),
        ai_catalog_version: &settings.discovery.ai_catalog_version,
        now: source.now,
        path_state: &hopeful_state,
    };
    let mut generated = files::generate_with_quotes(&site);
    let site = files::SiteInfo { path_state: &known_state, ..site };
    // The first pass named the files that we would like. Until their paths prove free, do without them.
    if nested_paths.borrow().iter().any(|path| !notes.findings.contains_key(path)) {
        drop(generated);
        generated = files::generate_with_quotes(&site);
    }

    let (generated, quotes) = generated;
    let to_serve = |generated: Vec<files::File>, name: &str| -> HashMap<String, Arc<File>> {
        let located = generated.into_iter().map(|file| {
            let made = File::new(file.media_type, file.body, file.link);
            (settings.locate(&file.path), File { kind: Some(file.kind), ..made })
        });
        let cards = open_doors.iter().flat_map(|door| door.cards(scope, name));
        located.chain(cards).map(|(path, file)| (path, Arc::new(file))).collect()
    };
    let name = files::site_name(&site);
    let mut served = to_serve(generated, &name);
    let mut unquoted_files = HashMap::new();
    if pages.len() >= withdrawal::MIN_PAGES {
        unquoted_files = to_serve(files::generate_unquoted(&site), quotes.unquoted_name());
    }
    for file in settings.files.iter().filter(|file| source.serves_own_file(&file.path)) {
        served.insert(file.path.clone(), Arc::new(File::new(&file.media_type, file.body.clone(), None)));
        unquoted_files.remove(&file.path);
    }
    let serves = |own_path: &str| served.contains_key(&settings.locate(own_path));
    let answers = |kind: Kind| serves(kind.main_path()) || source.main_state(kind) == PathState::Theirs;
    let llms_txt = answers(Kind::LlmsTxt).then(|| source.url_of(Kind::LlmsTxt));
    let full_text = (source.main_state(Kind::LlmsFull) == PathState::Ours)
        .then(|| Arc::new(FullText::plan(scope, &site, &bodies, llms_txt.as_deref())));

    let listings =
        [Kind::LlmsTxt, Kind::LlmsFull].into_iter().filter(|kind| settings.discovery.enabled(*kind));
    let services = doors::Service::ALL.into_iter().filter_map(|service| settings.service_path(service));
    let is_awaited = |path: &String| {
        !notes.first_crawl_ended
            && notes.findings.get(path) != Some(&PathStatus::Taken)
            && !settings.exclude.matches(path)
    };
    let awaited_paths =
        listings.map(|kind| settings.locate(kind.main_path())).chain(services).filter(is_awaited).collect();

    let snapshot = Snapshot {
        awaited_paths,
        ready: notes.first_crawl_ended,
        pages: Arc::new(public),
        withdrawn: HashSet::new(),
        quotes: Arc::new(quotes),
        unquoted_files,
        base: Some(site.base.clone()),
        head_facts: Arc::new(head_facts),
        catalog: Arc::new(catalog),
        origin_sitemaps: notes.sitemaps.keys().cloned().collect(),
        robots: crate::snapshot::Robots {
            additions: Additions {
                sitemaps: source.undeclared_sitemaps(serves(Kind::Sitemap.main_path())),
                signals: settings.signals,
                agentmap: Kind::AiCatalog
                    .paths()
                    .iter()
                    .rfind(|path| serves(path))
                    .map(|path| scope.urls.own_url(path).into()),
            },
            last_seen: notes.robots.clone(),
            is_free: source.finding(Kind::Robots.main_path()) == Some(PathStatus::Free),
        },
        has_llms_txt: llms_txt.is_some() || source.expects_llms_txt(),
        report_path_is_free: source
            .finding(&settings.locate(crate::REPORT_PATH))
            .map(|finding| finding == PathStatus::Free),
        content_signal: settings.signals.header_value().and(signals.header_value()),
        home: pages.first().map(|page| page.target.clone()),
        home_links: files::home_links(&site),
        sources: source.sources(&served, full_text.is_some()),
        files: served,
        full_text,
        doors: doors.clone(),
        open_doors,
        name,
        queued,
        withheld: counts,
        problem: source.problem.map(str::to_owned).or_else(|| source.shortfall(pages.len(), is_full, queued)),
        is_full,
        known: Arc::new(known),
        skipped: table.skipped.clone(),
        absent: Arc::new(
            table.iter().filter(|page| is_absent(page)).map(|page| page.target.clone()).collect(),
        ),
        database: source.database.to_owned(),
    };
    Ok(Built { snapshot, nested_paths: nested_paths.into_inner() })
}

/// The public pages, and the state of every page that was visited. Adds to the counts of the withheld.
fn public_pages(
    source: &Source,
    withheld: &mut BTreeMap<&str, usize>,
) -> Result<(Vec<StoredPage>, KnownUrls)> {
    let mut verified = source.store.verified_pages()?;
    verified.retain(|page| source.table.shows(page.id, page.hash));
    let dead = source.table.iter().filter(|page| page.state.is_dead()).map(|page| &*page.target).collect();
    let stored = verified.len();
    let mut pages = without_duplicates(verified, &dead);
    let distinct = pages.len();
    // The files link to twins, so a page without one would be a dead link.
    pages.retain(|page| !source.scope.site.exclude.matches_twin_of(&page.target));
    let dropped = [("duplicate", stored - distinct), ("twin_excluded", distinct - pages.len())];
    withheld.extend(dropped.into_iter().filter(|(_, count)| *count > 0));

    let (mut known, listed) =
        (KnownUrls::default(), pages.iter().map(|page| page.id).collect::<foldhash::HashSet<_>>());
    pages.iter().for_each(|page| known.add(&page.target, UrlState::Public(page.facts.text_hash)));
    for page in source.table.iter().filter(|page| page.state != State::Queued && !listed.contains(&page.id)) {
        known.add(&page.target, if page.state.is_dead() { UrlState::Dead } else { UrlState::Withheld });
    }
    Ok((pages, known))
}

/// Other withheld pages, such as those that say `noindex`, give every visitor a 200.
fn is_absent(page: &PageRecord) -> bool {
    use Withheld::{Failing, Gone, Private, Redirect};
    page.left_at.is_some() || matches!(page.state, State::Withheld(Gone | Private | Redirect | Failing))
}

fn is_twin_of_public_page(known: &KnownUrls, path: &str) -> bool {
    let page = twin::candidates(path).into_iter().next();
    page.is_some_and(|page| matches!(known.state(&page), Some(UrlState::Public(_))))
}

fn listed_page(stored: StoredPage) -> Page {
    let StoredPage { target, facts, lastmod, .. } = stored;
    Page {
        target,
        title: facts.title,
        heading: facts.heading,
        description: facts.description,
        first_paragraph: facts.first_paragraph,
        site_name: facts.site_name,
        language: facts.language,
        last_modified: lastmod.or(facts.modified_at).and_then(|time| Timestamp::from_millisecond(time).ok()),
    }
}

impl Source<'_> {
    /// Why a first crawl that met no fault still gave less than the operator would expect.
    fn shortfall(&self, pages: usize, is_full: bool, queued: usize) -> Option<String> {
        let (site, llms_txt) = (&self.scope.site, &self.scope.site.locate(Kind::LlmsTxt.main_path()));
        let shells = || self.table.iter().filter(|page| page.state == State::Withheld(Withheld::Shell));
        Some(if let Some(first) = shells().min_by_key(|page| page.rank).filter(|_| !site.browser.enabled) {
            let others = Some(shells().count() - 1).filter(|count| *count > 0);
            format!(
                "{}{} an empty shell until scripts run, so agents get nothing; turn the browser on with --browser, or \
                 with enabled = true under [site.browser]",
                agentedge_config::loggable(&first.target),
                others.map_or(" is".to_owned(), |count| format!(" and {count} more are each")),
            )
        } else if !self.notes.first_crawl_ended {
            return None;
        } else if pages == 0 && site.crawl.start.is_empty() {
            "no public page was found, and [site.crawl] start is empty; name a page there, such as \"/\""
                .to_owned()
        } else if pages == 0 {
            "no public page was found; check that robots.txt and exclude allow the pages in [site.crawl] start"
                .to_owned()
        } else if is_full && queued > 0 {
            let most = site.crawl.max_pages;
            format!("max_pages ({most}) is reached, so further pages are left out; raise it in [site.crawl]")
        } else if site.discovery.enabled(Kind::LlmsTxt)
            && matches!(self.finding(llms_txt), Some(PathStatus::Guarded | PathStatus::Walled))
        {
            format!(
                "{llms_txt} is not served, since the origin refuses or redirects it; have it answer 404 there"
            )
        } else {
            return None;
        })
    }

    fn finding(&self, path: &str) -> Option<PathStatus> {
        self.notes.findings.get(path).copied().filter(|_| !self.scope.site.exclude.matches(path))
    }

    /// robots.txt is ours to edit whatever the origin has, so it is ours to replace too.
    fn serves_own_file(&self, path: &str) -> bool {
        self.scope.site.own_file(path).is_some()
            && (self.finding(path) == Some(PathStatus::Free) || path == Kind::Robots.main_path())
    }

    fn path_state(&self, kind: Kind, own_path: &str) -> PathState {
        let site = &self.scope.site;
        let path = &site.locate(own_path);
        match self.finding(path) {
            _ if self.serves_own_file(path) => PathState::Theirs,
            // Crawlers read it only at the root of the host.
            _ if kind == Kind::Robots && !site.prefix().is_empty() => PathState::Absent,
            _ if kind == Kind::Robots && site.discovery.enabled(kind) && !site.exclude.matches(path) => {
                PathState::Ours
            }
            Some(PathStatus::Taken) => PathState::Theirs,
            Some(PathStatus::Free) if kind == Kind::Sitemap && !self.notes.sitemaps.is_empty() => {
                PathState::Absent
            }
            Some(PathStatus::Free) if site.discovery.enabled(kind) => PathState::Ours,
            _ => PathState::Absent,
        }
    }

    fn main_state(&self, kind: Kind) -> PathState {
        self.path_state(kind, kind.main_path())
    }

    fn url_of(&self, kind: Kind) -> String {
        self.scope.urls.own_url(kind.main_path()).into()
    }

    /// In the moment before the origin is asked, either its file or ours is about to answer.
    fn expects_llms_txt(&self) -> bool {
        let path = &self.scope.site.locate(Kind::LlmsTxt.main_path());
        self.scope.site.discovery.enabled(Kind::LlmsTxt)
            && !self.scope.site.exclude.matches(path)
            && !self.notes.findings.contains_key(path)
            && !self.notes.first_crawl_ended
    }

    fn undeclared_sitemaps(&self, serves_one: bool) -> Vec<String> {
        let guessed = self.notes.sitemaps.iter().filter(|(_, guessed)| **guessed);
        let guessed = guessed.map(|(target, _)| self.scope.urls.url(target).into());
        guessed.chain(serves_one.then(|| self.url_of(Kind::Sitemap))).collect()
    }

    /// The one list of doors: the operator's word first, then the origin's.
    fn doors(&self) -> Vec<Door> {
        let Scope { site, urls, .. } = self.scope;
        let own_files = site.files.iter().filter(|file| self.serves_own_file(&file.path));
        let mut all = site.doors(urls.public());
        all.extend(own_files.flat_map(|file| doors::recognise(&file.path, &file.body, urls.public())));
        let found = self.notes.doors.iter().filter(|(target, _)| !site.exclude.matches(target));
        let mut found: Vec<Door> = found.flat_map(|(_, doors)| doors.iter().cloned()).collect();
        // A feed with a title was declared by the site, where one without was only guessed.
        // The site's main feed has a shorter URL than those for comments or categories.
        found.sort_by_key(|door| (door.name.is_none(), door.url.as_str().len()));
        all.extend(found);

        let is_showable = |url: &url::Url| {
            !urls.is_internal(url) && !urls.target_of(url).is_some_and(|t| site.exclude.matches(t))
        };
        all.retain(|door| is_showable(&door.url) && door.card.iter().all(is_showable));
        doors::dedupe(all)
    }

    fn sources(
        &self,
        served: &HashMap<String, Arc<File>>,
        has_full_text: bool,
    ) -> BTreeMap<String, &'static str> {
        let site = &self.scope.site;
        let fixed = Kind::ALL.iter().flat_map(|kind| kind.paths()).map(|path| site.locate(path));
        let source_of = |path: &str| match Kind::at(site.own_path(path)) {
            _ if self.serves_own_file(path) => "local",
            Some(Kind::LlmsFull) if has_full_text => "generated",
            Some(Kind::Robots) if self.main_state(Kind::Robots) == PathState::Ours => "generated",
            _ if served.contains_key(path) => "generated",
            _ if self.finding(path) == Some(PathStatus::Taken) => "origin",
            _ => "none",
        };
        let own = site.files.iter().map(|file| file.path.clone());
        fixed.chain(own).map(|path| (path.clone(), source_of(&path))).collect()
    }
}
