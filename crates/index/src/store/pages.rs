//! Reading and writing the crawl's state.

use rusqlite::types::Type;
use rusqlite::{OptionalExtension, Params, Row, params};

use super::{Facts, PageCopy, PageRecord, Result, SiteRecord, State, Store, Validators};

const RECORD_COLUMNS: &str = "id, target, rank, chain, state, due_at, interval, failures, answered_at, listed_at, \
    lastmod, left_at, fingerprint, etag, last_modified, hash, nullif(facts ->> '$.canonical', target)";

/// All that the crawl needs to carry on.
#[derive(Clone, Default)]
pub struct Saved {
    pub notes: SiteRecord,
    pub records: Vec<PageRecord>,
    /// The highest id ever used.
    pub last_id: i64,
}

/// What one step of the crawl changes. It is stored whole or not at all.
#[derive(Default)]
pub struct Writes {
    /// The old and the new public URL, to which the stored links move.
    pub new_root: Option<(String, String)>,
    pub removed: Vec<i64>,
    pub records: Vec<PageRecord>,
    pub copies: Vec<(i64, PageCopy)>,
    pub notes: Option<SiteRecord>,
}

impl Writes {
    pub fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.records.is_empty() && self.notes.is_none()
    }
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

fn record(row: &Row) -> rusqlite::Result<PageRecord> {
    let unknown = || rusqlite::Error::InvalidColumnType(4, "state".to_owned(), Type::Text);
    Ok(PageRecord {
        id: row.get(0)?,
        target: row.get(1)?,
        rank: row.get(2)?,
        chain: row.get(3)?,
        state: State::named(row.get_ref(4)?.as_str()?).ok_or_else(unknown)?,
        due_at: row.get(5)?,
        interval: row.get(6)?,
        failures: row.get(7)?,
        answered_at: row.get(8)?,
        listed_at: row.get(9)?,
        lastmod: row.get(10)?,
        left_at: row.get(11)?,
        fingerprint: row.get(12)?,
        validators: Validators { etag: row.get(13)?, last_modified: row.get(14)? },
        hash: row.get(15)?,
        canonical: row.get(16)?,
    })
}

impl Store {
    fn run(&self, sql: &str, values: impl Params) -> Result<()> {
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn rows<T>(&self, sql: &str, read: impl Fn(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map([], read)?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn saved(&self) -> Result<Saved> {
        let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'pages'";
        let last_id = self.0.query_row(sql, [], |row| row.get(0))?;
        Ok(Saved { notes: self.notes()?, records: self.records()?, last_id })
    }

    pub fn records(&self) -> Result<Vec<PageRecord>> {
        self.rows(&format!("SELECT {RECORD_COLUMNS} FROM pages"), record)
    }

    pub fn record(&self, target: &str) -> Result<Option<PageRecord>> {
        let mut query =
            self.0.prepare_cached(&format!("SELECT {RECORD_COLUMNS} FROM pages WHERE target = ?"))?;
        Ok(query.query_row([target], record).optional()?)
    }

    /// `None` if this store has never read the journal.
    pub fn journal_position(&self) -> Result<Option<i64>> {
        Ok(self.0.query_row("SELECT position FROM journal_position", [], |row| row.get(0)).optional()?)
    }

    /// Stores the changes, with the position in the journal that they reflect.
    pub fn write(&self, writes: &Writes, journal_position: i64) -> Result<()> {
        self.atomically(|| {
            writes.new_root.iter().try_for_each(|(old, new)| self.replace_root(old, new))?;
            writes.removed.iter().try_for_each(|id| self.run("DELETE FROM pages WHERE id = ?", [id]))?;
            writes.records.iter().try_for_each(|record| self.put_record(record))?;
            writes.copies.iter().try_for_each(|(id, copy)| self.put_copy(*id, copy))?;
            writes.notes.iter().try_for_each(|notes| self.save_notes(notes))?;
            let sql = "INSERT INTO journal_position VALUES (1, ?1) ON CONFLICT DO UPDATE SET position = ?1 WHERE position <> ?1";
            self.run(sql, [journal_position])
        })
    }

    pub fn remove(&self, target: &str) -> Result<()> {
        self.run("DELETE FROM pages WHERE target = ?", [target])
    }

    fn put_record(&self, page: &PageRecord) -> Result<()> {
        self.run(
            "INSERT INTO pages (id, target, rank, chain, state, due_at, interval, failures, answered_at, listed_at,
                 lastmod, left_at, fingerprint, etag, last_modified)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
             ON CONFLICT (id) DO UPDATE SET (rank, chain, state, due_at, interval, failures, answered_at, listed_at,
                 lastmod, left_at, fingerprint, etag, last_modified)
                 = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)",
            params![
                page.id,
                page.target,
                page.rank,
                page.chain,
                page.state.name(),
                page.due_at,
                page.interval,
                page.failures,
                page.answered_at,
                page.listed_at,
                page.lastmod,
                page.left_at,
                page.fingerprint,
                page.validators.etag,
                page.validators.last_modified
            ],
        )?;
        if page.is_verified() {
            return Ok(());
        }
        let sql = "UPDATE pages SET facts = NULL, hash = NULL, size = NULL WHERE id = ? AND hash IS NOT NULL";
        self.run(sql, [page.id])?;
        self.run("DELETE FROM bodies WHERE id = ?", [page.id])
    }

    fn put_copy(&self, id: i64, copy: &PageCopy) -> Result<()> {
        self.run(
            "UPDATE pages SET facts = ?, hash = ?, size = ? WHERE id = ?",
            params![serde_json::to_string(&copy.facts)?, copy.hash, copy.markdown.len() as i64, id],
        )?;
        self.run(
            "INSERT INTO bodies VALUES (?, ?)
             ON CONFLICT (id) DO UPDATE SET markdown = excluded.markdown WHERE markdown <> excluded.markdown",
            params![id, copy.markdown],
        )?;
        self.index_full_batch()
    }

    /// The final slash keeps port 80 apart from 8080.
    fn replace_root(&self, old: &str, new: &str) -> Result<()> {
        let roots = [format!("{old}/"), format!("{new}/")];
        self.run("UPDATE bodies SET markdown = replace(markdown, ?, ?)", roots.each_ref())?;
        self.run("UPDATE pages SET facts = replace(facts, ?, ?)", roots.each_ref())?;
        self.run(
            "UPDATE pages SET size = (SELECT octet_length(markdown) FROM bodies WHERE id = pages.id)",
            [],
        )
    }

    /// The verified pages, in the site's order.
    pub fn verified_pages(&self) -> Result<Vec<StoredPage>> {
        let sql = "SELECT id, target, facts, lastmod, hash, size, rank FROM pages WHERE state = 'verified'";
        let mut ranked = self.rows(sql, |row| {
            let facts = serde_json::from_str(row.get_ref(2)?.as_str()?)
                .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(2, Type::Text, cause.into()))?;
            let size = row.get::<_, i64>(5)?.unsigned_abs();
            let page = StoredPage {
                id: row.get(0)?,
                target: row.get(1)?,
                facts,
                lastmod: row.get(3)?,
                hash: row.get(4)?,
                size,
            };
            Ok((row.get::<_, i64>(6)?, Box::new(page)))
        })?;
        // SQLite would sort a large site in temporary files.
        ranked.sort_by(|(a, first), (b, second)| a.cmp(b).then_with(|| first.target.cmp(&second.target)));
        Ok(ranked.into_iter().map(|(_, page)| *page).collect())
    }

