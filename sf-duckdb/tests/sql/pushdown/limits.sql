-- LIMIT and ORDER BY.
.also-cli
.include shop.org
.include big.org
CREATE TABLE big AS FROM sf.Big__c;

SELECT * FROM sf.Big__c LIMIT 10;
--= soql: SELECT ... FROM Big__c ...LIMIT 10
--= calls: 1
--= moved: 10
SELECT count(*) FROM (SELECT upper(Name) FROM sf.Big__c WHERE Count__c > 0 LIMIT 10 OFFSET 5);
--> 10
--= calls: 1
--= moved: 15
SELECT CreatedDate FROM sf.Big__c ORDER BY CreatedDate DESC LIMIT 20;
--= soql: SELECT ... FROM Big__c ORDER BY CreatedDate DESC...LIMIT 20
--= calls: 1
--= moved: 20
--= same as: SELECT CreatedDate FROM big ORDER BY CreatedDate DESC LIMIT 20
SELECT Id FROM sf.Big__c ORDER BY Count__c NULLS FIRST, Id DESC LIMIT 3 OFFSET 2;
--= moved: 5
--= same as: SELECT Id FROM big ORDER BY Count__c NULLS FIRST, Id DESC LIMIT 3 OFFSET 2
SELECT EXISTS (FROM sf.Big__c);
--> true
--= moved: at most 1

-- Salesforce orders text differently.
SELECT Name FROM sf.Big__c ORDER BY Name LIMIT 3;
--= moved: 9000
--= same as: SELECT Name FROM big ORDER BY Name LIMIT 3

-- Under a local filter the limit is not sent, but it still ends the read.
SELECT count(*) FROM (SELECT Id FROM sf.Big__c WHERE length(Name) > 1 LIMIT 10);
--> 10
--= calls: 1

-- Nor is it sent through a join or a union, but no Bulk job starts for rows that it does not need.
SET threads = 4;
SET sf_auto_bulk_threshold = 5000;
SELECT count(*) FROM (SELECT b.Id, copy.Name FROM sf.Big__c b LEFT JOIN big copy USING (Id) LIMIT 10);
--> 10
--= requests: query
SELECT count(*) FROM (SELECT Id FROM sf.Big__c UNION ALL SELECT Id FROM big LIMIT 10);
--> 10
--= requests: query
