-- Datetimes keep their instant whatever the settings and the time zone.
.include things.org

SET GLOBAL TimeZone = 'Asia/Tokyo';
CALL salesforce_sync('sf', 'Thing__c', target := 'plain');
SET sf_datetime_type = 'timestamptz';
CALL salesforce_sync('sf', 'Thing__c', target := 'zoned');
SELECT typeof(p.CreatedDate), typeof(z.CreatedDate) FROM plain p, zoned z LIMIT 1;
--> TIMESTAMP | TIMESTAMP WITH TIME ZONE

.emulator update {"id": "a9900000000000aAAA", "values": {"Name": "changed"}}
SELECT rows_upserted FROM salesforce_sync('sf', 'Thing__c', target := 'plain', compare := true);
--> 1
RESET sf_datetime_type;
SET lock_configuration = true;
SELECT rows_upserted FROM salesforce_sync('sf', 'Thing__c', target := 'zoned', compare := true);
--> 1
SELECT Id, epoch_us(SystemModstamp) FROM plain;
--= same as: SELECT Id, epoch_us(SystemModstamp) FROM sf.Thing__c
SELECT Id, epoch_us(SystemModstamp) FROM zoned;
--= same as: SELECT Id, epoch_us(SystemModstamp) FROM sf.Thing__c

-- A comparison finds no row whose cursor differs.
.emulator advance {"seconds": 3600}
CALL salesforce_sync('sf', 'Thing__c', target := 'zoned');
CALL salesforce_sync('sf', 'Thing__c', target := 'zoned', compare := true);
--= moved: 3
