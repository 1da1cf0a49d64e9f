-- UPDATE and DELETE touch exactly the rows that the same SELECT returns.
.detached
ATTACH 'salesforce://demo' AS sf (TYPE salesforce, ${login}, allow_writes true);

-- SOQL would match ACME too.
UPDATE sf.Account SET Rating = 'Cold', Phone = NULL, NumberOfEmployees = NumberOfEmployees + 1 WHERE Name = 'Acme';
--> 1
--= requests: describe, query, save
SELECT Name, Rating, Phone, NumberOfEmployees FROM sf.Account WHERE lower(Name) = 'acme' ORDER BY 1;
--> ACME | Cold | NULL | 0
--> Acme | Cold | NULL | 1201

EXPLAIN UPDATE sf.Account SET Rating = 'Hot' WHERE Name = 'Acme';
--= contains: Rating
--= lacks: Website

UPDATE sf.Opportunity SET CloseDate = NULL WHERE true;
--= error: Invalid Input Error: ...REQUIRED_FIELD_MISSING in CloseDate

UPDATE sf.Account SET Rating = 'Hot' WHERE Name = 'Nobody';
--> 0
--= requests: query

UPDATE sf.Account SET Rating = 'Hot' WHERE false;
--> 0
--= calls: 0

CREATE TABLE changes AS FROM (VALUES ('A-1', 10), ('A-2', 20), ('A-2', 20), ('A-77', 30)) t(key, size);
UPDATE sf.Account a SET NumberOfEmployees = c.size FROM changes c WHERE a.External_Id__c = c.key;
--> 2
SELECT NumberOfEmployees FROM sf.Account WHERE External_Id__c IN ('A-1', 'A-2') ORDER BY 1;
--> 10
--> 20

-- Two different values for one record would race.
INSERT INTO changes VALUES ('A-1', 11);
UPDATE sf.Account a SET NumberOfEmployees = c.size FROM changes c WHERE a.External_Id__c = c.key;
--= error: Invalid Input Error: ...0 written...REPEATED_KEY

UPDATE sf.Account SET NumberOfEmployees = (SELECT max(size) FROM changes WHERE key = External_Id__c)
WHERE External_Id__c IN (SELECT key FROM changes);
--> 2
SELECT NumberOfEmployees FROM sf.Account WHERE External_Id__c = 'A-1';
--> 11

SET sf_write_nulls = 'ignore';
UPDATE sf.Account SET NumberOfEmployees = NULL WHERE External_Id__c = 'A-1';
--> 1
SELECT NumberOfEmployees FROM sf.Account WHERE External_Id__c = 'A-1';
--> 11

-- Enough rows for Bulk, each changed once although the change moves it further into the filter.
SET sf_bulk_poll_interval_ms = 5;
UPDATE sf.Reading__c SET Sequence__c = Sequence__c + 10000 WHERE Sequence__c >= 3000;
--> 2300
SELECT api, written, len(job_ids) FROM salesforce_last_write('sf');
--> bulk | 2300 | 1
SELECT max(Sequence__c) FROM sf.Reading__c;
--> 15299

DELETE FROM sf.Account a USING changes c WHERE a.External_Id__c = c.key;
--> 2
DELETE FROM sf.Reading__c WHERE Sequence__c < 5 AND Station__c = 'North';
--> 2
SET sf_write_operation = 'hard_delete';
DELETE FROM sf.Reading__c WHERE Sequence__c = 1;
--> 1
SET sf_query_mode = 'queryAll';
SELECT Sequence__c, IsDeleted FROM sf.Reading__c WHERE Sequence__c < 4 ORDER BY 1;
--> 0 | true
--> 2 | false
--> 3 | true
