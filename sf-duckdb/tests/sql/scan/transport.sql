-- The choice between REST and Bulk.
.include shop.org
.include big.org
SET sf_bulk_poll_interval_ms = 1;
DESCRIBE sf.Big__c;
DESCRIBE sf.Item__c;

-- A small read needs no count call.
SELECT max(Name) FROM sf.Item__c;
--= requests: query
FROM salesforce_last_transport();
--> rest | 5 | auto: ...
SELECT count(trim(Name)) FROM sf.Big__c;
--> 9000
--= calls: 5
FROM salesforce_last_scan_pages();
--> 5
SET sf_parallel_pages = false;
SELECT count(trim(Name)) FROM sf.Big__c;
--> 9000
--= calls: 5

SET sf_auto_bulk_threshold = 9000;
SELECT count(trim(Name)) FROM sf.Big__c;
SELECT transport FROM salesforce_last_transport();
--> rest
SET sf_auto_bulk_threshold = 8999;
SELECT count(DISTINCT trim(Name)) FROM sf.Big__c;
--> 9000
FROM salesforce_last_transport();
--> bulk | 9000 | auto: ...
SELECT reason FROM salesforce_query_explain() WHERE role = 'transport';
--> transport_bulk
SELECT bulk, bulk_polls >= 1, guidance FROM salesforce_query_cost();
--> true | true | ...Bulk jobs: 750...

SET sf_auto_probe = false;
SELECT count(trim(Name)) FROM sf.Big__c;
SELECT transport FROM salesforce_last_transport();
--> rest
RESET sf_auto_probe;

-- auto falls back to REST when Bulk is refused; a forced Bulk read fails.
.emulator switches {"bulk_allowed": false}
SELECT count(DISTINCT trim(Name)) FROM sf.Big__c;
--> 9000
SET sf_force_transport = 'bulk';
SELECT Name FROM sf.Item__c;
--= error: IO Error: ...HTTP 40
.emulator switches {"bulk_allowed": true}

SET sf_bulk_chunks = 100;
SELECT count(DISTINCT trim(Name)) FROM sf.Big__c;
--> 9000
SELECT bulk_chunks FROM salesforce_query_cost();
--> 8
RESET sf_bulk_chunks;

SET sf_bulk_require_predicate = true;
SELECT Name FROM sf.Item__c;
--= error: Binder Error: ...sf_bulk_require_predicate
--= calls: 0
SELECT Name FROM sf.Item__c WHERE Name <> 'x';
--= error: Binder Error: ...sf_bulk_require_predicate
SELECT Name FROM sf.Item__c WHERE Count__c = 1;
--> anvil
RESET sf_bulk_require_predicate;

.emulator switches {"job_polls": 1000}
SET sf_bulk_poll_budget = 3;
SELECT Name FROM sf.Item__c;
--= error: IO Error: Bulk job 750... had not finished after 3 polls...sf_bulk_poll_budget
