-- What is refused touches nothing.
.include things.org

CREATE TABLE mine AS SELECT 1 AS Id;
CALL salesforce_sync('sf', 'Thing__c', target := 'mine');
--= error: Catalog Error: memory.main.mine exists and was not created by salesforce_sync
--= calls: 0
CREATE VIEW seen AS FROM mine;
CALL salesforce_sync('sf', 'Thing__c', target := 'seen');
--= error: Catalog Error: ...was not created by salesforce_sync
CREATE TEMP TABLE fleeting (Id VARCHAR);
CALL salesforce_sync('sf', 'Thing__c', target := 'fleeting');
--= error: Binder Error: salesforce_sync: the target is temporary
CALL salesforce_sync('sf', 'Thing__c', target := 'temp.other');
--= error: Binder Error: salesforce_sync: the target is temporary
CALL salesforce_sync('sf', 'Thing__c', target := 'sf.copy');
--= error: Binder Error: salesforce_sync: the target is not in a DuckDB database
BEGIN;
CALL salesforce_sync('sf', 'Thing__c', target := 't');
--= error: TransactionContext Error: ...cannot run inside a transaction
ROLLBACK;

CALL salesforce_sync('sf', 'Thing__c', overlap := 10);
--= error: Binder Error: salesforce_sync: overlap must be a length of time
CALL salesforce_sync('sf', 'Thing__c', window_rows := 0);
--= error: Binder Error: salesforce_sync: window_rows
CALL salesforce_sync('sf', 'Thing__c', filter := 'Size__c > 1 LIMIT 1');
--= error: Binder Error:
CALL salesforce_sync('sf', 'Thing__c', filter := 'Nothing__c > 1');
--= error: ...Nothing__c
CALL salesforce_sync('sf', 'Thing__c', columns := ['Nmae']);
--= error: Binder Error: ...did you mean Name
CALL salesforce_sync('sf', 'Thing__c', exclude := ['Account']);
--= error: Binder Error: salesforce_sync: exclude goes with '*' only
CALL salesforce_sync('sf', 'Thing__c"; DROP TABLE mine; --');
--= error: Binder Error:
EXPLAIN FROM salesforce_sync('sf', 'Thing__c');
--= calls: 0
SELECT table_name FROM duckdb_tables() WHERE database_name = 'memory';
--> mine
FROM mine;
--> 1

CALL salesforce_sync('sf', 'Thing__c', target := 't', overlap := INTERVAL 1 HOUR, compare_every := 'never', refresh_every := '2 days');
CALL salesforce_sync('sf', 'Account', target := 't');
--= error: Catalog Error: this copy was made from Thing__c, not from Account
UPDATE _salesforce_sync.state SET state = regexp_replace(state, '"00D\w+"', '"00D000000000XYZ"');
CALL salesforce_sync('sf', 'Thing__c', target := 't', full := true);
--= error: Catalog Error: this copy was made from the org 00D000000000XYZ
DROP SCHEMA _salesforce_sync CASCADE;
CALL salesforce_sync('sf', 'Thing__c', target := 't');
--= error: Catalog Error: ...has lost its row
FROM t;
--= same as: FROM sf.Thing__c

-- A table that replaced ours is not ours.
CALL salesforce_sync('sf', 'Thing__c', target := 'u');
CREATE OR REPLACE TABLE u AS FROM u;
CALL salesforce_sync('sf', 'Thing__c', target := 'u');
--= error: Catalog Error: ...was not created by salesforce_sync
