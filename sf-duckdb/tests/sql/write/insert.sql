-- INSERT sends the named columns, converted without loss.
.detached
ATTACH 'salesforce://demo' AS sf (TYPE salesforce, ${login}, allow_writes true);

INSERT INTO sf.Account BY NAME SELECT 'New ' || range AS name, range AS NumberOfEmployees FROM range(3);
--> 3
--= requests: describe, save

SELECT input_row, status, created, a.Name, a.NumberOfEmployees, a.OwnerId IS NOT NULL
FROM salesforce_write_results('sf') r JOIN sf.Account a ON a.Id = r.id ORDER BY input_row;
--> 1 | written | true | New 0 | 0 | true
--> 2 | written | true | New 1 | 1 | true
--> 3 | written | true | New 2 | 2 | true

EXPLAIN INSERT INTO sf.Account (Name, Phone) VALUES ('Planned', NULL);
--= contains: Fields
--= lacks: Website
--= calls: 0

-- An instant keeps its meaning in any session zone, and a value without a zone counts as UTC.
SET TimeZone = 'Asia/Tokyo';
INSERT INTO sf.AllTypes__c (Code__c, DateTime__c, Date__c, Currency__c, Text__c)
VALUES ('zoned', TIMESTAMPTZ '2024-03-09 17:05:00+02', '2024-03-09', 0.123456789, 42);
--> 1
INSERT INTO sf.AllTypes__c (Code__c, DateTime__c, Date__c) SELECT 'plain', TIMESTAMP '2024-03-09 17:05:00', NULL;
--> 1
SET sf_decimal_scale = 9;
SELECT Code__c, DateTime__c, Date__c, Currency__c, Text__c FROM sf.AllTypes__c WHERE Code__c IN ('zoned', 'plain') ORDER BY 1;
--> plain | 2024-03-09 17:05:00 | NULL | NULL | NULL
--> zoned | 2024-03-09 15:05:00 | 2024-03-09 | 0.123456789 | 42

INSERT INTO sf.AllTypes__c (Int__c) VALUES (1), (1.5);
--= error: Invalid Input Error: ...0 written, 1 refused, 1 not sent...row 2 was refused: INVALID_VALUE in Int__c...not a whole number
--= calls: 0

INSERT INTO sf.Opportunity BY NAME SELECT true AS IsWon, 5 AS CloseDate;
--= error: Binder Error: cannot write these columns to Opportunity...CloseDate takes a date...IsWon is read-only...Name is required

INSERT INTO sf.Attachment (Name, ParentId, Body) SELECT 'a.bin', min(Id), '\x00\xFF'::BLOB FROM sf.Account;
--> 1
SELECT Body FROM sf.Attachment WHERE Name = 'a.bin';
--> \x00\xFF

-- A statement never reads its own writes.
.emulator switches {"page_size": 200}
WITH early AS (SELECT * FROM sf.Reading__c WHERE Sequence__c < 600)
INSERT INTO sf.Reading__c (Name, Sequence__c) SELECT 'copy', Sequence__c FROM early;
--> 600
SELECT count(*) FROM sf.Reading__c;
--> 5900

-- An error in the source query leaves nothing half loaded.
INSERT INTO sf.Reading__c (Name) SELECT CASE WHEN range < 9000 THEN 'x' ELSE error('source broke') END FROM range(10000);
--= error: Invalid Input Error: source broke
--= calls: 0
SELECT * FROM salesforce_write_results('sf');
--> (no rows)

SET sf_write_operation = 'upsert';
SET sf_write_external_id = 'External_Id__c';
INSERT INTO sf.Account (External_Id__c, Name) VALUES ('A-1', 'Acme renamed'), ('A-99', 'Fresh');
--> 2
SELECT key, created FROM salesforce_write_results('sf');
--> A-1 | false
--> A-99 | true

PREPARE add AS INSERT INTO sf.Account (External_Id__c, Name, NumberOfEmployees) VALUES ($1, $1, $2);
EXECUTE add('P-1', 1);
--> 1
EXECUTE add('P-2', NULL);
--> 1
SELECT Name, NumberOfEmployees FROM sf.Account WHERE Name LIKE 'P-%' ORDER BY 1;
--> P-1 | 1
--> P-2 | NULL
