//! What follows from a visit to a page.

use url::Url;

use super::chore::Chore;
use super::frontier::{Lead, rank};
use super::page_visit::{Verdict, Visit};
use super::state::{SECOND, State};
use super::visitor::{Trouble, explain_dead_end};
use crate::publicity::Withheld;
use crate::store::{Due, Result};

/// How often a page is tried at once while the origin asks for patience.
const MAX_TRIES: u32 = 3;
const FIRST_RETRY: i64 = 30 * SECOND;
const MAX_FEEDS: usize = 8;

impl State {
    /// Call it inside a transaction, so that a page is never stored without its links.
    pub fn record_visit(&mut self, due: &Due, visit: Visit, now: i64) -> Result<()> {
        let page = &due.page;
        let changed = match &visit.verdict {
            Verdict::Unchanged => false,
            Verdict::Public(copy) => {
                self.store.save_copy(due.id, copy)?;
                self.verified += usize::from(!due.verified);
                if let Some(canonical) = &copy.facts.canonical {
                    self.offer(canonical, page.rank, Lead::Canonical(page))?;
                }
                self.check_feeds(&copy.facts.feeds);
                due.hash != Some(copy.hash)
            }
            Verdict::Withheld(reason) => {
                self.store.withhold(due.id, *reason)?;
                self.verified = self.verified.saturating_sub(usize::from(due.verified));
                self.pressing |= due.verified;
                due.verified || due.interval == 0
            }
        };
        if changed && due.verified {
            self.visitor.observer.outdated(&page.target);
        }
        self.changed |= changed;

        let refresh = self.refresh_millis();
        // Start pages are where new pages show up, so they never back off.
        let interval =
            if changed || rank::is_start(page.rank) { refresh } else { due.interval.saturating_mul(2) };
        self.store.answered(due.id, now, interval.clamp(refresh, self.longest_interval()))?;

        let scope = self.scope.clone();
        if let Some(target) = visit.redirect.as_ref().and_then(|url| scope.urls.target_of(url)) {
            self.offer(target, page.rank, Lead::Redirect(page))?;
        }
        for (position, target) in visit.links.iter().enumerate() {
            self.offer(target, rank::linked(page.rank, due.id, position), Lead::Link(page))?;
        }
        if rank::is_start(page.rank) {
            let problem = self.start_page_problem(&page.target, &visit.verdict, visit.redirect.as_ref());
            self.report_problem(&page.target, problem);
        }
        Ok(())
    }

    /// The last copy stays, until the store expires it.
    pub fn record_failure(&mut self, due: &Due, trouble: &Trouble, now: i64) -> Result<()> {
        tracing::debug!(target = ?due.page.target, cause = trouble.cause, "a page could not be fetched");
        if rank::is_start(due.page.rank) {
            let problem = format!("the start page {} cannot be read: {}", due.page.target, trouble.cause);
            self.report_problem(&due.page.target, Some(problem));
        }
        if trouble.backed_off && due.failures + 1 < MAX_TRIES {
            return self.store.failed(due.id, now);
        }
        if !due.verified {
            self.store.withhold(due.id, Withheld::Failing)?;
            self.changed = true;
        }
        let wait = FIRST_RETRY.min(self.refresh_millis()) << due.failures.min(20);
        let longest = if due.verified { self.refresh_millis() } else { self.longest_interval() };
        let asked = trouble.own_wait.map_or(0, |wait| wait.as_millis() as i64);
        self.store.failed(due.id, now + wait.min(longest).max(asked))
    }

    pub fn check_feeds(&mut self, feeds: &[(String, Option<String>)]) {
        for (url, title) in feeds.iter().take(MAX_FEEDS) {
            if let Ok(url) = Url::parse(url)
                && let Some(target) = self.scope.urls.target_of(&url).filter(|target| self.may_fetch(target))
            {
                self.survey.add(Chore::Feed(target.to_owned(), title.clone()));
            }
        }
    }

    fn start_page_problem(&self, target: &str, verdict: &Verdict, redirect: Option<&Url>) -> Option<String> {
        let Verdict::Withheld(reason) = verdict else { return None };
        let what = match redirect {
            Some(url) if self.scope.urls.target_of(url).is_some_and(|next| next != target) => return None,
            Some(url) => explain_dead_end(&self.scope, url),
            None => format!("is not public ({}); name other pages in [site.crawl] start", reason.name()),
        };
        Some(format!("the start page {target} {what}"))
    }
}
