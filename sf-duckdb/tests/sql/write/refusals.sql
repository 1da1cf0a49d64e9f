-- Writes that must not happen make no request.
INSERT INTO sf.Account (Name) VALUES ('x');
--= error: Not implemented Error: this org is read-only...allow_writes
--= calls: 0
UPDATE sf.Account SET Name = 'x' WHERE Name = 'y';
--= error: Not implemented Error: this org is read-only
--= calls: 0
COPY (FROM sf.Contact) TO 'sf.Account' (FORMAT salesforce, operation 'insert');
--= error: Not implemented Error: this org is read-only
--= calls: 0
COPY sf.Account (Name) FROM 'names.csv';
--= error: Not implemented Error: this org is read-only
--= calls: 0
USE sf;
DELETE FROM Account WHERE Name = 'y';
--= error: Not implemented Error: this org is read-only
--= calls: 0
CREATE TEMP TABLE notes (note VARCHAR);
INSERT INTO notes VALUES ('a local table is not affected');
--> 1
USE memory;

ATTACH 'salesforce://demo' AS guarded (TYPE salesforce, ${login}, allow_writes true, READ_ONLY);
INSERT INTO guarded.Account (Name) VALUES ('x');
--= error: Not implemented Error: guarded is attached READ_ONLY
--= calls: 0
ATTACH 'salesforce://demo' AS unguarded (TYPE salesforce, ${login}, READ_ONLY false);
INSERT INTO unguarded.Account (Name) VALUES ('x');
--= error: Not implemented Error: this org is read-only

ATTACH 'salesforce://demo' AS rw (TYPE salesforce, ${login}, allow_writes true);
DELETE FROM rw.Account;
--= error: Binder Error: this would change every record of Account...WHERE
--= requests: describe
TRUNCATE rw.Account;
--= error: Binder Error: this would change every record
UPDATE rw.Account SET Name = (SELECT 'x' WHERE true);
--= error: Binder Error: this would change every record
UPDATE rw.Account SET Name = n FROM (SELECT 'x' AS n WHERE true);
--= error: Binder Error: this would change every record

INSERT INTO rw.Account (External_Id__c) VALUES ('A-1') ON CONFLICT DO NOTHING;
--= error: Not implemented Error: MERGE and ON CONFLICT...COPY...'rw.Account'
INSERT OR REPLACE INTO rw.Account (External_Id__c) VALUES ('A-1');
--= error: Not implemented Error: MERGE and ON CONFLICT
MERGE INTO rw.Account a USING (SELECT 'A-1' AS key) s ON a.External_Id__c = s.key WHEN MATCHED THEN DELETE;
--= error: Not implemented Error: MERGE and ON CONFLICT
INSERT INTO rw.Account (Name) VALUES ('x') RETURNING Id;
--= error: Not implemented Error: ...without RETURNING; salesforce_write_results('rw')
WITH gone AS (DELETE FROM rw.Account WHERE true RETURNING Id) SELECT 1;
--= error: Not implemented Error: a write to Salesforce must be a statement of its own
INSERT INTO rw.Account DEFAULT VALUES;
--= error: Binder Error: ...at least one column
COPY rw.Account (Name) FROM 'names.csv';
--= error: Not implemented Error: COPY FROM would round...TO 'rw.Account'
DROP TABLE rw.Account;
--= error: Not implemented Error: CREATE, ALTER and DROP

PREPARE later AS INSERT INTO rw.Account (Name) VALUES ('x');
BEGIN;
EXECUTE later;
--= error: TransactionContext Error: Salesforce cannot roll back
--= calls: 0
ROLLBACK;
BEGIN;
COPY (SELECT 'x' AS Name) TO 'rw.Account' (FORMAT salesforce, operation 'insert');
--= error: TransactionContext Error: Salesforce cannot roll back
ROLLBACK;

-- Results belong to the connection that wrote.
EXECUTE later;
--> 1
SELECT count(*) FROM sf.Account WHERE Name = 'x';
--> 1
.connection other
SELECT * FROM salesforce_write_results('rw');
--> (no rows)
SELECT * FROM salesforce_last_write('memory');
--= error: Binder Error: "memory" is not a Salesforce catalog
