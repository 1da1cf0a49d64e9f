-- A transaction that commits behind the cursor arrives, however long it ran.
.include things.org
CALL salesforce_sync('sf', 'Thing__c', target := 't');

.emulator begin {}
--= save: begun
.emulator advance {"seconds": 3600}
CALL salesforce_sync('sf', 'Thing__c', target := 't');
.emulator update {"id": "a9900000000000aAAA", "values": {"Name": "late"}, "at": "${begun}"}
SELECT rows_upserted, notes FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> 1 | []
FROM t;
--= same as: FROM sf.Thing__c
