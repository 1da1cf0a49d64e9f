-- A table follows inserts, updates, deletes and undeletes.
.include things.org
.also-cli

SELECT object, mode, rows_upserted, rows_deleted, error, target, cursor IS NOT NULL FROM salesforce_sync('sf', 'thing__c');
--> Thing__c | initial | 3 | 0 | NULL | memory.main.Thing__c | true
FROM Thing__c;
--= same as: FROM sf.Thing__c
SHOW TABLES;
--> Thing__c
SELECT current_setting('preserve_insertion_order');
--> true

CALL salesforce_sync('sf', 'Thing__c');
--> Thing__c | incremental | 0 | 0 | 3 | ... | NULL | 0 | memory.main.Thing__c | []
--= calls: 3

.emulator insert {"object": "Thing__c", "rows": [{"Name": "it's \"new\""}]}
.emulator update {"id": "a9900000000000aAAA", "values": {"Size__c": null}}
.emulator delete {"id": "a9900000000000bAAA"}
.emulator purge {"id": "a9900000000000cAAA"}
SELECT rows_upserted, rows_deleted FROM salesforce_sync('sf', 'Thing__c');
--> 2 | 2
FROM Thing__c;
--= same as: FROM sf.Thing__c

-- The overlap reads them again, and changes nothing.
SELECT rows_upserted, rows_deleted FROM salesforce_sync('sf', 'Thing__c');
--> 0 | 0

.emulator undelete {"id": "a9900000000000bAAA"}
CALL salesforce_sync('sf', 'Thing__c');
FROM Thing__c;
--= same as: FROM sf.Thing__c

.emulator update_silently {"id": "a9900000000000bAAA", "values": {"Name": "B"}}
SET GLOBAL default_collation = 'nocase';
SELECT mode, rows_upserted, notes FROM salesforce_sync('sf', 'Thing__c', full := true);
--> full | 1 | [Ids were compared]
SELECT Name FROM Thing__c WHERE Size__c = 2;
--> B
