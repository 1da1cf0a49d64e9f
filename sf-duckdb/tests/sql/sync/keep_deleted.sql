-- Deleted rows can be kept with a flag.
.include things.org

CALL salesforce_sync('sf', 'Thing__c', target := 't');
.emulator delete {"id": "a9900000000000aAAA"}
SELECT rows_deleted FROM salesforce_sync('sf', 'Thing__c', target := 't', keep_deleted := true);
--> 1

-- Leaving the option out does not throw them away, and a comparison does not count them again.
.emulator purge {"id": "a9900000000000bAAA"}
SELECT rows_deleted FROM salesforce_sync('sf', 'Thing__c', target := 't', compare := true);
--> 1
SELECT Name, _deleted FROM t ORDER BY Name;
--> a | true
--> b | true
--> c | false

.emulator undelete {"id": "a9900000000000aAAA"}
CALL salesforce_sync('sf', 'Thing__c', target := 't');
SELECT Name FROM t WHERE _deleted;
--> b

CALL salesforce_sync('sf', 'Thing__c', target := 't', keep_deleted := false);
FROM t;
--= same as: FROM sf.Thing__c

CALL salesforce_sync('sf', 'Thing__c', target := 'flagged', keep_deleted := true);
SELECT count(*) FROM flagged WHERE NOT _deleted;
--> 2
