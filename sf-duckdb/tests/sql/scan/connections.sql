-- Settings and diagnostics belong to a connection, and describes to the catalog.
.include shop.org
SET sf_pushdown = false;
SELECT Name FROM sf.Shop__c WHERE Staff__c = 3;
--= moved: 3

.connection other
FROM salesforce_query_explain();
--> (no rows)
SELECT Name FROM sf.Shop__c WHERE Staff__c = 3;
--= requests: query
--= moved: 1

.connection main
SELECT where_pushed = '', residual_filters FROM salesforce_query_cost();
--> true | 1
