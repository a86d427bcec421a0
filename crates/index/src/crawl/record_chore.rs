//! What follows from each chore, and from the end of a survey.

use agentedge_discovery::doors::PROBES;
use agentedge_discovery::files::Kind;

use super::chore::{Chore, Learned, Listing};
use super::frontier::{Lead, rank};
use super::state::{SECOND, State};
use super::survey::{SitemapLead, Survey};
use super::visitor::Trouble;
use crate::store::{Finding, Result};

const USUAL_SITEMAPS: [&str; 2] = ["/sitemap.xml", "/sitemap_index.xml"];
const FIRST_RETRY: i64 = 2 * SECOND;
/// While robots.txt has never been read nothing else can start, so it is tried this often at least.
const LONGEST_BLIND_RETRY: i64 = 15 * SECOND;

impl State {
    pub fn start_survey(&mut self, now: i64) {
        (self.survey, self.next_survey_at) = (Survey::new(now), i64::MAX);
    }

    pub fn record_chore(&mut self, chore: &Chore, learned: Learned) -> Result<()> {
        self.survey.done(chore);
        let (before, target) = (self.notes.clone(), chore.target());
        match learned {
            Learned::Robots(text, finding) => self.record_robots(text, finding)?,
            Learned::MadeUpPage(likeness) => self.made_up = likeness.map(Into::into),
            Learned::Path(finding) => self.record_finding(target, finding),
            Learned::Sitemap(Some(listing)) => self.record_sitemap(target, listing)?,
            Learned::Sitemap(None) => {}
            Learned::Doors(doors) if doors.is_empty() => drop(self.notes.doors.remove(target)),
            Learned::Doors(doors) => drop(self.notes.doors.insert(target.to_owned(), doors)),
        }
        if self.notes != before {
            self.changed = true;
            self.store.save_notes(&self.notes)?;
        }
        Ok(())
    }

    pub fn record_failed_chore(&mut self, chore: &Chore, trouble: &Trouble) -> Result<()> {
        tracing::debug!(target = ?chore.target(), cause = trouble.cause, "a survey request failed");
        if *chore != Chore::Robots {
            self.survey.failed(chore, trouble.backed_off);
            return Ok(());
        }
        self.survey.failed(chore, false);
        let effect =
            if self.notes.robots.is_some() { "its last copy is obeyed" } else { "nothing is crawled" };
        self.report_problem(
            chore.target(),
            Some(format!("robots.txt cannot be read, so {effect}: {}", trouble.cause)),
        );
        // Asking an origin that is away for thirty more files helps nobody.
        if trouble.backed_off { Ok(()) } else { self.plan_survey() }
    }

    fn record_robots(&mut self, text: String, finding: Finding) -> Result<()> {
        self.report_problem(Chore::Robots.target(), None);
        self.notes.findings.insert(Chore::Robots.target().to_owned(), finding);
        let rules = |text: &str| text.lines().filter(|line| !line.starts_with('#')).collect::<String>();
        let old_rules = self.notes.robots.as_deref().map(rules);
        let rules_changed = old_rules != Some(rules(&text));
        self.notes.robots = Some(text);
        if rules_changed {
            self.apply_rules()?;
            // Links that were barred are not stored, and only a full visit finds them again.
            self.store.forget_validators(false)?;
        }
        self.plan_survey()
    }

    /// Queues the rest of the survey, with llms.txt first so that it is served within a second or so.
    fn plan_survey(&mut self) -> Result<()> {
        let scope = self.scope.clone();
        let allowed = |path: &&str| !scope.site.exclude.matches(path);
        let generated = Kind::ALL.iter().filter(|kind| **kind != Kind::Robots);
        // Whether the origin has an llms.txt matters even with ours off, since pages point to it.
        let generated =
            generated.filter(|kind| scope.site.discovery.enabled(**kind) || **kind == Kind::LlmsTxt);
        let own = scope
            .site
            .files
            .iter()
            .map(|file| file.path.as_str())
            .filter(|path| *path != Chore::Robots.target());
        let doors = crate::services::wanted_paths(&scope.site);
        let paths = generated
            .flat_map(|kind| kind.paths().iter().copied())
            .chain(own)
            .chain(doors.iter().map(String::as_str));
        let mut paths = paths.filter(allowed).map(|path| Chore::Path(path.to_owned()));

        paths.by_ref().take(1).for_each(|chore| self.survey.add(chore));
        if scope.site.audit.public && allowed(&crate::REPORT_PATH) {
            self.survey.add(Chore::Path(crate::REPORT_PATH.to_owned()));
        }
        if self.notes.robots.is_some() {
            self.survey.add(Chore::MadeUpPage);
            self.plan_sitemaps();
        }
        paths.for_each(|chore| self.survey.add(chore));
        if self.notes.robots.is_some() {
            for path in PROBES.iter().filter(|path| self.may_fetch(path)).collect::<Vec<_>>() {
                self.survey.add(Chore::Doors((*path).to_owned()));
            }
            self.check_feeds(&self.store.feeds()?);
        }
        // Publishing names the nested files, whose paths need checking too.
        self.changed = true;
        Ok(())
    }

