-- Salesforce's errors have the right class, name a remedy, and leave the database usable.
.also-cli
.include shop.org
.include big.org
DESCRIBE sf.Item__c;
SET sf_retry_backoff_ms = 0;
SET sf_bulk_poll_interval_ms = 1;

.emulator inject {"fault": {"html": 503}, "on": "query", "times": 2}
SELECT max(Name) FROM sf.Item__c;
--> anvil
--= calls: 3
SET sf_retry_max = 2;
.emulator inject {"fault": {"error": {"status": 429, "code": "SLOW_DOWN", "message": "wait"}}, "on": "query", "times": 2}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: /services/data/v66.0/query: HTTP 429 SLOW_DOWN: wait...request rate...gave up after 2 attempts
-- Out of its range, a setting acts as the nearer end.
SET sf_retry_max = 0;
.emulator inject {"fault": "reset", "on": "query"}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...the connection broke
--= calls: 1
SET sf_timeout_read_s = 1;
.emulator inject {"fault": {"stall": 600000}, "on": "query"}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: /services/data/v66.0/query
RESET sf_timeout_read_s;
RESET sf_retry_max;

.emulator inject {"fault": "daily_limit", "on": "query"}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...REQUEST_LIMIT_EXCEEDED...allowance
--= calls: 1
.emulator inject {"fault": "expire_session", "on": "query", "times": 1000}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...INVALID_SESSION_ID...logging in again did not help
--= requests: query, token, query
.emulator clear_faults
.emulator inject {"fault": "query_timeout", "times": 1000}
SELECT max(Name) FROM salesforce_scan('sf', 'Item__c', transport := 'rest');
--= error: IO Error: ...QUERY_TIMEOUT...indexed field
.emulator clear_faults
.emulator inject {"fault": {"error": {"status": 400, "code": "OPERATION_TOO_LARGE", "message": "x"}}, "on": "query", "times": 1000}
SELECT max(Name) FROM salesforce_scan('sf', 'Item__c', transport := 'rest');
--= error: IO Error: ...OPERATION_TOO_LARGE...narrow the filter
.emulator clear_faults

-- A failure on a later page is an error, never a short result.
.emulator inject {"fault": "daily_limit", "on": "query_more", "times": 1000}
CREATE TABLE partial AS FROM sf.Big__c;
--= error: IO Error: ...REQUEST_LIMIT_EXCEEDED
.emulator clear_faults
FROM partial;
--= error: Catalog Error

.emulator inject {"fault": {"rewrite": {"from": "\"2024-01-02T00:00:00.000+0000\"", "to": "1704153600000"}}, "on": "query"}
SELECT Seen__c FROM sf.Item__c;
--= error: Invalid Input Error: ...Seen__c
--= lacks: 1704153600000

SET sf_force_transport = 'bulk';
.emulator inject {"fault": {"fail_job": "out of luck"}, "on": "job_create"}
SELECT Name FROM sf.Item__c;
--= error: IO Error: Bulk job 750... ended as Failed: out of luck
.emulator inject {"fault": "abort_job", "on": "job_create"}
SELECT Name FROM sf.Item__c;
--= error: IO Error: Bulk job 750... ended as Aborted
.emulator inject {"fault": "daily_limit", "on": "job_results"}
SELECT Name FROM sf.Item__c;
--= error: IO Error: Bulk job 750... is complete and can be resumed
SELECT regexp_extract(guidance, '750\w{15}') FROM salesforce_query_cost();
--= save: job
SELECT count(*) FROM salesforce_bulk_resume('sf', '${job}');
--> 5

FROM sf.AccountChangeEvent;
--= error: Binder Error: Salesforce does not let AccountChangeEvent be queried
SELECT count(*) FROM sf.Item__c;
--> 5
