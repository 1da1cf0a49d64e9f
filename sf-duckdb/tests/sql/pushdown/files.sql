-- Files are downloaded only when they are selected, and only for the rows that are kept.
.also-cli
.emulator define {"name": "Paper__c", "fields": [{"name": "Size__c", "type": "int"}, {"name": "Body", "type": "base64"}]}
.emulator insert {"object": "Paper__c", "rows": [
    {"Name": "one", "Size__c": 1, "Body": "AAH/"}, {"Name": "ONE", "Size__c": 2, "Body": "dHdv"},
    {"Name": "three", "Size__c": 3, "Body": "dGhyZWU="}, {"Name": "four", "Size__c": 4, "Body": "Zm91cg=="},
    {"Name": "none"}]}
SELECT column_type FROM (DESCRIBE sf.Paper__c) WHERE column_name = 'Body';
--> BLOB

SELECT count(trim(Name)) FROM sf.Paper__c;
--= requests: query
SELECT Body FROM sf.Paper__c WHERE Name = 'one';
--> \x00\x01\xFF
--= calls: 2
SELECT Body FROM sf.Paper__c ORDER BY Name DESC LIMIT 1;
--> three
--= calls: 2

-- Filters, orders and offsets that only DuckDB applies.
SELECT Size__c, Body, octet_length(Body) FROM sf.Paper__c WHERE length(Name) = 5;
--> 3 | three | 5
--= calls: 2
SELECT Body FROM sf.Paper__c WHERE regexp_matches(Name, 'e') AND Size__c IS NOT NULL ORDER BY -Size__c LIMIT 1;
--> three
--= calls: 2
SELECT Name, Body FROM sf.Paper__c ORDER BY Size__c LIMIT 2 OFFSET 2;
--> three | three
--> four | four
--= calls: 3
SELECT Body FROM sf.Paper__c WHERE length(Name) = 4 ORDER BY Size__c;
--> four
--> NULL

SELECT Name FROM sf.Paper__c WHERE Body = 'two'::BLOB;
--> ONE
SELECT Name FROM sf.Paper__c WHERE Body IS NULL;
--> none
SELECT count(Body) FROM sf.Paper__c;
--> 4

.emulator switches {"inline_blobs": true}
SELECT Body FROM sf.Paper__c WHERE Size__c = 2;
--> two

SET sf_force_transport = 'bulk';
SELECT Body FROM sf.Paper__c;
--= error: Binder Error: Bulk cannot read the base64 field Body
--= calls: 0
