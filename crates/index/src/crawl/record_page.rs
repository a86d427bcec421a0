//! What follows from a visit to a page.

use agentedge_page::Withheld;
use http::StatusCode;
use url::Url;

use super::frontier::Via;
use super::job::{Attempt, Awaited, Held};
use super::probe::explain_dead_end;
use super::rank;
use super::revisit::FIRST_RETRY;
use super::settings::COPY_LIFETIME;
use super::url_shape::is_paging;
use super::{Crawl, Failure, HOUR, MINUTE, Staleness, Verdict, Visit};
use crate::store::journal::Entry;
use crate::store::{PageRecord, State};

/// Where to look further when `/` is no page.
const USUAL_HOMES: [&str; 10] = [
    "/docs/",
    "/docs",
    "/index.html",
    "/en/",
    "/blog/",
    "/wiki/",
    "/home",
    "/redoc",
    "/swagger/",
    "/api/docs",
];
/// How often a page is tried at once while the origin asks for patience.
const MAX_TRIES: u32 = 3;
/// How long a page that has left keeps its place, while other pages answer.
const EXPECTED_BACK_FOR: i64 = HOUR;

impl Crawl {
    pub(super) fn record_visit(&mut self, attempt: Attempt, visit: Visit) {
        let (id, Visit { status, verdict, mut links, next, redirect, api_references }) = (attempt.id, visit);
        api_references.into_iter().for_each(|target| self.look_for_api(target));
        let page = self.table[id].clone();
        if let Some(next) = next.filter(|_| rank::is_reached(page.rank) && !attempt.is_check) {
            self.offer(&next, rank::linked(page.rank, id, links.len()), Via::Next(&page));
        }
        match verdict {
            Verdict::Unchanged if self.table[id].is_verified() => {
                self.end_second_look(id);
                self.reschedule(id, false);
                self.note_start_page(id, None);
                self.health.observe(id, attempt.started_at, true, self.now);
            }
            Verdict::Unchanged => {
                let failure = Failure::new("the origin answered 304 to a request with no condition");
                return self.record_failure(attempt, &failure, None);
            }
            Verdict::Public(copy) => {
                self.record_copy(Held { attempt, awaits: Awaited::OtherPage, copy, links })
            }
            Verdict::Withheld(reason) => {
                let had_place = self.table[id].has_place();
                // Of a page that was never public, it is enough that it answers as itself.
                let is_well = !had_place && reason.is_lasting();
                self.health.observe(id, attempt.started_at, is_well, self.now);
                // A page that has just left may lead to a login wall, so its redirect is followed on a later try.
                let follows = !had_place || !self.table[id].is_verified() && !self.health.has_failed();
                self.withhold(id, reason, status == StatusCode::GONE);
                self.note_start_page(id, Some((reason, redirect.as_ref())));
                if self.lacks_home_page(&page.target) {
                    links.extend(USUAL_HOMES.map(|path| self.scope.site.locate(path)));
                }
                self.follow(
                    id,
                    redirect.as_ref().filter(|_| follows || status == StatusCode::MOVED_PERMANENTLY),
                    &links,
                );
            }
        }
        self.release_where(|held| held.awaits == Awaited::OtherPage && held.attempt.id != id);
    }

    /// `is_for_good` if the origin says that the page will not return.
    pub(super) fn withhold(&mut self, id: i64, reason: Withheld, is_for_good: bool) {
        let (old, now) = (self.table[id].clone(), self.now);
        let is_second_look = self.end_second_look(id);
        self.table.update(id, |page| page.withhold(reason, now));
        if old.is_verified() {
            self.output.journal.push(Entry::Withdrawn(old.target.to_string()));
            self.output.outdated.push(old.target.clone());
            self.reports.forget(id);
            self.set_feeds(&old.target, &[]);
            self.hide_traces(&old);
            self.mark(Staleness::Urgent);
        }
        let is_news = old.state != State::Withheld(reason);
        if is_news {
            let was_purged = old.state == State::Withheld(Withheld::Purged);
            self.mark(if was_purged { Staleness::Urgent } else { Staleness::Changed });
        }
        let may_be_passing = !is_for_good && !reason.is_lasting();
        if may_be_passing && is_news && (old.has_place() || rank::is_start(old.rank)) {
            self.health.want_check(false, now);
        }
        let away = self.table[id].left_at.map(|at| now - at);
        let is_site_alive = now < self.health.alive_at + self.longest_interval().min(self.refresh() + MINUTE);
        let expected_for =
            if is_site_alive && !self.health.has_failed() { EXPECTED_BACK_FOR } else { COPY_LIFETIME };
        let unconfirmed_for =
            (reason == Withheld::Unconfirmed).then(|| if is_news { 0 } else { old.interval * 2 });
        if let Some(away) = away
            .filter(|away| !is_for_good && *away < expected_for)
            .or(unconfirmed_for.filter(|_| away.is_none()))
        {
            let interval = away.clamp(FIRST_RETRY, self.longest_interval());
            return self.table.update(id, |page| {
                (page.answered_at, page.interval, page.due_at, page.failures) =
                    (now, interval, now + interval, 0);
            });
        }
        self.table.update(id, |page| (page.left_at, page.fingerprint) = (None, None));
        self.reschedule(id, is_news);
        if may_be_passing && is_news && !old.has_place() && !is_second_look {
            self.look_again(id);
        } else if may_be_passing && is_second_look && self.health.alive_at < old.answered_at {
            // No page has answered well in between, so the fault may be the whole site's.
            self.health.want_check(false, now);
        }
    }

