-- The state belongs to one table and one definition.
.include things.org

CALL salesforce_sync('sf', 'Thing__c', target := 't', columns := ['name'], filter := 'Size__c > 1');
SELECT Name FROM t ORDER BY Name;
--> b
--> c
CALL salesforce_sync('sf', 'Thing__c', target := 't', columns := 'Name, Size__c', filter := 'size__c > 1');
SELECT Name, Size__c FROM t ORDER BY Name;
--> b | 2
--> c | 3
SELECT mode, rows_upserted, rows_deleted FROM salesforce_sync('sf', 'Thing__c', target := 't', filter := 'Size__c < 3');
--> full | 2 | 1
CALL salesforce_sync('sf', 'Thing__c', target := 't');

ALTER TABLE t RENAME TO "o'dd ""name""";
SELECT mode FROM salesforce_sync('sf', 'Thing__c', target := '"o''dd ""name"""');
--> incremental
ALTER TABLE "o'dd ""name""" RENAME TO t;

DELETE FROM t WHERE Name = 'a';
ALTER TABLE t DROP COLUMN Size__c;
CALL salesforce_sync('sf', 'Thing__c', target := 't');
SELECT Id, Name, Size__c, CreatedDate FROM t;
--= same as: SELECT Id, Name, Size__c, CreatedDate FROM sf.Thing__c

DROP TABLE t;
SELECT mode, rows_upserted FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> initial | 3

SELECT rows_upserted FROM salesforce_sync('sf', 'Thing__c', target := 'none_yet', start := now() + INTERVAL 1 YEAR);
--> 0
SELECT count(*) FROM none_yet;
--> 0

-- Names follow the caller's USE, and the state lives in the target's own database.
ATTACH '${tmp}/other.duckdb' AS other;
SELECT target FROM salesforce_sync('sf', 'Thing__c', target := 'other.t');
--> other.main.t
CREATE SCHEMA other.inner_one;
USE other.inner_one;
SELECT target FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> other.inner_one.t
USE memory;
DETACH other;
ATTACH '${tmp}/other.duckdb' AS moved;
SELECT mode FROM salesforce_sync('sf', 'Thing__c', target := 'moved.inner_one.t');
--> incremental
