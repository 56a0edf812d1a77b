ALTER TABLE uploads ADD COLUMN digest BLOB;
ALTER TABLE decisions ADD COLUMN reviewer TEXT;
ALTER TABLE decisions ADD COLUMN upload INTEGER REFERENCES uploads;

-- Version 1 knew a file's labels only by its name, and kept no upload that brought labels alone.
CREATE TEMP TABLE imports AS
    SELECT DISTINCT model, substr(title, length('the file ') + 1) AS name, time
    FROM decisions JOIN models ON number = model WHERE fingerprint LIKE 'the file %';
INSERT INTO uploads (name, time)
    SELECT name, min(time) FROM imports
    WHERE NOT EXISTS (SELECT 1 FROM uploads WHERE name = imports.name AND time <= imports.time) GROUP BY name;
UPDATE decisions SET upload = (
    SELECT number FROM imports JOIN uploads USING (name)
    WHERE imports.model = decisions.model AND uploads.time <= decisions.time
    ORDER BY uploads.time DESC, number DESC
) WHERE model IN (SELECT model FROM imports);
DROP TABLE imports;

CREATE TABLE contents (
    upload INTEGER NOT NULL REFERENCES uploads, report INTEGER NOT NULL REFERENCES reports,
    PRIMARY KEY (report, upload)
) WITHOUT ROWID;
INSERT INTO contents
    SELECT upload, number FROM reports UNION SELECT upload, report FROM decisions WHERE upload NOTNULL;
CREATE TABLE new_reports (
    number INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, version INTEGER NOT NULL DEFAULT 0,
    revision INTEGER NOT NULL DEFAULT 1, status TEXT, received TEXT,
    patient TEXT, issuer TEXT, date TEXT, procedure TEXT,
    id TEXT NOT NULL, problem TEXT, text TEXT NOT NULL
);
INSERT INTO new_reports (number, digest, version, id, problem, text)
    SELECT number, digest, version, id, problem, text FROM reports;
DROP TABLE reports;
ALTER TABLE new_reports RENAME TO reports;

CREATE TABLE steps (
    turn INTEGER PRIMARY KEY, report INTEGER NOT NULL, version INTEGER NOT NULL, reviewer TEXT, tab TEXT,
    is_undone INTEGER NOT NULL DEFAULT 0
);
INSERT INTO steps (report, version)
    SELECT report, version FROM decisions WHERE upload ISNULL AND undone ISNULL
    GROUP BY report, version ORDER BY min(time), version, report;

CREATE TABLE derivations (target TEXT PRIMARY KEY, derivation TEXT NOT NULL);
CREATE TABLE derived (
    report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE, target TEXT NOT NULL,
    version INTEGER NOT NULL, label TEXT NOT NULL, answer TEXT, model INTEGER NOT NULL, time TEXT NOT NULL,
    reviewer TEXT, PRIMARY KEY (report, target)
) WITHOUT ROWID;
DROP VIEW labels;
CREATE VIEW standing AS
    SELECT *, CASE WHEN upload ISNULL THEN version ELSE -version END AS precedence
    FROM decisions WHERE undone ISNULL;
CREATE VIEW labels AS
    SELECT report, target, version, label, answer, model, time, reviewer
    FROM (SELECT *, max(precedence) FROM standing GROUP BY report, target)
    WHERE target NOT IN (SELECT target FROM derivations)
    UNION ALL SELECT * FROM derived;

-- The earlier ranks only record their samples: every model labels the reports anew.
ALTER TABLE ranks ADD COLUMN version INTEGER NOT NULL DEFAULT 0;
ALTER TABLE ranks ADD COLUMN decided TEXT NOT NULL DEFAULT '';
ALTER TABLE ranks ADD COLUMN normalities TEXT;
ALTER TABLE ranks ADD COLUMN certainties TEXT;
ALTER TABLE ranks ADD COLUMN flags TEXT;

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
