-- salesforce_soql has SOQL's meaning and typed columns.
SELECT * FROM salesforce_soql('sf', 'select name, Owner.Alias, NumberOfEmployees from Account where Name = ''acme'' order by Id');
--> Acme | ada | 1200
--> ACME | bjorn | 0
--= soql: SELECT name, Owner.Alias, NumberOfEmployees FROM Account WHERE Name = 'acme' ORDER BY Id
SELECT column_name, column_type
FROM (DESCRIBE FROM salesforce_soql('sf', 'SELECT AnnualRevenue, CreatedDate, Owner.IsActive, (SELECT Birthdate FROM Contacts) FROM Account'));
--> AnnualRevenue | DECIMAL(38,6)
--> CreatedDate | TIMESTAMP
--> Owner.IsActive | BOOLEAN
--> Contacts | STRUCT(Birthdate DATE)[]
--= soql: (none)
SELECT expr0 + 1 FROM salesforce_soql('sf', 'SELECT COUNT() FROM Contact');
--> 10
SELECT n + 1 FROM salesforce_soql('sf', 'SELECT IsWon, COUNT(Id) n FROM Opportunity GROUP BY IsWon') WHERE IsWon;
--> 3

-- A list of children is complete however many pages it takes.
.emulator switches {"child_page_size": 1}
SELECT Name, [child.LastName FOR child IN Contacts]
FROM salesforce_soql('sf', 'SELECT Name, (SELECT LastName FROM Contacts ORDER BY LastName) FROM Account WHERE External_Id__c IN (''A-1'', ''A-5'') ORDER BY Id');
--> Acme | [Hopper, Turing]
--> Café Müller | []

PREPARE readings AS SELECT count(*), sum(Sequence__c) FROM salesforce_soql('sf', 'SELECT Sequence__c FROM Reading__c');
EXECUTE readings;
--> 5300 | 14042350
EXECUTE readings;
--> 5300 | 14042350

SELECT * FROM salesforce_soql('sf', 'SELEKT Id FROM Account');
--= error: Binder Error: invalid SOQL at byte 0
SELECT * FROM salesforce_soql('sf', 'SELECT Nmae FROM Account');
--= error: Binder Error: Account has no field named Nmae...did you mean Name?
SELECT * FROM salesforce_soql('sf', 'SELECT Id FROM Acount');
--= error: IO Error: no object named Acount...did you mean Account?
SELECT * FROM salesforce_soql('nowhere', 'SELECT Id FROM Account');
--= error: Binder Error: ...nowhere
