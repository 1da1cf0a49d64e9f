-- A join reads only the rows that its keys can match.
.also-cli
.include shop.org
.include big.org
CREATE TABLE big AS FROM sf.Big__c;
CREATE TABLE wanted AS SELECT Id AS key FROM big ORDER BY hash(Id) LIMIT 500;
DESCRIBE sf.Item__c;
DESCRIBE sf.Shop__c;

SELECT b.Name FROM sf.Big__c b JOIN wanted ON b.Id = key;
--= same as: SELECT Name FROM big JOIN wanted ON Id = key
--= calls: at most 3
--= moved: 500
SELECT b.Name FROM wanted LEFT JOIN sf.Big__c b ON b.Id = key;
--= moved: 500
SELECT count(*) FROM sf.Big__c WHERE Id IN (SELECT key FROM wanted);
--> 500
--= calls: at most 3
--= moved: 500
SELECT count(*) FROM wanted WHERE EXISTS (FROM sf.Big__c WHERE Id = key);
--> 500
--= moved: 500
SELECT count(*) FROM wanted WHERE NOT EXISTS (FROM sf.Big__c WHERE Id = key);
--> 0
--= moved: 500
SELECT count(*) FROM sf.Big__c JOIN (SELECT key FROM wanted UNION ALL SELECT min(Id) FROM big) ON Id = key;
--> 501
SELECT current_setting('dynamic_or_filter_threshold');
--> 50
EXPLAIN SELECT Name FROM sf.Big__c JOIN wanted ON Id = key;
--= contains: Join keys: Id

-- With a filtered Salesforce object, on either side.
SELECT i.Name FROM sf.Item__c i JOIN sf.Shop__c s ON i.Shop__c = s.Id WHERE s.Staff__c = 3;
--> Anvil
--= calls: 2
--= moved: 2
SELECT s.Name FROM sf.Item__c i JOIN sf.Shop__c s ON i.Shop__c = s.Id WHERE i.Count__c = 3;
--> Globex
--= moved: 2
SELECT Name FROM sf.Item__c WHERE Shop__c IN (SELECT Id FROM sf.Shop__c WHERE Name = 'Acme');
--> anvil
--= moved: 3

-- A bound that is known only once the query runs.
CREATE TABLE seen AS SELECT TIMESTAMP '2024-01-01 12:00:00' AS latest UNION ALL SELECT TIMESTAMP '2020-01-01';
SELECT Count__c FROM sf.Item__c WHERE Seen__c > (SELECT max(latest) FROM seen) ORDER BY 1;
--> 3
--> 4
--= calls: 1
--= moved: 2
SELECT Count__c FROM sf.Item__c JOIN seen ON Seen__c < latest ORDER BY 1;
--> 1
--> 2
--= moved: 2
SELECT Count__c FROM sf.Item__c WHERE Seen__c > (SELECT max(latest) FROM seen WHERE dayofweek(latest) = 6);
--> (no rows)
--= calls: 0

-- No keys, no call; and keys are data, so a malformed one only fails to match.
SELECT Name FROM sf.Big__c JOIN wanted ON Id = key WHERE length(key) = 3;
--> (no rows)
--= calls: 0
SELECT Name FROM sf.Item__c JOIN (VALUES ('oops'), (NULL), ('a02000000000001AAA')) v(key) ON Id = key;
--> anvil
--= moved: 1

-- The rows that match no key are wanted too.
SELECT count(*) FROM sf.Big__c LEFT JOIN wanted ON Id = key WHERE key IS NULL;
--> 8500
SELECT count(*) FROM sf.Big__c WHERE Id NOT IN (SELECT key FROM wanted);
--> 8500

-- With nearly every key, a full read is no dearer.
SELECT count(*) FROM sf.Big__c b JOIN big USING (Id);
--> 9000
--= soql: SELECT COUNT() FROM Big__c
--= soql: SELECT Id FROM Big__c...
--= calls: at most 6
SELECT where_pushed = '', guidance FROM salesforce_query_cost();
--> true | ...a full read is cheaper...
