-- A formula that changes without moving the cursor is refreshed on request, and daily.
.include shop.org
.emulator advance {"seconds": 3600}
CALL salesforce_sync('sf', 'Item__c', target := 't', columns := ['Shop__r.Name'], refresh_columns := ['Count__c']);

.emulator update {"id": "a01000000000001AAA", "values": {"Name": "Renamed"}}
SELECT rows_refreshed FROM salesforce_sync('sf', 'Item__c', target := 't', columns := ['Shop__r.Name'], refresh_columns := ['Count__c']);
--> 0
SELECT rows_refreshed FROM salesforce_sync('sf', 'Item__c', target := 't', columns := ['Shop__r.Name'], refresh_columns := ['Count__c'], refresh := true);
--> 1

.emulator update_silently {"id": "a02000000000001AAA", "values": {"Count__c": 9}}
.emulator advance {"seconds": 86400}
CALL salesforce_sync('sf', 'Item__c', target := 't', columns := ['Shop__r.Name'], refresh_columns := ['Count__c']);
SELECT "Shop__r.Name", Count__c FROM t WHERE Id = 'a02000000000001AAA';
--> Renamed | 9
