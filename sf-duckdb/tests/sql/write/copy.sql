-- COPY takes every option, and each row's outcome can be read afterwards.
.detached
ATTACH 'salesforce://demo' AS sf (TYPE salesforce, ${login}, allow_writes true);
SET sf_bulk_poll_interval_ms = 5;
CREATE TABLE people AS FROM (VALUES ('C-new', 'Okafor', 'A-1'), ('C-bad', NULL, 'A-1'), ('C-lost', 'Lind', 'A-404'))
    t(External_Id__c, LastName, "Account.External_Id__c");

COPY people TO 'sf.Contact' (FORMAT salesforce, operation 'upsert', external_id 'External_Id__c', dry_run, on_error 'skip');
--> 0
--= requests: describe, describe
SELECT dry_run, api, not_sent, refused, calls FROM salesforce_last_write('sf');
--> true | rest | 2 | 1 | 1

COPY people TO 'sf.Contact' (FORMAT salesforce, operation 'upsert', external_id 'External_Id__c', on_error 'skip',
    api 'bulk', nulls 'clear', concurrency 'parallel', validate true, reference_name 'nightly');
--> 1
SELECT input_row, key, status, created, error_code, error_fields, reference_name FROM salesforce_write_results('sf');
--> 1 | C-new | written | true | NULL | NULL | nightly
--> 2 | C-bad | refused | NULL | REQUIRED_FIELD_MISSING | [LastName] | nightly
--> 3 | C-lost | refused | NULL | INVALID_FIELD | [] | nightly

SELECT job_ids[1] FROM salesforce_last_write('sf');
--= save: job
SELECT sent['External_Id__c'], status, error_code FROM salesforce_job_results('sf', '${job}') ORDER BY 1;
--> C-bad | refused | REQUIRED_FIELD_MISSING
--> C-lost | refused | INVALID_FIELD
--> C-new | written | NULL

-- A write can take its rows from the results of the one before.
COPY (SELECT key AS External_Id__c, 'Mended' AS LastName FROM salesforce_write_results('sf') WHERE status = 'refused')
TO 'sf.Contact' (FORMAT salesforce, operation 'upsert', external_id 'External_Id__c');
--> 2

COPY (SELECT CASE WHEN range <> 12 THEN 'Row ' || range END AS LastName, NULL AS Birthdate FROM range(30))
TO 'sf.main.Contact' (FORMAT salesforce, operation 'insert', concurrency 'serial', max_records_per_batch 10, max_bytes_per_batch 5000);
--= error: Invalid Input Error: insert of 30 Contact rows (19 written, 1 refused, 10 not sent...row 13 was refused...salesforce_write_results('sf')
SELECT status, count(*), min(input_row) FROM salesforce_write_results('sf') GROUP BY 1 ORDER BY 3;
--> written | 19 | 1
--> refused | 1 | 13
--> not_sent | 10 | 21

-- The query's order is the input's order.
COPY (SELECT Id FROM sf.Contact WHERE LastName LIKE 'Row %' ORDER BY LastName DESC LIMIT 3) TO 'sf.Contact' (FORMAT salesforce, operation 'delete');
--> 3
SET sf_query_mode = 'queryAll';
SELECT LastName FROM salesforce_write_results('sf') r JOIN sf.Contact c ON c.Id = r.id ORDER BY input_row;
--> Row 9
--> Row 8
--> Row 7

SET sf_write_operation = 'hard_delete';
COPY people TO 'sf.Contact' (FORMAT salesforce);
--= error: Binder Error: operation is required
--= calls: 0
COPY people TO 'sf.Contact' (FORMAT salesforce, operation 'insert', overwrite true);
--= error: Binder Error: a write has no option named overwrite
COPY people TO 'sf.Contact' (FORMAT salesforce, operation 'insert', partition_by (LastName));
--= error: Binder Error: a write has no option named partition_by
COPY people TO 'sf.Contact' (FORMAT salesforce, operation 'insert', max_records_per_batch 10001);
--= error: Binder Error: max_records_per_batch must be from 1 to 10000
COPY people TO 'people.csv' (FORMAT salesforce, operation 'insert');
--= error: Binder Error: COPY with FORMAT salesforce takes an attached org and an object
SET sf_write_api = 'soap';
--= error: Binder Error: sf_write_api must be auto, rest, bulk or bulk1
