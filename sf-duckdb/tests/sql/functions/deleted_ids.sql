-- Three accounts go: one at 11:00:10, one at 11:50:20, and one for good in the current minute.
.emulator set_time {"time": "2031-03-20T11:00:10Z"}
SELECT Id FROM sf.Account WHERE Name = 'null';
--= save: first
SELECT Id FROM sf.Account WHERE Name = 'Cafe Muller';
--= save: second
SELECT Id FROM sf.Account WHERE Name = 'snake_case Bank';
--= save: third
.emulator delete {"id": "${first}"}
.emulator set_time {"time": "2031-03-20T11:50:20Z"}
.emulator delete {"id": "${second}"}
.emulator set_time {"time": "2031-03-20T12:00:30Z"}
.emulator purge {"id": "${third}"}

-- The default window is the last 15 minutes by Salesforce's clock.
SELECT * FROM salesforce_deleted_ids('sf', 'account');
--> ${second} | 2031-03-20T11:50:20 | getDeleted | 2031-03-20T12:00:00
--> ${third} | 2031-03-20T12:00:30 | getDeleted | 2031-03-20T12:00:00
--= requests: versions, deleted

-- Times are UTC in any spelling and session zone, and hold to the second.
SET TimeZone = 'Asia/Tokyo';
SELECT count(*) FROM salesforce_deleted_ids('sf', 'Account', since := '2031-03-20');
--> 3
SELECT count(*) FROM salesforce_deleted_ids('sf', 'Account', since := DATE '2031-03-20', until := TIMESTAMP '2031-03-20 11:50:20');
--> 2
SELECT id FROM salesforce_deleted_ids('sf', 'Account', since := '2031-03-20 11:00:11', until := TIMESTAMPTZ '2031-03-20 21:00:29');
--> ${second}
SELECT id FROM salesforce_deleted_ids('sf', 'Account', since := '2031-03-20T11:00:09Z', until := '2031-03-20T11:00:11');
--> ${first}

-- A window with more rows than one call may return is split.
.emulator switches {"replication_id_limit": 1}
SELECT count(*), count(DISTINCT id) FROM salesforce_deleted_ids('sf', 'Account', since := '2031-03-20T10:00:00');
--> 3 | 3
.emulator switches {"replication_id_limit": 600000}

SELECT * FROM salesforce_deleted_ids('sf', 'Account', since := '2031-03-20', until := '2031-03-20 11:30:00', source := 'QUERYALL');
--> ${first} | NULL | queryAll | NULL
--= soql: SELECT Id... FROM Account WHERE IsDeleted = true AND SystemModstamp >= 2031-03-20T00:00:00Z AND SystemModstamp < 2031-03-20T11:30:01Z...

-- Without a source, the recycle bin serves where the log is purged or the object has none.
.emulator inject {"on": "deleted", "fault": {"error": {"status": 400, "code": "INVALID_REPLICATION_DATE", "message": "purged"}}}
SELECT id, source FROM salesforce_deleted_ids('sf', 'Account');
--> ${second} | queryAll
.emulator inject {"on": "deleted", "fault": {"rewrite": {"from": "2031-03-05T12:00", "to": "2031-03-20T11:55"}}}
SELECT id, source FROM salesforce_deleted_ids('sf', 'Account');
--> ${second} | queryAll
.emulator alter {"object": "Account", "set": {"replicateable": false}}
CALL salesforce_refresh_metadata('sf');
SELECT id, source FROM salesforce_deleted_ids('sf', 'Account');
--> ${second} | queryAll
SELECT * FROM salesforce_deleted_ids('sf', 'Account', source := 'getDeleted');
--= error: IO Error: ...INVALID_TYPE_FOR_OPERATION
SELECT * FROM salesforce_deleted_ids('sf', 'AccountShare');
--= error: ...the deleted rows of AccountShare in this window cannot be listed

-- A start older than Salesforce keeps is an error, unless a source is named.
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := '2031-03-04');
--= error: ...Salesforce keeps deletions for 15 days
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := '2031-03-04', source := 'getDeleted');
--> (no rows)

SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := 'yesterday');
--= error: Binder Error: salesforce_deleted_ids: since must be a time such as
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', until := '2031-02-30');
--= error: Binder Error: salesforce_deleted_ids: until must be a time such as
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := '2031-03-20', until := '2031-03-20');
--= error: Binder Error: since must be before until
--= calls: 0
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := '2031-03-21');
--= error: Binder Error: since must be before until
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', source := 'bin');
--= error: Binder Error: salesforce_deleted_ids: source: expected getDeleted or queryAll
SELECT * FROM salesforce_deleted_ids('sf', '../Contact');
--= error: Binder Error: ...is not an API name
SELECT * FROM salesforce_deleted_ids('sf', 'Contact', since := NULL);
--= error: Binder Error: salesforce_deleted_ids: since cannot be NULL
SELECT * FROM salesforce_deleted_ids('sf', 'Nothing__c');
--= error: IO Error: no object named Nothing__c
