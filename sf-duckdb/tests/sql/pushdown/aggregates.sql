-- Aggregates that Salesforce computes, and those that it may not.
.also-cli
.include shop.org
.include big.org
CREATE TABLE items AS FROM sf.Item__c;
CREATE TABLE big AS FROM sf.Big__c;

SELECT count(*) FROM sf.Big__c;
--> 9000
--= soql: SELECT COUNT() FROM Big__c
--= calls: 1
--= moved: 0
SELECT count(*), count(Count__c), min(Day__c), max(Seen__c), sum(Count__c), avg(Count__c), typeof(sum(Count__c))
FROM sf.Item__c WHERE Count__c > 1;
--> 3 | 3 | 2024-01-01 | 2024-01-02 00:00:00 | 9 | 3.0 | HUGEINT
--= calls: 1
--= moved: 1
SELECT count(DISTINCT Shop__c) FROM sf.Item__c;
--> 3
--= calls: 1
--= soql: SELECT ...COUNT_DISTINCT(Shop__c)...
SELECT count(Shop__c), count(DISTINCT Shop__c), max(Count__c) FROM sf.Item__c;
--> 4 | 3 | 4
--= moved: 1
SELECT count(Name), count(DISTINCT Name), count(DISTINCT Stage__c) FROM sf.Item__c;
--> 4 | 4 | 2
SELECT count(DISTINCT Shop__c) FROM sf.Item__c WHERE false;
--> 0
WITH none AS NOT MATERIALIZED (SELECT count(DISTINCT Shop__c) FROM sf.Item__c WHERE false) FROM none, none again;
--> 0 | 0
SELECT count(*), sum(Count__c), max(Day__c) FROM sf.Item__c WHERE Count__c > 100;
--> 0 | NULL | NULL
SELECT count(*) FROM sf.Item__c WHERE Count__c IN (1, 2, 5, 6, 7, 8, 9);
--> 2
--= moved: 0

SELECT Stage__c, Sold__c, count(*), sum(Count__c) FROM sf.Item__c GROUP BY ALL;
--= same as: SELECT Stage__c, Sold__c, count(*), sum(Count__c) FROM items GROUP BY ALL
--= soql: SELECT ... GROUP BY Stage__c, Sold__c
--= moved: 4
SELECT Shop__c, count(*) AS n FROM sf.Big__c GROUP BY 1 HAVING n > 0 ORDER BY n DESC;
--= same as: SELECT Shop__c, count(*) FROM big GROUP BY 1
--= calls: 1
--= moved: 4
SELECT Id, max(Day__c) FROM sf.Item__c GROUP BY 1;
--= same as: SELECT Id, max(Day__c) FROM items GROUP BY 1
--= soql: SELECT ... GROUP BY Id
SELECT Count__c, Day__c, count(Shop__c), min(Seen__c) FROM sf.Item__c WHERE Sold__c GROUP BY ALL;
--= same as: SELECT Count__c, Day__c, count(Shop__c), min(Seen__c) FROM items WHERE Sold__c GROUP BY ALL
--= soql: SELECT ... WHERE Sold__c = true GROUP BY Count__c, Day__c
--= moved: 2
SELECT DISTINCT Shop__c FROM sf.Big__c;
--= same as: SELECT DISTINCT Shop__c FROM big
--= moved: 4
SELECT s.Name, n FROM sf.Shop__c s JOIN (SELECT Shop__c, count(*) AS n FROM sf.Item__c GROUP BY 1) ON s.Id = Shop__c ORDER BY 1;
--> ACME | 1
--> Acme | 1
--> Globex | 2

-- Salesforce would merge 'anvil' and 'Anvil', round the sum, and count both spellings.
SELECT Name, count(*) FROM sf.Item__c GROUP BY 1;
--= same as: SELECT Name, count(*) FROM items GROUP BY 1
--= moved: 5
SELECT sum(Price__c) FROM sf.Item__c;
--> 1209.600000
--= moved: 5
SELECT count(*) FROM sf.Item__c WHERE Name = 'anvil';
--> 1
--= moved: 2

.emulator define {"name": "Graded__c", "fields": [
    {"name": "Grade__c", "type": "picklist", "picklistValues": ["a", "A"], "restrictedPicklist": true}]}
.emulator insert {"object": "Graded__c", "rows": [{"Grade__c": "a"}, {"Grade__c": "A"}, {"Grade__c": "a"}]}
SELECT Grade__c, count(*) FROM sf.Graded__c GROUP BY 1 ORDER BY 1;
--> A | 1
--> a | 2

-- More groups than Salesforce returns.
SELECT count(*), sum(n) FROM (SELECT Id, count(*) AS n FROM sf.Big__c GROUP BY Id);
--> 9000 | 9000
-- A count that times out.
.emulator switches {"query_timeout_rows": 5000}
SELECT count(*) FROM sf.Big__c;
--> 9000
.emulator switches {"query_timeout_rows": null, "max_conditions": 1}
SELECT count(*) FROM sf.Item__c WHERE Count__c = 1 OR Day__c = '2024-01-01' OR Stage__c = 'Lost';
--> 3
.emulator switches {"max_conditions": null}
-- An object without aggregates.
.emulator define {"name": "Plain__c", "aggregates": false, "fields": [{"name": "Size__c", "type": "int"}]}
.emulator insert {"object": "Plain__c", "rows": [{"Size__c": 1}, {"Size__c": 2}]}
SELECT count(*), max(Size__c) FROM sf.Plain__c;
--> 2 | 2

SET sf_aggregate_pushdown = false;
SELECT max(Count__c) FROM sf.Item__c;
--> 4
--= moved: 5
SELECT count(*) FROM sf.Item__c;
--= moved: 0
