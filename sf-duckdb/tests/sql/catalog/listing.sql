-- What finding and listing objects costs.
.also-cli
.include shop.org

SELECT Name FROM sf.shop__C WHERE Id = 'a01000000000001AAA';
--> Acme
--= requests: describe, query
SELECT Name FROM sf.main.Shop__c WHERE Id = 'a01000000000001AAA';
--= requests: query

SELECT name FROM (SHOW TABLES FROM sf) WHERE name LIKE '%\_\_c' ESCAPE '\' AND name IN ('Item__c', 'Shop__c');
--> Item__c
--> Shop__c
--= calls: at most 2
SHOW TABLES FROM sf;
--= contains: Account
--= calls: 0
SELECT count(*) > 5 FROM information_schema.tables WHERE table_catalog = 'sf';
--> true
--= calls: 0

-- Without a filter on its name, an object has columns only once it has been used.
SELECT DISTINCT table_name FROM duckdb_columns() WHERE database_name = 'sf' ORDER BY 1;
--> Item__c
--> Shop__c
--= calls: 0
SHOW ALL TABLES;
--> sf | main | Item__c | [Id, ...
--> sf | main | Shop__c | [Id, ...
--= calls: 0
SELECT column_name, data_type, is_nullable FROM information_schema.columns
WHERE table_name = 'Opportunity' AND column_name = 'Amount';
--> Amount | DECIMAL(38,6) | YES
--= requests: describe

SELECT * FROM sf.other.Shop__c;
--= error: Catalog Error: ...schema "other" does not exist
USE sf.other;
--= error: ...other
SELECT * FROM sf.Acount;
--= error: IO Error: no object named Acount...did you mean Account?...404
SELECT * FROM sf."no such/object";
--= error: Binder Error
--= calls: 0
SELECT * FROM a_local_typo;
--= error: Catalog Error
--= calls: 0
