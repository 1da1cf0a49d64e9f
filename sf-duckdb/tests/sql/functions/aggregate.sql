-- salesforce_aggregate sends one query as it is written, and gives text.
.also-cli
SELECT * FROM salesforce_aggregate('sf', 'Account', 'max(AnnualRevenue), COUNT(Id) n, MIN(NumberOfEmployees)');
--> 5.6E9 | 12 | 0
--= soql: SELECT MAX(AnnualRevenue), COUNT(Id) n, MIN(NumberOfEmployees) FROM Account
--= calls: 1
SELECT transport, reason FROM salesforce_last_transport();
--> rest | explicit aggregate
SELECT column_name, column_type
FROM (DESCRIBE FROM salesforce_aggregate('sf', 'Opportunity', 'AVG(Amount), SUM(Amount) total, COUNT_DISTINCT(Type)', '', 'StageName, IsWon'));
--> StageName | VARCHAR
--> IsWon | VARCHAR
--> expr0 | VARCHAR
--> total | VARCHAR
--> expr1 | VARCHAR
--= calls: 0
SELECT * FROM salesforce_aggregate('sf', 'Opportunity', 'COUNT()', 'Amount > 0 OR Amount = null', 'type') ORDER BY 1;
--> Existing Customer | 2
--> New Customer | 3
--> NULL | 2
--= soql: SELECT type, COUNT(Id) FROM Opportunity WHERE Amount > 0 OR Amount = null GROUP BY type

-- The words of a query may stand in a literal, and a semi-join is one condition.
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', 'Name != ''select; me'' AND Id IN (SELECT AccountId FROM Case)');
--> 2

-- It follows the query mode of the setting, and that of the catalog.
SET sf_query_mode = 'queryAll';
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)');
--> 13
ATTACH 'salesforce://live' AS live (TYPE salesforce, ${login}, query_mode 'query');
SELECT * FROM salesforce_aggregate('live', 'Account', 'COUNT(Id)');
--> 12

-- No argument can leave its place.
SELECT * FROM salesforce_aggregate('sf', 'Account', 'Name');
--= error: Binder Error: each aggregate must be MIN, MAX, SUM, AVG, COUNT or COUNT_DISTINCT
SELECT * FROM salesforce_aggregate('sf', 'Account', 'CALENDAR_YEAR(CreatedDate)');
--= error: Binder Error: each aggregate must be
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id) 1st');
--= error: Binder Error: invalid SOQL
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id) n, MAX(Id) N');
--= error: Binder Error: two columns would be named N
SELECT * FROM salesforce_aggregate('sf', 'Account', '');
--= error: Binder Error: invalid SOQL
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id) FROM User');
--= error: Binder Error: invalid SOQL
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', 'Name = ''x''; SELECT');
--= error: Binder Error: invalid SOQL
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', 'Name = ''x'' LIMIT 1');
--= error: Binder Error: invalid SOQL
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', repeat(' ', 100000) || 'Name = null');
--= error: Binder Error: SOQL is limited to 100000 characters
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', '', 'Owner.Name');
--= error: Binder Error: group_by takes plain field names
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', '', 'CALENDAR_YEAR(CreatedDate)');
--= error: Binder Error: group_by takes plain field names
SELECT * FROM salesforce_aggregate('sf', 'Account a', 'COUNT(Id)');
--= error: Binder Error: "Account a" is not an API name
SELECT * FROM salesforce_aggregate('sf', 'Account', NULL);
--= error: Binder Error: salesforce_aggregate: aggregates cannot be NULL
SELECT * FROM salesforce_aggregate('memory', 'Account', 'COUNT(Id)');
--= error: Binder Error: ...memory
--= calls: 0

-- What Salesforce refuses comes back with its code, and without the literals.
SELECT * FROM salesforce_aggregate('sf', 'Nothing', 'COUNT(Id)');
--= error: IO Error: /services/data/v66.0/queryAll: HTTP 400 INVALID_TYPE
SELECT * FROM salesforce_aggregate('sf', 'Account', 'COUNT(Id)', 'Nmae = ''private''');
--= error: IO Error: ...INVALID_FIELD...field-level security
--= lacks: private
SELECT * FROM salesforce_aggregate('sf', 'Reading__c', 'COUNT(Id)', '', 'Sequence__c');
--= error: IO Error: ...EXCEEDED_ID_LIMIT
