//! The crawler's loop: what to fetch next, and when to publish.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arc_swap::ArcSwap;
use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::task::{AbortHandle, Id, JoinError, JoinSet};

use super::chore::{self, Chore, Learned};
use super::frontier::{Lead, rank};
use super::page_visit::{self, Visit};
use super::prompts::Prompt;
use super::state::{DAY, Haste, SECOND, State, Urgent};
use super::visitor::Trouble;
use crate::publish::{self, Source};
use crate::store::{Due, Error, Result};
use crate::{Command, Snapshot};

const MAX_IN_FLIGHT: usize = 2;
const MAX_URGENT: usize = 4096;
/// How long a copy outlives the origin's last good answer.
const COPY_LIFETIME: i64 = 7 * DAY;
/// Copies expire and security.txt moves its date even when nothing else changes.
const LONGEST_PUBLISH_GAP: i64 = 3600 * SECOND;
const SHORTEST_PUBLISH_GAP: i64 = SECOND / 2;

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}

enum Job {
    Chore(Chore),
    Page { due: Due, purged: bool },
}

enum Outcome {
    Chore(Learned),
    Page(Visit),
}

type Ended = std::result::Result<Outcome, Trouble>;

pub struct Schedule {
    state: State,
    snapshot: Arc<ArcSwap<Snapshot>>,
    tasks: JoinSet<Ended>,
    jobs: Vec<(AbortHandle, Job)>,
    published_at: i64,
    publish_cost: i64,
}

impl Schedule {
    pub fn new(state: State, snapshot: Arc<ArcSwap<Snapshot>>) -> Result<Self> {
        let mut schedule = Self {
            state,
            snapshot,
            tasks: JoinSet::new(),
            jobs: Vec::new(),
            published_at: 0,
            publish_cost: 0,
        };
        schedule.publish()?;
        Ok(schedule)
    }

    pub async fn run(mut self, commands: &mut mpsc::Receiver<Command>) -> Result<()> {
        // What readers found wrong before the store was opened again is past.
        for _ in 0..commands.len() {
            match commands.try_recv() {
                Ok(Command::CheckStore) | Err(_) => {}
                Ok(command) => self.obey(command)?,
            }
        }
        loop {
            let wake_at = self.advance()?;
            let wait = Duration::from_millis((wake_at - now()).clamp(0, 60 * SECOND).unsigned_abs());
            tokio::select! {
                command = commands.recv() => match command {
                    Some(command) => self.obey(command)?,
                    None => return Ok(()),
                },
                Some(ended) = self.tasks.join_next_with_id() => self.record(ended)?,
                () = tokio::time::sleep(wait) => {}
            }
        }
    }

    /// Starts whatever is due, and says when the next thing will be.
    fn advance(&mut self) -> Result<i64> {
        if now() >= self.state.next_survey_at {
            self.state.start_survey(now());
        }
        for (target, prompt) in self.state.prompts.take_due(now()) {
            self.recheck(target, prompt);
        }
        let next_page_at = self.fill_places()?;
        if self.state.survey.next().is_none() && !self.state.survey.ended {
            // Publishing may name new files, whose paths belong to this survey.
            self.publish()?;
            if self.state.survey.next().is_none() {
                self.state.atomically(|state| state.end_survey(now()))?;
            }
            return Ok(now());
        }
        if self.first_crawl_is_over(next_page_at) {
            self.publish()?;
            if self.state.survey.next().is_none() {
                self.state.notes.first_crawl_ended = true;
                self.state.store.save_notes(&self.state.notes)?;
                self.publish()?;
                let pages = self.snapshot.load().page_count();
                tracing::info!(site = self.state.scope.urls.root(), pages, "the index is ready");
            }
            return Ok(now());
        }
        if now() >= self.next_publish_at() {
            self.publish()?;
            return Ok(now());
        }
        Ok(next_page_at
            .min(self.next_publish_at())
            .min(self.state.next_survey_at)
            .min(self.state.prompts.next_at))
    }

    fn first_crawl_is_over(&self, next_page_at: i64) -> bool {
        let State { notes, survey, .. } = &self.state;
        let busy_with_first_visit = |job: &Job| !matches!(job, Job::Page { due, .. } if due.interval > 0);
        // With a short refresh the crawler is never idle, so pages that come round again do not count.
        let first_visit_due = || {
            let waiting = self.state.store.upcoming(false).unwrap_or_default();
            self.has_room()
                && waiting.iter().any(|due| due.due_at == 0 || (due.interval == 0 && due.due_at <= now()))
        };
        !notes.first_crawl_ended
            && notes.robots.is_some()
            && survey.has_had(&Chore::MadeUpPage)
            && survey.next().is_none()
            && next_page_at > 0
            && !self.jobs.iter().any(|(_, job)| busy_with_first_visit(job))
            && !first_visit_due()
    }

