-- Each statement works in the CLI too, which prints no counts.
.detached
.also-cli
ATTACH 'salesforce://demo' AS sf (TYPE salesforce, ${login}, allow_writes true);

INSERT INTO sf.Lead (LastName, Company, External_Id__c) VALUES ('One', 'Both', 'B-1'), ('Two', 'Both', 'B-2');
COPY (SELECT 'B-3' AS External_Id__c, 'Three' AS LastName, 'Both' AS Company)
TO 'sf.Lead' (FORMAT salesforce, operation 'upsert', external_id 'External_Id__c', api 'bulk1');
UPDATE sf.Lead SET LastName = upper(LastName) WHERE Company = 'Both';
DELETE FROM sf.Lead WHERE External_Id__c = 'B-2';
SELECT LastName FROM sf.Lead WHERE Company = 'Both' ORDER BY 1;
--> ONE
--> THREE

INSERT INTO sf.Lead (LastName, Company) VALUES ('Four', NULL);
--= error: Invalid Input Error: ...REQUIRED_FIELD_MISSING
SELECT status FROM salesforce_write_results('sf');
--> refused