    pub(super) fn follow(&mut self, id: i64, redirect: Option<&Url>, links: &[String]) {
        let (page, scope) = (self.table[id].clone(), self.scope.clone());
        if !rank::is_reached(page.rank) {
            return;
        }
        if let Some(target) = redirect.and_then(|url| scope.urls.target_of(url)) {
            self.offer(target, page.rank, Via::Redirect(&page));
        }
        let (paging, others): (Vec<_>, Vec<_>) =
            links.iter().enumerate().partition(|(_, it)| is_paging(it, &page.target));
        let known = self.table.len();
        for (position, target) in others {
            self.offer(target, rank::linked(page.rank, id, position), Via::Link(&page));
        }
        // A list is followed for as long as it brings something new, and then only so far.
        let list =
            PageRecord { chain: if self.table.len() > known { 0 } else { page.chain }, ..page.clone() };
        for (position, target) in paging {
            self.offer(target, rank::linked(page.rank, id, position), Via::Next(&list));
        }
        if self.frontier.lacked_room {
            self.table.update(id, |page| page.validators = Default::default());
        }
    }

    /// The last copy stays, until it expires. `wait` is what the origin asked for this page, or 0 if all wait.
    pub(super) fn record_failure(&mut self, attempt: Attempt, failure: &Failure, wait: Option<i64>) {
        let (page, now) = (self.table[attempt.id].clone(), self.now);
        if rank::is_start(page.rank) {
            let problem = format!("the start page {} cannot be read: {}", page.target, failure.cause);
            self.set_problem(&page.target, Some(problem));
        } else if failure.is_problem {
            self.set_problem(
                &page.target,
                Some(format!("{} cannot be read: {}", page.target, failure.cause)),
            );
        }
        if !failure.is_rate_limit() {
            self.health.observe(page.id, attempt.started_at, false, now);
        }
        if page.failures == 0 {
            self.suspect_outage(failure);
        }
        let tries_again = wait == Some(0) && page.failures + 1 < MAX_TRIES;
        let longest = if page.has_place() { self.refresh() } else { self.longest_interval() };
        let backoff = (FIRST_RETRY << page.failures.min(30)).min(longest).max(wait.unwrap_or(0));
        let gives_up = !tries_again && !page.has_place();
        if gives_up && page.state != State::Withheld(Withheld::Failing) {
            self.mark(Staleness::Changed);
        }
        self.table.update(page.id, |page: &mut PageRecord| {
            if gives_up {
                page.withhold(Withheld::Failing, now);
            }
            (page.due_at, page.failures) =
                (if tries_again { now } else { now + backoff }, page.failures.saturating_add(1));
        });
        self.release(Awaited::OtherPage);
    }

    /// Whether `target` is the default start page, and the origin has no page there, as for an API or a bare folder.
    pub(super) fn lacks_home_page(&self, target: &str) -> bool {
        use Withheld::{Gone, NotHtml, Private};
        let site = &self.scope.site;
        let is_missing = |page: &PageRecord| {
            !page.has_place() && matches!(page.state, State::Withheld(Gone | NotHtml | Private))
        };
        site.crawl.start == [target]
            && site.own_path(target) == "/"
            && self.table.find(target).is_some_and(is_missing)
    }

    pub(super) fn note_start_page(&mut self, id: i64, withheld: Option<(Withheld, Option<&Url>)>) {
        let page = self.table[id].clone();
        let what =
            withheld.filter(|_| rank::is_start(page.rank)).and_then(|(reason, redirect)| match redirect {
                Some(url) if self.scope.urls.target_of(url).is_some_and(|next| *next != *page.target) => None,
                Some(url) => Some(explain_dead_end(&self.scope, url)),
                // The files say so, with all other shells.
                None if reason == Withheld::Shell => None,
                None => {
                    let reason = State::Withheld(reason).name();
                    Some(format!("is not public ({reason}); name other pages in [site.crawl] start"))
                }
            });
        self.set_problem(&page.target, what.map(|what| format!("the start page {} {what}", page.target)));
    }
}
