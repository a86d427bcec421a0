//! The crawl's decisions, as a state machine with no clock and no I/O.
//!
//! [`Crawl::handle`] takes an event, and [`Crawl::poll`] gives the fetches, the writes and the next wake-up.
//! Times are milliseconds since 1970.
//!
//! An origin has bad minutes, so the two directions are not alike. What shows less is acted on at once. What shows
//! more is a claim (`claims`) until it has been seen for a while on a site that is otherwise well (`health`).

mod answer;
mod claims;
mod free_path;
mod frontier;
mod health;
mod hiding;
mod in_flight;
mod job;
mod message;
mod probe;
pub mod rank;
mod record_copy;
mod record_page;
mod record_task;
mod reports;
mod revisit;
mod rules;
mod schedule;
mod settings;
mod shared_text;
#[cfg(test)]
mod simulation;
mod survey;
mod table;
mod task;
mod throttle;
mod url_shape;

use std::collections::BTreeMap;
use std::sync::Arc;

use agentedge_page::{Scope, TextProfile, Withheld};

pub use self::answer::{Answer, Backoff, Failure, FileResponse, Verdict, Visit};
use self::claims::Claims;
use self::frontier::{Frontier, Via};
use self::health::Health;
use self::in_flight::InFlight;
use self::job::{Held, Priority};
pub use self::message::{Event, Kind, Output, Request};
pub use self::reports::Report;
use self::reports::Reports;
use self::rules::Rules;
pub use self::settings::crawl_key;
use self::shared_text::SharedText;
use self::survey::Survey;
pub use self::table::{Skip, Table};
use self::task::Task;
pub use self::throttle::Pause;
use self::throttle::Throttle;
use crate::notice::Hint;
use crate::store::journal::Entry;
use crate::store::{PageRecord, Saved, SiteRecord, State};

pub const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// How soon the files must be made again. The most pressing sorts last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Staleness {
    Current,
    Changed,
    /// A page has left, or a path has changed hands.
    Urgent,
}

pub struct Crawl {
    scope: Arc<Scope>,
    /// The time of the event or poll at hand.
    now: i64,
    notes: SiteRecord,
    notes_changed: bool,
    table: Table,
    frontier: Frontier,
    rules: Rules,
    /// What a made-up path gets with a 200. The outer `None` means that the origin has not been asked yet.
    made_up: Option<Option<TextProfile>>,
    survey: Survey,
    reports: Reports,
    health: Health,
    claims: Claims,
    shared_text: SharedText,
    held: Vec<Held>,
    /// When each page whose answer may have come from a bad minute is asked for once more.
    second_looks: BTreeMap<i64, i64>,
    throttle: Throttle,
    in_flight: InFlight,
    /// Why the index cannot be built, by the target that shows it.
    problems: BTreeMap<String, String>,
    staleness: Staleness,
    published_at: i64,
    is_just_published: bool,
    publish_cost: i64,
    tidy_at: i64,
    output: Output,
}

impl Crawl {
    /// Carries on from what was saved. The first poll gives the writes that today's settings call for.
    pub fn open(scope: Arc<Scope>, saved: Saved, now: i64) -> Self {
        let table = Table::new(saved.records, saved.last_id);
        // A purge is the operator's doing, and says nothing against the origin.
        let is_away =
            |page: &PageRecord| !matches!(page.state, State::Verified | State::Withheld(Withheld::Purged));
        let mut crawl = Self {
            now,
            frontier: Frontier::new(&scope.site.crawl, table.iter().map(|page| &*page.target)),
            rules: Rules::of(&scope, &saved.notes),
            health: Health::new(table.iter().filter(|page| is_away(page)).filter_map(|it| it.left_at).min()),
            shared_text: SharedText::resume(table.iter(), now),
            throttle: Throttle::new(scope.site.crawl.requests_per_second),
            scope,
            notes: saved.notes,
            notes_changed: false,
            table,
            made_up: None,
            survey: Survey::new(now),
            reports: Reports::default(),
            claims: Claims::default(),
            held: Vec::new(),
            second_looks: BTreeMap::new(),
            in_flight: InFlight::default(),
            problems: BTreeMap::new(),
            staleness: Staleness::Urgent,
            published_at: 0,
            is_just_published: false,
            publish_cost: 0,
            tidy_at: now,
            output: Output::default(),
        };
        crawl.adopt_settings();
        crawl.apply_rules();
        crawl
    }

    pub fn handle(&mut self, event: Event, now: i64) {
        self.now = now;
        match event {
            Event::Fetched { id, result, latency } => self.fetched(id, result, latency),
            Event::Reported(report) => self.reported(&report),
            Event::Journal(entry) => {
                self.publish_soon();
                self.obey(entry);
            }
            Event::Published { nested_paths, cost } => {
                (self.staleness, self.published_at, self.publish_cost) = (Staleness::Current, now, cost);
                self.is_just_published = true;
                if self.survey.has_had(&Task::MadeUpPage) {
                    nested_paths.into_iter().for_each(|path| self.survey.add(Task::Path(path)));
                }
            }
        }
    }

