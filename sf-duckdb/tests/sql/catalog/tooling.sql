-- The Tooling API as the source of columns.
.include shop.org
SET sf_schema_source = 'Tooling';
SET sf_relationships = 'parent';
SELECT Name, Staff__c, Open__c FROM sf.Shop__c WHERE Staff__c > 5;
--> Acme | 10 | true
--= soql: SELECT ... FROM FieldDefinition WHERE ...'Shop__c'...
--= soql: SELECT ... FROM Shop__c WHERE Staff__c > 5...
--= calls: 2
SELECT count(*) FROM (DESCRIBE sf.Shop__c) WHERE column_type LIKE 'STRUCT%';
--> 0
RESET sf_schema_source;
SELECT count(*) FROM (DESCRIBE sf.Shop__c) WHERE column_type LIKE 'STRUCT%';
--> 1
