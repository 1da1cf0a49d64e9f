-- Several objects go into a schema, and one failure does not stop the others.

SELECT object, mode, rows_upserted = (SELECT count(*) FROM sf.Account), api_calls > 0
FROM salesforce_sync('sf', '*', target := 'mirror', dry_run := true) WHERE object = 'Account';
--> Account | initial | true | true
SELECT count(*) FROM duckdb_tables() WHERE database_name = 'memory';
--> 0

.emulator define {"name": "Picky__c", "requiredFilter": ["Id"]}
CREATE TABLE log AS FROM salesforce_sync('sf', '*', target := 'mirror', exclude := ['Mixed__c', 'wide*']);
SELECT object, error LIKE '%cannot be read whole%' FROM log WHERE error IS NOT NULL;
--> Picky__c | true
SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory' AND schema_name = 'mirror';
--= same as: SELECT object FROM log WHERE error IS NULL
SELECT object FROM log
WHERE object IN ('Account', 'AccountHistory', 'User', 'AccountShare', 'LoginHistory', 'ContentDocumentLink', 'Region__mdt', 'Mixed__c', 'Wide__c')
ORDER BY object;
--> Account
--> AccountHistory
--> User
FROM mirror.AllTypes__c;
--= same as: FROM sf.AllTypes__c

-- A LIMIT does not cut the work short.
SELECT object, error IS NULL FROM salesforce_sync('sf', ['Acount', 'ContentDocumentLink', 'Region__mdt', 'Wide__c', 'wide__c'], target := 'mirror') LIMIT 1;
--> Acount | false
SELECT object, mode, rows_upserted, error FROM salesforce_sync('sf', ['ContentDocumentLink', 'Region__mdt', 'Wide__c'], target := 'mirror', refresh := true);
--> ContentDocumentLink | incremental | 0 | NULL
--> Region__mdt | full | 0 | NULL
--> Wide__c | incremental | 0 | NULL
SELECT count(*) > 0 FROM mirror.ContentDocumentLink;
--> true

-- Every type survives a merge unchanged.
SELECT rows_upserted, rows_deleted FROM salesforce_sync('sf', 'AllTypes__c', target := 'mirror.AllTypes__c', full := true);
--> 0 | 0

.emulator define {"name": "Archive__b"}
.emulator insert {"object": "Archive__b", "rows": [{"Name": "a"}, {"Name": "b"}]}
CALL salesforce_sync('sf', 'Archive__b');
CALL salesforce_sync('sf', 'Archive__b');
FROM Archive__b;
--= same as: FROM sf.Archive__b