    /// What to do now. Store the writes before anything else, and report a publication before the next poll.
    pub fn poll(&mut self, now: i64) -> Output {
        self.now = now;
        let wake_at = self.advance();
        let mut output = std::mem::take(&mut self.output);
        (output.writes.removed, output.writes.records) = self.table.take_changes();
        output.writes.copies.retain(|(id, copy)| self.table.shows(*id, copy.hash));
        output.writes.notes = std::mem::take(&mut self.notes_changed).then(|| self.notes.clone());
        output.publish |= now >= self.next_publish_at();
        output.wake_at = if output.publish { now } else { wake_at.min(self.next_publish_at()) };
        output
    }

    pub fn publish_soon(&mut self) {
        self.mark(Staleness::Urgent);
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    pub fn notes(&self) -> &SiteRecord {
        &self.notes
    }

    pub fn pause(&self) -> Option<Pause> {
        self.throttle.pause(self.now)
    }

    /// What keeps the index from being built, with the likely fix.
    pub fn problem(&self) -> Option<&str> {
        const UNWELL: &str = "the site's first pages do not answer as they did, as during a deploy or an outage; \
                              the pages that have left return when they do";
        let of_robots = self.problems.get(Task::Robots.target());
        let matters = |target: &str| self.table.verified() == 0 || !self.lacks_home_page(target);
        let others = self.problems.iter().filter(|(target, _)| matters(target)).map(|(_, problem)| problem);
        let known = of_robots.into_iter().chain(others).next().map(String::as_str);
        known.or(self.health.has_failed().then_some(UNWELL))
    }

    fn obey(&mut self, entry: Entry) {
        match entry {
            Entry::Purge(Some(target)) => self.purge(target),
            Entry::Purge(None) => {
                self.throttle.end_pause();
                self.cancel(|_| true);
                self.revisit_all();
            }
            Entry::Withdrawn(target) => {
                if let Some(id) =
                    self.table.find(&target).filter(|page| page.is_verified()).map(|page| page.id)
                {
                    self.hide(id);
                }
            }
            Entry::Robots(text) => self.obey_too(text),
            Entry::Gap => {
                self.cancel(|_| true);
                self.table.update_all(PageRecord::is_verified, PageRecord::requeue);
                let notes = self.notes_mut();
                notes.earlier_robots.extend(notes.robots.take());
                notes.first_crawl_ended = false;
                self.start_survey();
            }
        }
    }

    fn purge(&mut self, target: String) {
        self.throttle.end_pause();
        if target == Task::Robots.target() {
            return self.reread_robots(Priority::Purge);
        } else if self.notes.findings.contains_key(&target) && self.table.find(&target).is_none() {
            return self.repeat(Task::Path(target));
        } else if self.notes.sitemaps.contains_key(&target) {
            return self.repeat(Task::Sitemap(target));
        }
        let Some(id) = self.offer(&target, rank::listed(usize::MAX >> 1), Via::Purge) else { return };
        if self.may_visit(&self.table[id]) {
            self.hide(id);
        }
    }

    /// Makes the next visit to each page a full one and due now, after a new survey.
    fn revisit_all(&mut self) {
        self.table.update_all(|_| true, |page| page.revisit_by(0));
        self.start_survey();
    }

    fn reported(&mut self, report: &Report) {
        let id = match self.table.find(&report.target) {
            _ if report.target == Task::Robots.target() => reports::ROBOTS,
            Some(page) if self.may_visit(page) && (page.is_verified() || report.hint == Hint::Changed) => {
                page.id
            }
            _ => return,
        };
        if self.reports.add(id, report.hint, report.source, self.now) {
            // A visitor has just had an answer, so the origin is not as busy as it said.
            self.throttle.end_pause();
            // The reports are lost at a restart, and the schedule is not.
            let now = self.now;
            self.table.update(id, |page| page.revisit_by(now));
        }
    }

    /// Whether `max_pages` allows a visit.
    fn may_visit(&self, page: &PageRecord) -> bool {
        page.has_place() || rank::is_start(page.rank) || self.has_room()
    }

    fn notes_mut(&mut self) -> &mut SiteRecord {
        self.notes_changed = true;
        self.mark(Staleness::Changed);
        &mut self.notes
    }

    fn mark(&mut self, staleness: Staleness) {
        self.staleness = self.staleness.max(staleness);
    }

    fn set_problem(&mut self, target: &str, problem: Option<String>) {
        if self.problems.get(target) != problem.as_ref() {
            self.problems.remove(target);
            self.problems.extend(problem.map(|text| (target.to_owned(), text)));
            self.mark(Staleness::Changed);
        }
    }

    fn refresh(&self) -> i64 {
        self.scope.site.crawl.refresh.as_millis() as i64
    }

    /// The longest time between two visits to a page.
    fn longest_interval(&self) -> i64 {
        self.refresh().max(DAY)
    }

    /// A large index takes long to publish, so routine changes may use only a small share of the time.
    fn next_publish_at(&self) -> i64 {
        match self.staleness {
            Staleness::Urgent => self.published_at + self.publish_cost,
            Staleness::Changed => self.published_at + (self.publish_cost * 15).max(SECOND / 2),
            Staleness::Current => i64::MAX,
        }
    }
}
