-- What EXPLAIN and the diagnostic functions say.
.also-cli
.include shop.org

FROM salesforce_query_explain();
--> (no rows)
SELECT soql = '', pages FROM salesforce_last_soql(), salesforce_last_scan_pages();
--> true | 0
DESCRIBE sf.Item__c;

EXPLAIN SELECT Id FROM sf.Item__c WHERE Count__c > 1 AND Name = 'anvil' AND length(Notes__c) > 2 LIMIT 3;
--= contains: FROM Item__c WHERE
--= contains: Transport: auto
--= contains: pushed and checked locally (SOQL ignores letter case)
--= contains: local (the expression has no SOQL form)
--= contains: Limit: local (a filter is checked locally)
--= calls: 0
EXPLAIN SELECT * FROM salesforce_scan('sf', 'Item__c', transport := 'bulk');
--= contains: Transport: bulk (forced)
--= calls: 0
EXPLAIN SELECT sum(Price__c) FROM sf.Item__c;
--= contains: Aggregate: local (Salesforce rounds this sum)
EXPLAIN SELECT Id FROM sf.Item__c ORDER BY Name LIMIT 1;
--= contains: Order: local (Salesforce orders text and picklists differently)
EXPLAIN SELECT Id FROM sf.Item__c ORDER BY -Count__c LIMIT 1;
--= contains: Order: local (the expression has no SOQL form)
FROM salesforce_query_explain();
--> (no rows)

SELECT Name FROM sf.Item__c WHERE Count__c > 1 AND Name IN ('Anvil', 'x');
--> Anvil
FROM salesforce_last_soql();
--> SELECT ... FROM Item__c WHERE ...
FROM salesforce_query_cost();
--> Item__c | SELECT ... | rest | 1 | auto: ... | 2 | 14 | 1 | 1 | ...Count__c > 1... | 1 | 1 | false | false | 1 | query | NULL | NULL | filtering is server-side in part... | NULL

SELECT Id FROM sf.Item__c WHERE Sold__c AND Notes__c = 'heavy' AND Name > 'a' AND Count__c % 2 = 1;
SELECT object_name, field_name, role, resolved, filterable, sortable, pushed, residual, reason
FROM salesforce_query_explain() WHERE role <> 'projection' OR field_name = 'Id' ORDER BY role, field_name;
--> Item__c | NULL | count | false | NULL | NULL | false | false | count_not_pushed
--> Item__c | Count__c | filter | true | true | true | false | true | complex_expression
--> Item__c | Name | filter | true | true | true | false | true | unsupported_operator
--> Item__c | Notes__c | filter | true | false | false | false | true | not_filterable
--> Item__c | Sold__c | filter | true | true | true | true | false | pushed_to_soql
--> Item__c | Id | projection | true | true | true | true | false | projected
--> Item__c | NULL | transport | false | NULL | NULL | true | false | transport_rest

-- Without the fields' metadata, it still answers.
.emulator remove_field {"object": "Item__c", "field": "Stage__c"}
SELECT Stage__c FROM sf.Item__c LIMIT 0;
CALL salesforce_refresh_metadata('sf', 'Item__c');
.emulator inject {"on": "describe", "fault": "daily_limit"}
SELECT field_name, resolved, reason FROM salesforce_query_explain() WHERE role = 'projection';
--> Stage__c | false | metadata_unavailable
SELECT field_name, resolved, reason FROM salesforce_query_explain() WHERE role = 'projection';
--> Stage__c | false | unresolved_field

SELECT Id FROM sf.Item__c WHERE Notes__c = 'heavy';
SELECT guidance FROM salesforce_query_cost();
--> filtering follows a full remote scan...

SELECT min(Day__c), max(Count__c) FROM sf.Item__c;
SELECT field_name, reason FROM salesforce_query_explain() WHERE role = 'aggregate';
--> Day__c | aggregate_pushdown
--> Count__c | aggregate_pushdown
SELECT reason FROM salesforce_last_transport();
--> aggregate pushdown

-- LIMIT 0 shows the plan and reads nothing.
SELECT * FROM sf.Item__c WHERE CreatedDate >= '2020-01-01' AND CreatedDate < '2100-01-01 12:30:15' LIMIT 0;
--> (no rows)
--= calls: 0
SELECT where_pushed, pushed_filters, residual_filters, pages_fetched, rows_emitted FROM salesforce_query_cost();
--> CreatedDate >= 2020-01-01T00:00:00Z AND CreatedDate < 2100-01-01T12:30:15Z | 2 | 0 | 0 | 0
WITH sold AS (FROM sf.Item__c WHERE Sold__c) SELECT count(*) FROM sold LIMIT 0;
--= calls: 0
SELECT soql FROM salesforce_query_cost();
--> SELECT COUNT() FROM Item__c WHERE Sold__c = true
WITH items AS MATERIALIZED (FROM sf.Item__c) FROM items, items AS again LIMIT 0;
--= calls: 0
CREATE TABLE empty AS FROM sf.Item__c ORDER BY Name LIMIT 0;
--= calls: 0
SELECT a.Name FROM (FROM sf.Item__c LIMIT 0) a JOIN sf.Item__c b ON a.Count__c < b.Count__c;
--= calls: 0
SELECT count(*) FROM sf.Item__c WHERE CreatedDate >= '2020-01-01' AND CreatedDate < '2100-01-01 12:30:15';
--> 5
--= calls: 1
SELECT count_pushdown FROM salesforce_query_cost();
--> true
SELECT reason FROM salesforce_query_explain() WHERE role = 'count';
--> count_pushdown
