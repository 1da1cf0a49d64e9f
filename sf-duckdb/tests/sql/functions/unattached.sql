-- salesforce_query and salesforce_describe take credentials in place of an ATTACH.
.detached
CREATE MACRO records(soql) AS TABLE FROM salesforce_query(soql, login_url := '${url}', client_id := '${client_id}', refresh_token := '${refresh_token}');
CREATE MACRO fields(object) AS TABLE FROM salesforce_describe(object, login_url := '${url}', client_id := '${client_id}', refresh_token := '${refresh_token}', client_secret := '${client_secret}', api_version := '62.0');

SELECT record_index, record_json FROM records('SELECT Alias FROM User ORDER BY Alias LIMIT 2');
--> 0 | {"attributes":{"type":"User","url":"..."},"Alias":"ada"}
--> 1 | {"attributes":{"type":"User","url":"..."},"Alias":"bjorn"}
--= requests: token, query
SELECT count(*), count(DISTINCT record_json), max(record_index) FROM records('SELECT Id FROM Reading__c');
--> 5300 | 5300 | 5299

-- Salesforce would send one page only after an OFFSET.
SELECT count(*), min(record_index), arg_min(record_json, record_index) LIKE '%:10}'
FROM records('SELECT Sequence__c FROM Reading__c ORDER BY Sequence__c OFFSET 10');
--> 5290 | 0 | true

-- It streams, so a limit leaves most of 500 pages unread.
.emulator generate {"object": "Mixed__c", "rows": 1000000}
SELECT record_index FROM records('SELECT Id FROM Mixed__c') LIMIT 1;
--> 0
--= calls: at most 100

SET sf_query_mode = 'queryAll';
SELECT count(*) FROM records('SELECT Id FROM Account');
--> 12

SELECT * FROM fields('alltypes__c') WHERE name IN ('Id', 'Percent__c', 'DateTime__c', 'Location__c');
--> Id | id | VARCHAR | false | 18 | 0 | 0 | true | true | false
--> Percent__c | percent | DECIMAL(38,6) | true | 0 | 5 | 2 | true | true | false
--> DateTime__c | datetime | TIMESTAMP | true | 0 | 0 | 0 | true | true | false
--> Location__c | location | VARCHAR | true | 0 | 0 | 0 | false | false | false
.emulator inject {"on": "describe", "fault": {"rewrite": {"from": "\"email\"", "to": "\"floatarray\""}}}
SELECT name, sf_type, duckdb_type FROM fields('User') WHERE unknown_type;
--> Email | floatarray | VARCHAR

-- The types are those that the tables have.
ATTACH 'salesforce://demo' AS sf (TYPE salesforce, ${login});
SET sf_datetime_type = 'timestamptz';
SELECT name, duckdb_type FROM fields('AllTypes__c') WHERE sf_type != 'location';
--= same as: SELECT column_name, column_type FROM (DESCRIBE sf.AllTypes__c)
SELECT name, duckdb_type FROM fields('Attachment');
--= same as: SELECT column_name, column_type FROM (DESCRIBE sf.Attachment)

FROM records('SELEKT');
--= error: IO Error: /services/data/v66.0/query: HTTP 400 MALFORMED_QUERY
FROM fields('Acount');
--= error: IO Error: no object named Acount...did you mean Account?.../v62.0/
FROM fields('Account/describe');
--= error: Binder Error: ...is not an API name
FROM salesforce_query('SELECT Id FROM User', login_url := '${url}', client_id := 'a');
--= error: Binder Error: salesforce_query: refresh_token is required
FROM salesforce_describe('User', login_url := '${url}', refresh_token := 'a');
--= error: Binder Error: salesforce_describe: client_id is required
FROM salesforce_describe('User', login_url := 'ftp://127.0.0.1', client_id := 'a', refresh_token := 'b');
--= error: Binder Error: login_url must be an absolute https URL
FROM salesforce_describe('User', login_url := '${url}', client_id := 'a', refresh_token := 'b', api_version := 'new');
--= error: Binder Error: api_version must look like
FROM salesforce_query('SELECT Id FROM User', login_url := '${url}', client_id := '${client_id}', refresh_token := 'stale');
--= error: IO Error: ...invalid_grant...has expired, was revoked
FROM salesforce_query('SELECT Id FROM User', login_url := '${url}', client_id := 'other', refresh_token := '${refresh_token}');
--= error: IO Error: ...invalid_client...client_id or client_secret is wrong

-- Neither a plan nor an error shows the credentials.
EXPLAIN FROM salesforce_query('SELECT Id FROM User', login_url := '${url}', client_id := '${client_id}', refresh_token := '${refresh_token}');
--= lacks: ${refresh_token}
--= calls: 0
FROM salesforce_query('SELECT Id FROM User', refresh_token := '${refresh_token}', login_url := '${url}');
--= error: Binder Error
--= lacks: ${refresh_token}
FROM salesforce_describe('a b', refresh_token := '${refresh_token}', client_id := 'a', login_url := '${url}');
--= error: Binder Error
--= lacks: ${refresh_token}

-- Each call logs in anew, so a rotated token must have been stored.
.emulator switches {"rotate_refresh_tokens": true}
SELECT count(*) FROM records('SELECT Id FROM User');
--> 3
SELECT count(*) FROM records('SELECT Id FROM User');
--> 3

PREPARE early AS FROM records('SELECT Id FROM User');
SET enable_external_access = false;
FROM records('SELECT Id FROM User');
--= error: Permission Error: salesforce_query is disabled by the setting enable_external_access
FROM fields('User');
--= error: Permission Error: salesforce_describe is disabled
EXECUTE early;
--= error: Permission Error
--= calls: 0
