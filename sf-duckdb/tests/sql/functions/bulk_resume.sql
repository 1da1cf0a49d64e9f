-- A finished job is read again by its id, without a new job.
.emulator switches {"bulk_chunk_rows": 2000}
SELECT sum(abs(Sequence__c)) FROM salesforce_scan('sf', 'Reading__c', transport := 'bulk');
--> 14042350
SELECT regexp_extract(guidance, '750\w+') FROM salesforce_query_cost();
--= save: job
SELECT count(*), sum(Sequence__c::INT), any_value(typeof(Sequence__c)) FROM salesforce_bulk_resume('sf', '${job}');
--> 5300 | 14042350 | VARCHAR
--= soql: (none)
SELECT sum(Sequence__c), any_value(typeof(Sequence__c)) FROM salesforce_bulk_resume('sf', '${job}', typed := true);
--> 14042350 | BIGINT

-- Results are read under the API version that made the job.
ATTACH 'salesforce://older' AS older (TYPE salesforce, ${login}, api_version '60.0');
SELECT count(*) FROM salesforce_bulk_resume('older', '${job}');
--> 5300

SELECT * FROM salesforce_bulk_resume('sf', '750');
--= error: Binder Error: invalid Bulk job id
SELECT * FROM salesforce_bulk_resume('sf', '../../../../../limits');
--= error: Binder Error: invalid Bulk job id
--= calls: 0
SELECT * FROM salesforce_bulk_resume('sf', '750000000000999AAA');
--= error: IO Error: .../jobs/query/750000000000999AAA: HTTP 404 NOT_FOUND