    /// Whether `max_pages` allows another page, counting those being fetched.
    fn has_room(&self) -> bool {
        let new = self.jobs.iter().filter(|(_, job)| matches!(job, Job::Page { due, .. } if !due.verified));
        self.state.verified + new.count() < self.state.scope.site.crawl.max_pages
    }

    fn is_fetching(&self, target: &str) -> bool {
        self.jobs.iter().any(|(_, job)| matches!(job, Job::Page { due, .. } if due.page.target == target))
    }

    /// Fills the free places, and says when a page that could take one is due.
    fn fill_places(&mut self) -> Result<i64> {
        while self.jobs.len() < MAX_IN_FLIGHT {
            if let Some(job) = self.next_urgent()? {
                self.start(job);
            } else if let Some(chore) = self.state.survey.next().cloned()
                && !self.jobs.iter().any(|(_, job)| matches!(job, Job::Chore(_)))
            {
                self.start(Job::Chore(chore));
            } else {
                match self.next_page()? {
                    Some(due) if due.due_at <= now() => self.start(Job::Page { due, purged: false }),
                    later => return Ok(later.map_or(i64::MAX, |due| due.due_at)),
                }
            }
        }
        Ok(i64::MAX)
    }

    fn next_urgent(&mut self) -> Result<Option<Job>> {
        while self.state.notes.robots.is_some()
            && let Some(position) =
                self.state.urgent.iter().position(|urgent| !self.is_fetching(&urgent.target))
            && let Some(Urgent { target, haste }) = self.state.urgent.remove(position)
        {
            if let Some(mut due) =
                self.state.store.find(&target)?.filter(|due| due.verified || self.has_room())
            {
                // An origin may answer 304 for a page that it has since locked or marked.
                due.validators = Default::default();
                return Ok(Some(Job::Page { due, purged: haste == Haste::Purged }));
            }
        }
        Ok(None)
    }

    fn next_page(&self) -> Result<Option<Due>> {
        let State { store, survey, notes, .. } = &self.state;
        // Pages are judged by robots.txt and against the made-up page, so both come first.
        if notes.robots.is_none() || survey.awaits(|chore| matches!(chore, Chore::Robots | Chore::MadeUpPage))
        {
            return Ok(None);
        }
        let mut upcoming = store.upcoming(true)?;
        if self.has_room() {
            // What a sitemap lists outranks deeper links, should `max_pages` be reached.
            let awaits_sitemaps = survey.awaits(|chore| matches!(chore, Chore::Sitemap(_)));
            let others = store.upcoming(false)?.into_iter();
            upcoming.extend(others.filter(|due| !awaits_sitemaps || due.page.rank < rank::FIRST_LISTED));
        }
        upcoming.retain(|due| !self.is_fetching(&due.page.target));
        Ok(upcoming.into_iter().min_by_key(|due| (due.due_at, due.page.rank)))
    }

    fn start(&mut self, job: Job) {
        let visitor = &self.state.visitor;
        let handle = match &job {
            Job::Chore(chore) => {
                let (visitor, rules, chore) = (visitor.clone(), self.state.rules.clone(), chore.clone());
                self.tasks
                    .spawn(async move { chore::run(&visitor, &rules, &chore).await.map(Outcome::Chore) })
            }
            Job::Page { due, purged } => {
                let visitor = if *purged { visitor.in_a_hurry() } else { visitor.clone() };
                let (due, made_up) = (due.clone(), self.state.made_up.clone());
                self.tasks.spawn(async move {
                    page_visit::visit(&visitor, &due, made_up.as_deref()).await.map(Outcome::Page)
                })
            }
        };
        self.jobs.push((handle, job));
    }

    fn record(&mut self, ended: std::result::Result<(Id, Ended), JoinError>) -> Result<()> {
        let (id, ended) = ended.unwrap_or_else(|error| (error.id(), Err(Trouble::new(error))));
        // A job that was called off is no longer on the list.
        let Some(position) = self.jobs.iter().position(|(handle, _)| handle.id() == id) else {
            return Ok(());
        };
        let (_, job) = self.jobs.remove(position);
        // The start page will show whether the whole origin wants that much rest.
        if ended.as_ref().is_err_and(|trouble| trouble.own_wait.is_some())
            && let Some(start) = self.state.scope.site.crawl.start.first().cloned()
            && !matches!(&job, Job::Page { due, .. } if due.page.target == start)
        {
            self.prompt(start, Prompt::Changed);
        }
        self.state.atomically(|state| match (job, ended) {
            (Job::Chore(chore), Ok(Outcome::Chore(learned))) => state.record_chore(&chore, learned),
            (Job::Chore(chore), Err(trouble)) => state.record_failed_chore(&chore, &trouble),
            (Job::Page { due, purged }, ended) => {
                // The row may have changed, or have been barred and removed, during the visit.
                let Some(due) = state.store.find(&due.page.target)? else { return Ok(()) };
                state.pressing |= purged;
                match ended {
                    Ok(Outcome::Page(visit)) => state.record_visit(&due, visit, now()),
                    Ok(Outcome::Chore(_)) => Ok(()),
                    Err(trouble) => state.record_failure(&due, &trouble, now()),
                }
            }
            (Job::Chore(_), Ok(Outcome::Page(_))) => Ok(()),
        })
    }

