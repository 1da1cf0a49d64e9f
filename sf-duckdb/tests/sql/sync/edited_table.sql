-- What the user does to a synced table.
.include things.org

CALL salesforce_sync('sf', 'Thing__c', target := 't');
SELECT comment FROM duckdb_tables() WHERE database_name = 'memory' AND table_name = 't';
--= save: mark
COMMENT ON TABLE t IS 'My things.';
CALL salesforce_sync('sf', 'Thing__c', target := 't');
--= error: Catalog Error: ...its comment no longer says
COMMENT ON TABLE t IS 'My things. ${mark}. Do not edit.';
SELECT mode FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> incremental

-- Removed rows come back, even if the first call to notice them fails half-way.
DELETE FROM t WHERE Name = 'a';
.emulator inject {"fault": "daily_limit", "on": "query", "containing": "COUNT()"}
CALL salesforce_sync('sf', 'Thing__c', target := 't');
--= error: IO Error: ...allowance is spent
CALL salesforce_sync('sf', 'Thing__c', target := 't');
FROM t;
--= same as: FROM sf.Thing__c

INSERT INTO t (Id, Name) VALUES ('mine', 'mine');
CALL salesforce_sync('sf', 'Thing__c', target := 't');
--= error: ...holds a row whose Id is not a Salesforce Id
UPDATE t SET Id = 'a9900000000000zAAA' WHERE Id = 'mine';
CALL salesforce_sync('sf', 'Thing__c', target := 't');
FROM t;
--= same as: FROM sf.Thing__c
