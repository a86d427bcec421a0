//! Takes a page's copy away, and with it what would say the same elsewhere.

use agentedge_discovery::doors::{Door, DoorKind};

use super::shared_text::Fingerprint;
use super::{Crawl, Task};
use crate::duplicates::other_spellings;
use crate::store::PageRecord;

impl Crawl {
    /// The page is fetched again before all else.
    pub(super) fn hide(&mut self, id: i64) {
        let old = self.table[id].clone();
        self.hide_alone(id);
        self.hide_traces(&old);
    }

    fn hide_alone(&mut self, id: i64) {
        // A visit that began before may bring the old page.
        self.cancel_visit(id);
        let now = self.now;
        self.output.outdated.push(self.table[id].target.clone());
        self.table.update(id, |page| page.purge(now));
    }

    /// Once `page` has left, the stored copies of its duplicates would be listed in its place.
    pub(super) fn hide_traces(&mut self, page: &PageRecord) {
        let mut left = Vec::from_iter(page.is_verified().then(|| page.clone()));
        while let Some(page) = left.pop() {
            self.forget_api(&page.target);
            let title = |page: &PageRecord| Fingerprint::last_of(page).map(Fingerprint::title);
            // Some templates call the home page canonical on every page.
            let declared = self.table.duplicates_of(&page.target);
            let declared = declared.filter(|other| *page.target != *"/" || title(other) == title(&page));
            let spelled = other_spellings(&page.target).filter_map(|target| self.table.find(&target));
            let duplicates: Vec<PageRecord> =
                declared.chain(spelled).filter(|it| it.is_verified()).cloned().collect();
            duplicates.iter().for_each(|duplicate| self.hide_alone(duplicate.id));
            left.extend(duplicates);
        }
    }

    /// The files give an API's title and description among the doors too.
    fn forget_api(&mut self, target: &str) {
        let is_it = |door: &Door| {
            door.kind == DoorKind::OpenApi && self.scope.urls.target_of(&door.url) == Some(target)
        };
        let found = self.notes.doors.iter().filter(|(_, doors)| doors.iter().any(is_it));
        for found_at in found.map(|(found_at, _)| found_at.clone()).collect::<Vec<_>>() {
            self.notes_mut().doors.remove(&found_at);
            self.survey.saw_loss = true;
            self.repeat(Task::Api(found_at));
        }
    }
}