    /// Stores a public page, under a new id unless it is known.
    #[cfg(test)]
    pub fn put_for_test(&self, target: &str, copy: PageCopy) -> PageRecord {
        let id = self.record(target).unwrap().map_or(self.saved().unwrap().last_id + 1, |known| known.id);
        self.put_new_for_test(id, target, copy)
    }

    #[cfg(test)]
    pub fn put_new_for_test(&self, id: i64, target: &str, copy: PageCopy) -> PageRecord {
        let record = PageRecord {
            id,
            target: target.into(),
            state: State::Verified,
            hash: Some(copy.hash),
            validators: copy.validators.clone(),
            ..PageRecord::default()
        };
        let writes = Writes { records: vec![record.clone()], copies: vec![(id, copy)], ..Writes::default() };
        self.write(&writes, 0).unwrap();
        record
    }

    #[cfg(test)]
    pub fn update_for_test(&self, target: &str, change: impl FnOnce(&mut PageRecord)) {
        let mut record = self.record(target).unwrap().unwrap();
        change(&mut record);
        self.write(&Writes { records: vec![record], ..Writes::default() }, 0).unwrap();
    }
}

#[cfg(test)]
mod tests {
    use agentedge_page::Withheld;

    use super::*;

    fn store_with_page() -> (Store, PageRecord) {
        let store = Store::open(":memory:".as_ref()).unwrap();
        let markdown = "[b](http://localhost:80/b) [c](http://localhost:8080/c)".to_owned();
        let facts = Facts { canonical: Some("/b".into()), ..Facts::default() };
        let record = store
            .put_for_test("/a", PageCopy { facts, markdown, hash: 1, validators: Validators::default() });
        (store, record)
    }

    #[test]
    fn a_record_reads_as_it_was_written_and_a_withheld_page_has_no_text() {
        let (store, page) = store_with_page();
        let validators = Validators { etag: Some("e".into()), last_modified: Some("m".into()) };
        let mut page = PageRecord {
            rank: 2,
            chain: 3,
            due_at: 4,
            interval: 5,
            failures: 6,
            answered_at: 7,
            listed_at: Some(8),
            lastmod: Some(9),
            fingerprint: Some(10),
            canonical: Some("/b".into()),
            validators,
            ..page
        };
        for _ in 0..2 {
            store.update_for_test("/a", |stored| *stored = page.clone());
            assert_eq!(store.records().unwrap(), [page.clone()]);
            assert_eq!(store.markdown(page.id).unwrap().is_some(), page.is_verified());
            page.withhold(Withheld::Gone, 11);
        }
    }

    #[test]
    fn stored_links_follow_a_new_public_url() {
        let (store, page) = store_with_page();
        store.replace_root("http://localhost:80", "https://example.com").unwrap();
        assert_eq!(
            store.markdown(page.id).unwrap().unwrap(),
            "[b](https://example.com/b) [c](http://localhost:8080/c)"
        );
    }
}
