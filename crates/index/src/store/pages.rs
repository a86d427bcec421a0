//! The pages: the queue, their schedule and their copies. Times are milliseconds since 1970.

use std::collections::{BTreeMap, HashSet};

use rusqlite::{OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::{Result, Store};
use crate::publicity::Withheld;

const DUE_COLUMNS: &str =
    "id, target, rank, chain, state = 'verified', due_at, interval, failures, etag, last_modified, hash";
const CLEAR_COPY: &str = "etag = NULL, last_modified = NULL, facts = NULL, hash = NULL, size = NULL";

/// What a page says about itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub title: Option<String>,
    pub heading: Option<String>,
    pub description: Option<String>,
    pub first_paragraph: Option<String>,
    pub site_name: Option<String>,
    pub language: Option<String>,
    pub modified_at: Option<i64>,
    /// The canonical's target, when it is on this site.
    pub canonical: Option<String>,
    pub declares_canonical: bool,
    /// For comparing with what a visitor is given.
    pub text_hash: Option<u64>,
    /// The URL and title of each feed. Kept for start pages only.
    pub feeds: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
pub struct Validators {
    pub etag: Option<String>,
    pub last_modified: Option<String>,
}

/// A page as the origin gave it to an anonymous request.
pub struct Copy {
    pub facts: Facts,
    pub markdown: String,
    pub hash: i64,
    pub validators: Validators,
}

#[derive(Clone, Debug, Default)]
pub struct StoredPage {
    pub id: i64,
    pub target: String,
    pub facts: Facts,
    pub lastmod: Option<i64>,
    pub hash: i64,
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewPage {
    pub target: String,
    pub rank: i64,
    pub chain: u32,
}

/// A page's place in the schedule.
#[derive(Clone, Debug)]
pub struct Due {
    pub id: i64,
    pub page: NewPage,
    pub verified: bool,
    pub due_at: i64,
    pub interval: i64,
    pub failures: u32,
    pub validators: Validators,
    pub hash: Option<i64>,
}

fn due(row: &Row) -> rusqlite::Result<Due> {
    Ok(Due {
        id: row.get(0)?,
        page: NewPage { target: row.get(1)?, rank: row.get(2)?, chain: row.get(3)? },
        verified: row.get(4)?,
        due_at: row.get(5)?,
        interval: row.get(6)?,
        failures: row.get(7)?,
        validators: Validators { etag: row.get(8)?, last_modified: row.get(9)? },
        hash: row.get(10)?,
    })
}

impl Store {
    fn run(&self, sql: &str, values: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(values)?)
    }

    fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        read: impl Fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.0.prepare_cached(sql)?.query_map([], read)?.collect::<rusqlite::Result<C>>()?)
    }

    /// Every target, with its rank.
    pub fn targets(&self) -> Result<Vec<(String, i64)>> {
        self.rows("SELECT target, rank FROM pages", |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Queues a new page, or moves a known one to its better rank.
    pub fn add(&self, page: &NewPage) -> Result<()> {
        self.run(
            "INSERT INTO pages (target, rank, chain) VALUES (?, ?, ?)
             ON CONFLICT (target) DO UPDATE SET rank = excluded.rank, chain = min(chain, excluded.chain)",
            params![page.target, page.rank, page.chain],
        )?;
        Ok(())
    }

    pub fn remove(&self, target: &str) -> Result<()> {
        self.run("DELETE FROM pages WHERE target = ?", [target]).map(drop)
    }

    pub fn find(&self, target: &str) -> Result<Option<Due>> {
        let mut query =
            self.0.prepare_cached(&format!("SELECT {DUE_COLUMNS} FROM pages WHERE target = ?"))?;
        Ok(query.query_row([target], due).optional()?)
    }

    /// The next few verified pages to refresh, or the next few others to try.
    pub fn upcoming(&self, verified: bool) -> Result<Vec<Due>> {
        let relation = if verified { "=" } else { "<>" };
        let order = "ORDER BY due_at, rank LIMIT 3";
        self.rows(&format!("SELECT {DUE_COLUMNS} FROM pages WHERE state {relation} 'verified' {order}"), due)
    }

    pub fn save_copy(&self, id: i64, copy: &Copy) -> Result<()> {
        let Validators { etag, last_modified } = &copy.validators;
        self.run(
            "UPDATE pages SET state = 'verified', etag = ?, last_modified = ?, facts = ?, hash = ?, size = ?
             WHERE id = ?",
            params![
                etag,
                last_modified,
                serde_json::to_string(&copy.facts)?,
                copy.hash,
                copy.markdown.len() as i64,
                id
            ],
        )?;
        self.run(
            "INSERT INTO bodies SELECT id, ?2 FROM pages WHERE id = ?1
             ON CONFLICT (id) DO UPDATE SET markdown = excluded.markdown WHERE markdown <> excluded.markdown",
            params![id, copy.markdown],
        )?;
        self.index_full_batch()
    }

    pub fn withhold(&self, id: i64, reason: Withheld) -> Result<()> {
        self.run(
            &format!("UPDATE pages SET state = ?, {CLEAR_COPY} WHERE id = ?"),
            params![reason.name(), id],
        )?;
        self.run("DELETE FROM bodies WHERE id = ?", [id]).map(drop)
    }

    pub fn answered(&self, id: i64, now: i64, interval: i64) -> Result<()> {
        let sql =
            "UPDATE pages SET answered_at = ?1, interval = ?2, due_at = ?1 + ?2, failures = 0 WHERE id = ?3";
        self.run(sql, [now, interval, id]).map(drop)
    }

    pub fn failed(&self, id: i64, due_at: i64) -> Result<()> {
        self.run("UPDATE pages SET failures = failures + 1, due_at = ? WHERE id = ?", [due_at, id]).map(drop)
    }

    /// Notes that a sitemap lists a page. A new date brings its visit forward.
    pub fn listed(&self, target: &str, survey: i64, lastmod: Option<i64>) -> Result<()> {
        self.run(
            "UPDATE pages SET listed_at = ?2, lastmod = ?3, due_at = CASE
                 WHEN listed_at = ?2 OR answered_at >= ?2 THEN due_at
                 WHEN ?3 IS NOT lastmod OR listed_at IS NULL THEN min(due_at, ?2)
                 ELSE due_at END
             WHERE target = ?1",
            params![target, survey, lastmod],
        )?;
        Ok(())
    }

    /// Pages that the sitemaps no longer list may have been withdrawn.
    pub fn recheck_unlisted(&self, survey: i64) -> Result<()> {
        let sql = "UPDATE pages SET listed_at = NULL, lastmod = NULL, due_at = min(due_at, ?1) WHERE listed_at < ?1";
        self.run(sql, [survey]).map(drop)
    }

    /// Makes the next visit to each page a full one, and with `at_once`, due now.
    pub fn forget_validators(&self, at_once: bool) -> Result<()> {
        self.run("UPDATE pages SET etag = NULL, last_modified = NULL, due_at = iif(?, 0, due_at)", [at_once])
            .map(drop)
    }

    /// Sends all verified pages but the first `keep` back to the queue, without their copies.
    pub fn keep_copies(&self, keep: usize) -> Result<()> {
        self.requeue(
            "id IN (SELECT id FROM pages WHERE state = 'verified' ORDER BY rank LIMIT -1 OFFSET ?1)",
            keep as i64,
        )
    }

    /// Drops the copies that the origin has not confirmed since `oldest`, though it should have.
    pub fn expire_copies(&self, oldest: i64) -> Result<()> {
        self.requeue("answered_at < ?1 AND (failures > 0 OR due_at < ?1 + 86400000)", oldest)
    }

    fn requeue(&self, condition: &str, value: i64) -> Result<()> {
        let sql = format!(
            "UPDATE pages SET state = 'queued', due_at = 0, {CLEAR_COPY} WHERE state = 'verified' AND {condition}"
        );
        if self.run(&sql, [value])? > 0 {
            self.run("DELETE FROM bodies WHERE id IN (SELECT id FROM pages WHERE state <> 'verified')", [])?;
        }
        Ok(())
    }

    /// Unlisted pages that have been gone long enough to be visited only every `interval`.
    pub fn long_gone(&self, interval: i64) -> Result<Vec<String>> {
        let sql = "SELECT target FROM pages WHERE state IN ('gone', 'soft_404') AND listed_at IS NULL AND interval >= ?";
        Ok(self.0.prepare(sql)?.query_map([interval], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    /// Moves the stored links to another public URL. The final slash keeps port 80 apart from 8080.
    pub fn replace_root(&self, old: &str, new: &str) -> Result<()> {
        let roots = [format!("{old}/"), format!("{new}/")];
        self.run("UPDATE bodies SET markdown = replace(markdown, ?, ?)", roots.each_ref())?;
        self.run("UPDATE pages SET facts = replace(facts, ?, ?)", roots.each_ref())?;
        self.run("UPDATE notes SET json = replace(json, ?, ?)", roots.each_ref())?;
        self.run(
            "UPDATE pages SET size = (SELECT octet_length(markdown) FROM bodies WHERE id = pages.id)",
            [],
        )?;
        Ok(())
    }

    /// The verified pages, in the site's order.
    pub fn verified_pages(&self) -> Result<Vec<StoredPage>> {
        let sql = "SELECT id, target, facts, lastmod, hash, size FROM pages WHERE state = 'verified' ORDER BY rank, target";
        self.rows(sql, |row| {
            let facts = serde_json::from_str(row.get_ref(2)?.as_str()?).map_err(|cause| {
                rusqlite::Error::FromSqlConversionFailure(2, rusqlite::types::Type::Text, cause.into())
            })?;
            let size = row.get::<_, i64>(5)?.unsigned_abs();
            Ok(StoredPage {
                id: row.get(0)?,
                target: row.get(1)?,
                facts,
                lastmod: row.get(3)?,
                hash: row.get(4)?,
                size,
            })
        })
    }

    /// The feeds that the start pages declare.
    pub fn feeds(&self) -> Result<Vec<(String, Option<String>)>> {
        let sql = "SELECT facts FROM pages WHERE state = 'verified' AND json_array_length(facts, '$.feeds') > 0 ORDER BY rank";
        let mut feeds = Vec::new();
        for json in self.rows::<String, Vec<_>>(sql, |row| row.get(0))? {
            feeds.extend(serde_json::from_str::<Facts>(&json)?.feeds);
        }
        Ok(feeds)
    }

    pub fn dead_targets(&self) -> Result<HashSet<String>> {
        self.rows("SELECT target FROM pages WHERE state IN ('gone', 'redirect', 'soft_404')", |row| {
            row.get(0)
        })
    }

    /// The targets that were visited and hold no copy.
    pub fn withheld_targets(&self) -> Result<Vec<String>> {
        self.rows("SELECT target FROM pages WHERE state NOT IN ('verified', 'queued')", |row| row.get(0))
    }

    pub fn count_by_state(&self) -> Result<BTreeMap<String, usize>> {
        self.rows("SELECT state, count(*) FROM pages GROUP BY state", |row| {
            Ok((row.get(0)?, row.get::<_, u32>(1)? as usize))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: i64 = 86_400_000;

    fn store_with_page() -> (Store, i64) {
        let store = Store::open(":memory:".as_ref()).unwrap();
        store.add(&NewPage { target: "/a".into(), rank: 0, chain: 0 }).unwrap();
        let id = store.find("/a").unwrap().unwrap().id;
        let markdown = "[b](http://localhost:80/b) [c](http://localhost:8080/c)".to_owned();
        store
            .save_copy(
                id,
                &Copy { facts: Facts::default(), markdown, hash: 1, validators: Validators::default() },
            )
            .unwrap();
        store.answered(id, DAY, DAY).unwrap();
        (store, id)
    }

    #[test]
    fn a_failing_page_keeps_its_copy_until_the_oldest_allowed_answer_passes() {
        let (store, id) = store_with_page();
        store.failed(id, 9 * DAY).unwrap();
        store.expire_copies(DAY).unwrap();
        assert!(store.markdown(id).unwrap().is_some());
        store.expire_copies(DAY + 1).unwrap();
        assert!(store.markdown(id).unwrap().is_none() && store.verified_pages().unwrap().is_empty());
    }

    #[test]
    fn a_new_date_in_the_sitemap_or_leaving_it_brings_the_visit_forward() {
        let (store, id) = store_with_page();
        let due_at = || store.find("/a").unwrap().unwrap().due_at;
        store.listed("/a", DAY, Some(5)).unwrap();
        store.listed("/a", DAY + 10, Some(5)).unwrap();
        assert_eq!(due_at(), 2 * DAY);
        store.listed("/a", DAY + 20, Some(6)).unwrap();
        assert_eq!(due_at(), DAY + 20);

        store.answered(id, DAY + 25, DAY).unwrap();
        store.recheck_unlisted(DAY + 30).unwrap();
        assert_eq!(due_at(), DAY + 30);
    }

    #[test]
    fn stored_links_follow_a_new_public_url() {
        let (store, id) = store_with_page();
        store.replace_root("http://localhost:80", "https://example.com").unwrap();
        assert_eq!(
            store.markdown(id).unwrap().unwrap(),
            "[b](https://example.com/b) [c](http://localhost:8080/c)"
        );
    }
}
