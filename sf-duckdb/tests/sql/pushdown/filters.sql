-- Which filters are sent, and as what.
.include shop.org
DESCRIBE sf.Item__c;

SELECT Count__c FROM sf.Item__c WHERE 2 < Count__c ORDER BY 1;
--> 3
--> 4
--= soql: SELECT Count__c, Id FROM Item__c WHERE Count__c > 2...
SELECT count(*) FROM sf.Item__c WHERE Count__c BETWEEN 2 AND 3;
--> 2
--= moved: 0
SELECT Id FROM sf.Item__c WHERE Count__c <> 2;
--= soql: ...WHERE Count__c != 2 AND Count__c != null...
--= moved: 3
SELECT Id FROM sf.Item__c WHERE Count__c NOT IN (1, 2, 7, 8, 9, 10, 11);
--= moved: 2
SELECT Id FROM sf.Item__c WHERE Count__c IS DISTINCT FROM 2;
--= moved: 4
SELECT Id FROM sf.Item__c WHERE Count__c IS NULL;
--= soql: ...WHERE Count__c = null...
SELECT Id FROM sf.Item__c WHERE NOT Sold__c;
--= soql: ...WHERE Sold__c = false...
SELECT Id FROM sf.Item__c WHERE Sold__c IS NOT TRUE;
--= moved: 3
SELECT Id FROM sf.Item__c WHERE NOT (Count__c = 1 OR (Sold__c AND Day__c > '2024-01-01'));
--= moved: 2
SELECT Id FROM sf.Item__c WHERE Count__c > 2.5;
--= moved: 2
SELECT Name FROM sf.Item__c WHERE Price__c = 0.1::DOUBLE;
--> Anvil
--= moved: 1

-- A cast that cannot hold every value is not seen through.
.emulator define {"name": "Ranked__c", "fields": [{"name": "Rank__c", "type": "int", "nillable": false}]}
.emulator insert {"object": "Ranked__c", "rows": [{"Name": "older"}, {"Rank__c": -1}, {"Rank__c": 2}]}
SELECT count(*) FROM sf.Ranked__c WHERE TRY_CAST(Rank__c AS UBIGINT) IS NULL;
--> 2
-- A required field is empty in the rows that are older than the requirement.
SELECT count(*) FROM sf.Ranked__c WHERE Rank__c <> 2;
--> 1
SELECT Rank__c FROM sf.Ranked__c ORDER BY Rank__c LIMIT 1;
--> -1
--= moved: 1

-- SOQL ignores letter case, so text is checked again.
SELECT Name FROM sf.Item__c WHERE Name = 'anvil';
--> anvil
--= moved: 2
SELECT Name FROM sf.Item__c WHERE Name <> 'anvil' AND Count__c < 3;
--> Anvil
SELECT Name FROM sf.Item__c WHERE Name = 'Baker''s \ tin';
--> Baker's \ tin
--= soql: ...WHERE Name = 'Baker\'s \\ tin'...
SELECT Name FROM sf.Item__c WHERE starts_with(Name, '50%');
--> 50% off
--= soql: ...WHERE Name LIKE '50\%%'...
SELECT Name FROM sf.Item__c WHERE Name LIKE 'A_v%';
--> Anvil
--= moved: 2
SELECT count(*) FROM sf.Item__c WHERE Name ILIKE 'ANV%';
--> 2
--= moved: 2
SELECT count(*) FROM sf.Item__c WHERE lower(Name) = 'anvil';
--> 2
--= moved: 2
SELECT count(*) FROM sf.Item__c WHERE Name = '';
--> 0

-- A 15-character Id stands for its 18-character form, with or without pushdown.
SELECT Name FROM sf.Item__c WHERE Id = 'a02000000000001';
--> anvil
--= moved: 1
SELECT count(*) FROM sf.Item__c WHERE Shop__c IN ['a01000000000003', 'a01000000000001AAA'];
--> 3
WITH items AS MATERIALIZED (FROM sf.Item__c) SELECT count(*) FROM items WHERE Id <> 'a02000000000001';
--> 4
SELECT count(*) FROM (FROM sf.Item__c UNION ALL FROM sf.Item__c) WHERE Id = 'a02000000000001';
--> 2
--= moved: 2
SELECT Name FROM sf.Item__c WHERE Id = 'oops';
--= error: Binder Error: ...15 or 18
--= calls: 0
SELECT Name FROM sf.Item__c WHERE Id IN ('a02000000000001', 'oops');
--= error: Binder Error: ...15 or 18
SELECT Name FROM sf.Item__c WHERE Id <> 'oops';
--= error: Binder Error: ...15 or 18
SELECT Name FROM sf.Item__c WHERE Shop__c = 'oops';
--> (no rows)

SET sf_pushdown = false;
SELECT Name FROM sf.Item__c WHERE Id = 'a02000000000001' ORDER BY Count__c LIMIT 1;
--> anvil
--= moved: 5
SELECT count(*) FROM sf.Item__c JOIN (VALUES (1), (2)) v(n) ON Count__c = n;
--> 2
--= moved: 5
SELECT count(*) FROM sf.Item__c;
--= moved: 5
