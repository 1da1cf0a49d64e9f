-- Fields come, go and change type, and no stored value is lost.
.include things.org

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

-- A new field does not overwrite a column of the user's that has its name.
ALTER TABLE t ADD COLUMN rank__c INTEGER DEFAULT 7;
.emulator add_field {"object": "Thing__c", "field": {"name": "Rank__c", "type": "string"}}
.emulator update_silently {"id": "a9900000000000aAAA", "values": {"Rank__c": "first"}}
SELECT notes FROM salesforce_sync('sf', 'Thing__c', target := 't');
--> [Rank__c is new, the old values of Rank__c are in Rank__c__old]
SELECT Rank__c, Rank__c__old FROM t WHERE Name = 'a';
--> first | 7

-- Nor does a field that is made again with another type and letter case.
.emulator remove_field {"object": "Thing__c", "field": "Rank__c"}
.emulator add_field {"object": "Thing__c", "field": {"name": "RANK__c", "type": "date"}}
CALL salesforce_sync('sf', 'Thing__c', target := 't');
SELECT Rank__c, typeof(Rank__c), Rank__c__old2 FROM t WHERE Name = 'a';
--> NULL | DATE | first
