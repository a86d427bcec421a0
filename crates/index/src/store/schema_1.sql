-- Times are milliseconds since 1970.

-- Every URL that the crawler knows.
CREATE TABLE pages (
    -- Never reused, so that a reader with an older list cannot get another page's text.
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    target        TEXT NOT NULL UNIQUE,
    -- The page's place in the site's order, and in the queue.
    rank          INTEGER NOT NULL,
    -- How many look-alike URLs in a row led here.
    chain         INTEGER NOT NULL,
    -- 'queued', 'verified', or the reason why the page is withheld.
    state         TEXT NOT NULL DEFAULT 'queued',
    due_at        INTEGER NOT NULL DEFAULT 0,
    interval      INTEGER NOT NULL DEFAULT 0,
    failures      INTEGER NOT NULL DEFAULT 0,
    -- When the origin last gave a definite answer.
    answered_at   INTEGER NOT NULL DEFAULT 0,
    -- When a sitemap last listed the page, and the date that it gave.
    listed_at     INTEGER,
    lastmod       INTEGER,
    -- The rest is set only while the page is verified.
    etag          TEXT,
    last_modified TEXT,
    facts         TEXT,
    hash          INTEGER,
    size          INTEGER
) STRICT;

CREATE INDEX verified_by_due ON pages (due_at, rank) WHERE state = 'verified';
CREATE INDEX others_by_due ON pages (due_at, rank) WHERE state <> 'verified';

CREATE TABLE bodies (
    id       INTEGER PRIMARY KEY REFERENCES pages ON DELETE CASCADE,
    markdown TEXT NOT NULL
) STRICT;

-- What is known of the site as a whole, as one JSON object.
CREATE TABLE notes (
    id   INTEGER PRIMARY KEY CHECK (id = 1),
    json TEXT NOT NULL
) STRICT;

-- Each copy's tokens, under its page's id. `search/postings.rs` says what they are.
CREATE VIRTUAL TABLE search USING fts5 (
    tokens, tokenize = 'ascii', detail = 'none', content = '', contentless_delete = 1
);

-- The copies whose tokens are yet to be written. Triggers fill it, so whoever writes a copy need not.
CREATE TABLE unindexed (id INTEGER PRIMARY KEY) STRICT;

CREATE TRIGGER copy_added AFTER INSERT ON bodies BEGIN
    INSERT INTO unindexed VALUES (new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER copy_changed AFTER UPDATE OF hash ON pages WHEN new.hash <> old.hash BEGIN
    INSERT INTO unindexed VALUES (new.id) ON CONFLICT DO NOTHING;
END;

CREATE TRIGGER copy_removed AFTER DELETE ON bodies BEGIN
    DELETE FROM search WHERE rowid = old.id;
END;
