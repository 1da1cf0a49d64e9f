-- The quota governor's settings.
.include shop.org
.include big.org
SET sf_force_transport = 'bulk';
SET sf_bulk_poll_interval_ms = 1;
SET sf_quota_cache_seconds = 0;
.emulator switches {"daily_api_limit": 100000}

SELECT max(Name) FROM sf.Item__c;
SELECT limit_name, max, remaining > 99000, threshold, allowed FROM salesforce_last_quota();
--> DailyApiRequests | 100000 | true | 10000 | true
SELECT quota_remaining > 99000, quota_allowed FROM salesforce_query_cost();
--> true | true

.emulator set_api_usage {"used": 95000}
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...sf_quota_
--= requests: limits
SELECT allowed FROM salesforce_last_quota();
--> false
-- Inside the reserve a small query works, and a long one is refused.
SELECT max(Name) FROM salesforce_scan('sf', 'Item__c', transport := 'rest');
--> anvil
.emulator switches {"page_size": 200}
SELECT max(Name) FROM salesforce_scan('sf', 'Big__c', transport := 'rest');
--= error: IO Error: ...sf_quota_

SET sf_quota_enforce = false;
SELECT max(Name) FROM sf.Item__c;
--> anvil
SELECT allowed FROM salesforce_last_quota();
--> false
RESET sf_quota_enforce;

SET sf_quota_reserve_pct = 1;
SELECT max(Name) FROM sf.Item__c;
--> anvil
SET sf_quota_min_remaining = 6000;
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...sf_quota_
SET sf_quota_enabled = false;
SELECT max(Name) FROM sf.Item__c;
--> anvil
SELECT quota_remaining, quota_allowed FROM salesforce_query_cost();
--> NULL | NULL
RESET sf_quota_enabled;
RESET sf_quota_min_remaining;

SET sf_quota_cache_seconds = 3600;
SELECT max(Name) FROM sf.Item__c;
SELECT max(Name) FROM sf.Item__c;
--= requests: job_create...
SET sf_quota_cache_seconds = 0;

.emulator set_api_usage {"used": 0}
.emulator switches {"limits_allowed": false}
SELECT max(Name) FROM sf.Item__c;
--> anvil
SET sf_quota_fail_open = false;
SELECT max(Name) FROM sf.Item__c;
--= error: IO Error: ...sf_quota_fail_open

SET sf_force_transport = 'rest';
SET sf_quota_call_budget = 20;
SELECT max(Name) FROM sf.Big__c;
--= error: IO Error: ...sf_quota_call_budget
--= calls: 1
