-- An attached org behaves like any other database.
.also-cli
.include shop.org

CREATE VIEW sold AS SELECT Id AS item, Name, Count__c FROM sf.Item__c WHERE Sold__c;
SELECT Name FROM sold WHERE item = 'a02000000000003';
--> 50% off
--= soql: SELECT ... FROM Item__c WHERE ...'a02000000000003AAA'...
--= moved: 1

PREPARE above AS SELECT count(*) FROM sf.Item__c WHERE Count__c > $1;
--= calls: 0
EXECUTE above(1);
--> 3
--= soql: SELECT COUNT() FROM Item__c WHERE Count__c > 1...
EXECUTE above(3);
--> 1
--= soql: SELECT COUNT() FROM Item__c WHERE Count__c > 3...

CREATE TABLE copied AS FROM sf.Item__c;
FROM copied;
--= same as: FROM sf.Item__c
COPY (FROM sf.Item__c) TO '${tmp}/items.parquet';
FROM '${tmp}/items.parquet';
--= same as: FROM copied

-- A CTE that is used twice is read once.
WITH items AS (SELECT Id, Count__c FROM sf.Item__c)
SELECT count(*) FROM items a JOIN items b ON a.Count__c < b.Count__c;
--> 6
--= calls: 1
SELECT Count__c, count(*) OVER (PARTITION BY Sold__c) FROM sf.Item__c;
--= same as: SELECT Count__c, count(*) OVER (PARTITION BY Sold__c) FROM copied
WITH RECURSIVE chain(id, depth) AS (
    SELECT 'a01000000000001AAA', 0
    UNION ALL SELECT s.Id, depth + 1 FROM sf.Shop__c s JOIN chain ON s.Parent__c = chain.id)
SELECT max(depth) FROM chain;
--> 2

BEGIN;
SELECT count(*) FROM sf.Item__c;
--> 5
INSERT INTO copied FROM sf.Item__c;
ROLLBACK;

-- After USE, DuckDB's own views and files are found with no call.
USE sf;
SELECT lower(Name) FROM Shop__c WHERE Staff__c = 3;
--> acme
SELECT count(*) FROM duckdb_views WHERE view_name = 'sold';
--> 1
--= calls: 0
SELECT count(*) FROM '${tmp}/items.parquet';
--> 5
--= calls: 0
SELECT count(*) > 0 FROM pg_type;
--= calls: 0
FROM Nothing__c;
--= error: Catalog Error: Table with name Nothing__c does not exist
--= requests: describe
USE memory;

CREATE TABLE sf.New__c (a INT);
--= error: Not implemented Error: CREATE, ALTER and DROP
CREATE TABLE sf.New__c AS SELECT 1;
--= error: Not implemented Error
CREATE VIEW sf.v AS SELECT 1;
--= error: Not implemented Error
CREATE SCHEMA sf.other;
--= error: Not implemented Error
ALTER TABLE sf.Shop__c ADD COLUMN a INT;
--= error: Not implemented Error
CREATE INDEX by_name ON sf.Shop__c (Name);
--= error: Not implemented Error: CREATE, ALTER and DROP
ANALYZE sf.Shop__c;
--= error: Not implemented Error
--= calls: 0
DROP TABLE sf.Shop__c;
--= error: Not implemented Error
INSERT INTO sf.Shop__c (Name) VALUES ('x');
--= error: Not implemented Error
--= calls: 0
UPDATE sf.Shop__c SET Name = 'x' WHERE Staff__c = 3;
--= error: Not implemented Error
--= calls: 0
DELETE FROM sf.Shop__c WHERE Staff__c = 3;
--= error: Not implemented Error
--= calls: 0
MERGE INTO sf.Shop__c s USING (SELECT 3 AS n) ON s.Staff__c = n WHEN MATCHED THEN DELETE;
--= error: Not implemented Error
--= calls: 0