    fn plan_sitemaps(&mut self) {
        let urls = self.rules.iter().flat_map(|robots| robots.sitemaps());
        let urls = urls.filter_map(|url| self.scope.urls.resolve("/", url)).filter(|url| url.has_host());
        let declared: Vec<String> = urls.map(|url| agentedge_config::target(&url).to_owned()).collect();
        let guesses = USUAL_SITEMAPS.iter().take(if declared.is_empty() { USUAL_SITEMAPS.len() } else { 1 });
        for (target, guessed) in
            declared.iter().map(|it| (it.as_str(), false)).chain(guesses.map(|it| (*it, true)))
        {
            self.add_sitemap(target, SitemapLead { depth: 0, guessed });
        }
    }

    fn add_sitemap(&mut self, target: &str, lead: SitemapLead) {
        if target.starts_with('/') && !self.scope.site.exclude.matches(target) {
            self.survey.add_sitemap(target, lead);
        }
    }

    fn record_finding(&mut self, path: &str, finding: Finding) {
        let before = self.notes.findings.insert(path.to_owned(), finding);
        self.pressing |= before.map_or(path == Kind::LlmsTxt.main_path(), |before| before != finding);
        if before != Some(finding) && finding != Finding::Free && self.scope.site.own_file(path).is_some() {
            tracing::warn!(
                path,
                "the origin answers at this path itself, so the file in [[site.files]] is not served"
            );
        }
    }

    fn record_sitemap(&mut self, asked: &str, listing: Listing) -> Result<()> {
        let lead = self.survey.sitemap_lead(asked);
        self.survey.sitemaps.entry(listing.target.clone()).or_insert(lead.guessed);
        self.notes.sitemaps.entry(listing.target).or_insert(lead.guessed);
        for (target, lastmod) in &listing.entries {
            if listing.is_index {
                self.add_sitemap(target, SitemapLead { depth: lead.depth + 1, guessed: false });
                continue;
            }
            self.offer(target, rank::listed(self.survey.listed_pages), Lead::Named)?;
            self.survey.listed_pages += 1;
            if self.frontier.knows(target) {
                self.store.listed(target, self.survey.started_at, *lastmod)?;
            }
        }
        Ok(())
    }

    /// Drops what this survey no longer saw, and sets the time of the next.
    pub fn end_survey(&mut self, now: i64) -> Result<()> {
        self.survey.ended = true;
        if self.survey.has_had(&Chore::MadeUpPage) {
            if !self.survey.sitemaps_failed {
                self.store.recheck_unlisted(self.survey.started_at)?;
                self.notes.sitemaps = self.survey.sitemaps.clone();
            }
            let survey = &self.survey;
            self.notes.doors.retain(|target, _| survey.has_asked_for(target));
            self.notes.findings.retain(|path, _| survey.has_asked_for(path));
            self.store.save_notes(&self.notes)?;
            self.forget(self.store.long_gone(self.longest_interval())?)?;
            self.changed = true;
        }
        self.troubled_surveys = if self.survey.had_trouble { self.troubled_surveys + 1 } else { 0 };
        let wait = match self.troubled_surveys {
            0 => i64::MAX,
            count if self.notes.robots.is_none() => {
                (FIRST_RETRY << (count - 1).min(20)).min(LONGEST_BLIND_RETRY)
            }
            count => FIRST_RETRY << (2 * count).min(30),
        };
        self.next_survey_at = now + wait.min(self.refresh_millis());
        Ok(())
    }
}