    fn obey(&mut self, command: Command) -> Result<()> {
        match command {
            Command::Recheck(target, prompt) => self.prompt(target, prompt),
            Command::Purge(Some(target)) => {
                self.state.visitor.health.end_pause();
                self.purge(target)?;
            }
            Command::Purge(None) => {
                self.state.visitor.health.end_pause();
                self.call_off(|_| true);
                self.state.store.forget_validators(true)?;
                self.state.start_survey(now());
            }
            Command::CheckStore => return Err(Error::Damaged("a reader could not read it".to_owned())),
        }
        Ok(())
    }

    fn prompt(&mut self, target: String, prompt: Prompt) {
        if self.state.prompts.allows(&target, prompt, now()) {
            self.recheck(target, prompt);
        }
    }

    fn recheck(&mut self, target: String, prompt: Prompt) {
        // A visitor has just had an answer, and a page that has left must not stay listed for a whole pause.
        if prompt == Prompt::Withdrawn {
            self.state.visitor.health.end_pause();
        }
        if target == Chore::Robots.target() {
            self.state.survey.repeat(Chore::Robots);
        } else {
            self.hurry(target, Haste::Prompted(prompt));
        }
    }

    fn purge(&mut self, target: String) -> Result<()> {
        if target == Chore::Robots.target() {
            self.state.survey.repeat(Chore::Robots);
        } else if self.state.notes.findings.contains_key(&target) {
            self.state.survey.repeat(Chore::Path(target));
        } else if self.state.notes.sitemaps.contains_key(&target) {
            self.state.survey.repeat(Chore::Sitemap(target));
        } else {
            self.state.offer(&target, rank::listed(usize::MAX >> 1), Lead::Named)?;
            // A visit that began before the purge may bring the old page, and a slow one would hold its place.
            self.call_off(|job| !matches!(job, Job::Page { due, purged: true } if due.page.target != target));
            self.hurry(target, Haste::Purged);
        }
        Ok(())
    }

    fn hurry(&mut self, target: String, haste: Haste) {
        let urgent = &mut self.state.urgent;
        if urgent.iter().any(|waiting| waiting.target == target && waiting.haste <= haste) {
            return;
        }
        urgent.retain(|waiting| waiting.target != target);
        urgent.insert(urgent.partition_point(|waiting| waiting.haste <= haste), Urgent { target, haste });
        // What does not fit is left to its place in the schedule.
        urgent.truncate(MAX_URGENT);
    }

    /// Stops jobs. Their chores and pages stay due.
    fn call_off(&mut self, unwanted: impl Fn(&Job) -> bool) {
        let stopped: Vec<_> = self.jobs.extract_if(.., |(_, job)| unwanted(job)).collect();
        for (handle, job) in stopped {
            handle.abort();
            if let Job::Page { due, .. } = job
                && due.due_at > now()
            {
                self.hurry(due.page.target, Haste::Prompted(Prompt::Withdrawn));
            }
        }
    }

    /// A large index takes long to publish, so routine changes may use only a small share of the time.
    fn next_publish_at(&self) -> i64 {
        self.published_at
            + match (self.state.pressing, self.state.changed) {
                (true, _) => self.publish_cost,
                (false, true) => SHORTEST_PUBLISH_GAP.max(self.publish_cost * 15),
                (false, false) => LONGEST_PUBLISH_GAP,
            }
    }

    fn publish(&mut self) -> Result<()> {
        let started = now();
        self.state.atomically(|state| state.store.expire_copies(started - COPY_LIFETIME))?;
        let State { scope, store, notes, rules, problem, .. } = &self.state;
        let problem = problem.as_ref().map(|(_, text)| text.as_str());
        let built = publish::build(&Source {
            scope,
            store,
            notes,
            origin_robots: &rules[0],
            problem,
            now: Timestamp::now(),
        })?;

        self.state.verified = built.verified;
        if self.state.survey.has_had(&Chore::MadeUpPage) {
            built.nested_paths.into_iter().for_each(|path| self.state.survey.add(Chore::Path(path)));
        }
        if let Some(problem) = &built.snapshot.problem
            && self.snapshot.load().problem.as_ref() != Some(problem)
        {
            tracing::warn!(site = self.state.scope.urls.root(), "{problem}");
        }
        self.snapshot.store(Arc::new(built.snapshot));
        self.state.visitor.health.pacer.lock().was_busy(Instant::now());
        (self.state.changed, self.state.pressing) = (false, false);
        self.published_at = now();
        self.publish_cost = (self.published_at - started).clamp(0, 60 * SECOND);
        Ok(())
    }
}
