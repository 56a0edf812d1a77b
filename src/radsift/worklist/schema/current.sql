CREATE TABLE uploads (number INTEGER PRIMARY KEY, name TEXT NOT NULL, time TEXT NOT NULL, digest BLOB);
CREATE TABLE reports (
    number INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, version INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 1, status TEXT, received TEXT,
    patient TEXT, issuer TEXT, date TEXT, procedure TEXT,
    id TEXT NOT NULL, problem TEXT, text TEXT NOT NULL
);
CREATE TABLE contents (
    upload INTEGER NOT NULL REFERENCES uploads, report INTEGER NOT NULL REFERENCES reports,
    PRIMARY KEY (report, upload)
) WITHOUT ROWID;
CREATE TABLE models (number INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE, title TEXT NOT NULL);

CREATE TABLE decisions (
    report INTEGER NOT NULL REFERENCES reports, version INTEGER NOT NULL, target TEXT NOT NULL,
    label TEXT NOT NULL, answer TEXT, model INTEGER NOT NULL REFERENCES models, time TEXT NOT NULL,
    undone TEXT, reviewer TEXT, upload INTEGER REFERENCES uploads, PRIMARY KEY (report, target, version)
) WITHOUT ROWID;
-- What can be undone or redone. A step takes a new turn each time.
CREATE TABLE steps (
    turn INTEGER PRIMARY KEY, report INTEGER NOT NULL, version INTEGER NOT NULL, reviewer TEXT, tab TEXT,
    is_undone INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE derivations (target TEXT PRIMARY KEY, derivation TEXT NOT NULL);
CREATE TABLE derived (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE, target TEXT NOT NULL,
    version INTEGER NOT NULL, label TEXT NOT NULL, answer TEXT, model INTEGER NOT NULL, time TEXT NOT NULL,
    reviewer TEXT, PRIMARY KEY (report, target)
) WITHOUT ROWID;
-- A reviewer's last decision stands, and without one the first file's.
CREATE VIEW standing AS
    SELECT *, CASE WHEN upload ISNULL THEN version ELSE -version END AS precedence
    FROM decisions WHERE undone ISNULL;
CREATE VIEW labels AS
    SELECT report, target, version, label, answer, model, time, reviewer
    FROM (SELECT *, max(precedence) FROM standing GROUP BY report, target)
    WHERE target NOT IN (SELECT target FROM derivations)
    UNION ALL SELECT * FROM derived;

CREATE TABLE answers (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE, model INTEGER NOT NULL REFERENCES models,
    result BLOB NOT NULL, PRIMARY KEY (report, model)
);
-- Each text column has a character for each question. `version` is the report's, when it was last settled.
CREATE TABLE ranks (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE, model INTEGER NOT NULL REFERENCES models,
    normality REAL NOT NULL, certainty REAL NOT NULL, draw REAL, flagged INTEGER NOT NULL,
    judged INTEGER NOT NULL, reviewed INTEGER NOT NULL DEFAULT 0, answered TEXT NOT NULL,
    settled TEXT NOT NULL, version INTEGER NOT NULL DEFAULT 0, decided TEXT NOT NULL DEFAULT '',
    normalities TEXT, certainties TEXT, flags TEXT, PRIMARY KEY (report, model)
) WITHOUT ROWID;
CREATE INDEX ranks_by_draw ON ranks (model, reviewed, draw);

-- Every version that a feed or program sent. `report` is set on the one that a report now shows.
CREATE TABLE received (
    number INTEGER PRIMARY KEY, key TEXT NOT NULL, origin BLOB NOT NULL, time TEXT NOT NULL,
    report INTEGER, details TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX received_by_key ON received (key);
-- The keys of documents that add to or replace each other, both ways round.
CREATE TABLE links (key TEXT NOT NULL, other TEXT NOT NULL, PRIMARY KEY (key, other)) WITHOUT ROWID;
CREATE TABLE outdated (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE, revision INTEGER NOT NULL,
    time TEXT NOT NULL, decisions TEXT NOT NULL, text TEXT NOT NULL, PRIMARY KEY (report, revision)
);
-- A report takes a new turn at each change. `model` is null while a new text waits for its answers.
CREATE TABLE changes (turn INTEGER PRIMARY KEY AUTOINCREMENT, report INTEGER NOT NULL UNIQUE, model INTEGER);

-- What other programs query: docs/reference/feed.md promises its columns.
CREATE VIEW stored_reports AS
    SELECT number, id, status, received,
        CASE WHEN issuer NOTNULL AND patient IN (
            SELECT patient FROM reports GROUP BY patient HAVING min(issuer) != max(issuer)
        ) THEN patient || '^^^' || issuer ELSE patient END AS patient,
        date, procedure, decisions, problem, text
    FROM reports LEFT JOIN (
        SELECT report, json_group_object(target, label) AS decisions
        FROM (SELECT * FROM labels WHERE label != '' ORDER BY report, target) GROUP BY report
    ) ON report = number
    -- A report takes the id of a document that replaces it. A table that is kept by id must learn of that.
    UNION ALL SELECT DISTINCT NULL, json_extract(details, '$.id') AS id, NULL, NULL, NULL, NULL, NULL, NULL,
        'superseded: a later document has taken its place', ''
    FROM received WHERE key IN (SELECT key FROM links) AND id NOT IN (SELECT id FROM reports);
