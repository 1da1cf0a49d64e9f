-- Fields come, go and change type, and no stored value is lost.
.emulator define {"name": "Thing__c", "keyPrefix": "a99", "fields": [{"name": "Size__c", "type": "int"}]}
.emulator insert {"object": "Thing__c", "rows": [{"Id": "a9900000000000aAAA", "Name": "a", "Size__c": 1}, {"Id": "a9900000000000bAAA", "Name": "b", "Size__c": 2}, {"Id": "a9900000000000cAAA", "Name": "c", "Size__c": 3}]}
.emulator advance {"seconds": 3600}

CALL salesforce_sync('sf', 'Thing__c', target := 't');
ALTER TABLE t ADD COLUMN mine VARCHAR DEFAULT 'kept';

.emulator add_field {"object": "Thing__c", "field": {"name": "Tier__c", "type": "string"}}
.emulator update_silently {"id": "a9900000000000aAAA", "values": {"Tier__c": "Gold"}}
SELECT rows_upserted, rows_refreshed, notes FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> 0 | 1 | [Tier__c is new]

.emulator remove_field {"object": "Thing__c", "field": "Tier__c"}
.emulator retype_field {"object": "Thing__c", "field": {"name": "Size__c", "type": "string"}}
.emulator update {"id": "a9900000000000aAAA", "values": {"Size__c": "large"}}
SELECT notes FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> [Tier__c is no longer synced, Size__c changed its type, the old values of Size__c are in Size__c__old]
SELECT Name, Tier__c, Size__c, Size__c__old, mine FROM t ORDER BY Name;
--> a | Gold | large | 1 | kept
--> b | NULL | 2 | 2 | kept
--> c | NULL | 3 | 3 | kept

.emulator retype_field {"object": "Thing__c", "field": {"name": "Size__c", "type": "double"}}
CALL salesforce_sync('sf', 'Thing__c', target := 't', full := true);
SELECT Size__c, Size__c__old, Size__c__old2, Tier__c FROM t WHERE Name = 'a';
--> NULL | 1 | large | Gold
