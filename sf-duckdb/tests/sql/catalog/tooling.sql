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

-- A field that heeds letter case is known as such, so ILIKE misses no spelling.
.emulator define {"name": "Coded__c", "fields": [{"name": "Code__c", "type": "string", "unique": true, "caseSensitive": true}]}
.emulator insert {"object": "Coded__c", "rows": [{"Code__c": "ab"}, {"Code__c": "AB"}]}
SELECT count(*) FROM sf.Coded__c WHERE Code__c ILIKE 'ab';
--> 2

-- An object with a formula is described instead.
FROM sf.Contact WHERE false;
--= requests: tooling, describe...

RESET sf_schema_source;
SELECT count(*) FROM (DESCRIBE sf.Shop__c) WHERE column_type LIKE 'STRUCT%';
--> 1
