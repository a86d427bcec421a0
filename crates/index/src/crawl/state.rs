//! What the crawler knows, and how it is brought in line with the settings when the store opens.

use std::collections::VecDeque;
use std::sync::Arc;

use agentedge_discovery::robots::Robots;

use super::frontier::{Frontier, Lead, rank};
use super::prompts::{Prompt, Prompts};
use super::survey::Survey;
use super::visitor::Visitor;
use crate::publicity::{self, TOKEN};
use crate::spelling::without_session;
use crate::store::{Notes, Result, Store};
use crate::{Likeness, Scope};

pub const SECOND: i64 = 1000;
pub const DAY: i64 = 24 * 3600 * SECOND;

/// A page that skips the schedule.
pub struct Urgent {
    pub target: String,
    pub haste: Haste,
}

/// The most urgent first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Haste {
    /// The operator asked, so it skips the pacer too.
    Purged,
    Prompted(Prompt),
}

pub struct State {
    pub scope: Arc<Scope>,
    pub visitor: Visitor,
    pub store: Store,
    pub notes: Notes,
    pub frontier: Frontier,
    /// The origin's robots.txt, then the operator's own if there is one.
    pub rules: Arc<[Robots]>,
    pub made_up: Option<Arc<Likeness>>,
    pub survey: Survey,
    pub next_survey_at: i64,
    pub troubled_surveys: u32,
    pub urgent: VecDeque<Urgent>,
    pub prompts: Prompts,
    pub verified: usize,
    /// Why the index cannot be built, by the target that shows it.
    pub problem: Option<(String, String)>,
    /// The published files no longer match the store.
    pub changed: bool,
    /// The change must be published at once: a page has left, or a path has changed hands.
    pub pressing: bool,
}

impl State {
    pub fn open(store: Store, visitor: Visitor, now: i64) -> Result<Self> {
        let scope = visitor.scope.clone();
        store.begin()?;
        let notes = adopt_settings(&store, &scope)?;
        let targets = store.targets()?;
        let mut state = Self {
            frontier: Frontier::new(
                &scope.site.crawl,
                targets.iter().map(|(target, rank)| (target.as_str(), *rank)),
            ),
            scope,
            visitor,
            store,
            notes,
            rules: Arc::default(),
            made_up: None,
            survey: Survey::new(now),
            next_survey_at: i64::MAX,
            troubled_surveys: 0,
            urgent: VecDeque::new(),
            prompts: Prompts::new(),
            verified: 0,
            problem: None,
            changed: true,
            pressing: true,
        };
        state.apply_rules()?;
        state.store.commit()?;
        Ok(state)
    }

    /// Runs `work` so that a crash keeps all of its writes or none. After an error, open the state anew.
    pub fn atomically(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.store.begin()?;
        work(self)?;
        self.store.commit()
    }

    /// Removes what `exclude` and robots.txt bar, and queues the start pages that they allow.
    pub fn apply_rules(&mut self) -> Result<()> {
        let own = self.scope.site.own_file("/robots.txt").map(|file| Robots::parse(&file.body));
        let origin = publicity::read_rules(self.notes.robots.as_deref().unwrap_or_default());
        self.rules = [origin].into_iter().chain(own).collect();
        self.visitor.set_crawl_delay(self.rules.iter().filter_map(|robots| robots.crawl_delay(TOKEN)).max());

        let targets = self.store.targets()?.into_iter().map(|(target, _)| target);
        let barred = targets.filter(|target| !self.may_fetch(target)).collect();
        self.forget(barred)?;
        let scope = self.scope.clone();
        for (position, target) in scope.site.crawl.start.iter().enumerate() {
            self.offer(target, rank::start(position), Lead::Named)?;
        }
        self.verified = self.store.count_by_state()?.get("verified").copied().unwrap_or(0);
        Ok(())
    }

    pub fn forget(&mut self, targets: Vec<String>) -> Result<()> {
        for target in &targets {
            self.store.remove(target)?;
            self.frontier.forget(target);
        }
        self.pressing |= !targets.is_empty();
        Ok(())
    }

    pub fn may_fetch(&self, target: &str) -> bool {
        publicity::may_fetch(&self.scope, &self.rules, target)
    }

    pub fn offer(&mut self, target: &str, rank: i64, lead: Lead) -> Result<()> {
        let target = &*without_session(target);
        let allowed = || publicity::may_fetch(&self.scope, &self.rules, target);
        self.frontier.offer(target, rank, lead, allowed).map_or(Ok(()), |page| self.store.add(&page))
    }

    pub fn refresh_millis(&self) -> i64 {
        self.scope.site.crawl.refresh.as_millis() as i64
    }

    /// The longest time between two visits to a page.
    pub fn longest_interval(&self) -> i64 {
        self.refresh_millis().max(DAY)
    }

    pub fn report_problem(&mut self, target: &str, problem: Option<String>) {
        let problem = match (problem, &self.problem) {
            (Some(text), _) => Some((target.to_owned(), text)),
            (None, Some((about, _))) if about == target => None,
            (None, _) => return,
        };
        if problem != self.problem {
            (self.problem, self.changed) = (problem, true);
        }
    }
}

/// Makes what an earlier run stored true under today's settings.
fn adopt_settings(store: &Store, scope: &Scope) -> Result<Notes> {
    let (crawl, root) = (&scope.site.crawl, scope.urls.root());
    let stored_root = store.notes()?.root;
    if !stored_root.is_empty() && stored_root != root {
        store.replace_root(&stored_root, root)?;
    }
    let mut notes = store.notes()?;
    root.clone_into(&mut notes.root);

    let selection_key = scope.selection_key();
    if notes.selection_key != selection_key {
        // The old copies may hold the very text that the operator now wants left out.
        store.keep_copies(0)?;
        (notes.selection_key, notes.first_crawl_ended) = (selection_key, false);
    }
    store.keep_copies(crawl.max_pages)?;

    let links =
        (scope.site.exclude.patterns(), &scope.site.aliases, crawl.follow_nofollow, crawl.follow_queries);
    let own_robots = scope.site.own_file("/robots.txt").map(|file| xxhash_rust::xxh3::xxh3_64(&file.body));
    let reach = (&crawl.start, crawl.max_pages, crawl.refresh, scope.site.host_header, own_robots);
    let crawl_key = format!("{:?}", (agentedge_markdown::VERSION, scope.site.origin.as_str(), links, reach));
    if notes.crawl_key != crawl_key {
        store.forget_validators(true)?;
        notes.crawl_key = crawl_key;
    }
    store.save_notes(&notes)?;
    Ok(notes)
}
