-- Each type, the same over REST and Bulk, and the settings that change them.
.emulator define {"name": "Typed__c", "fields": [
    {"name": "Flag__c", "type": "boolean"}, {"name": "Int__c", "type": "int"}, {"name": "Long__c", "type": "long"},
    {"name": "Double__c", "type": "double"}, {"name": "Money__c", "type": "currency"},
    {"name": "Percent__c", "type": "percent"}, {"name": "Date__c", "type": "date"}, {"name": "Time__c", "type": "time"},
    {"name": "Moment__c", "type": "datetime"}, {"name": "Many__c", "type": "multipicklist"},
    {"name": "Place__c", "type": "location"}]}
.emulator insert {"object": "Typed__c", "rows": [
    {"Name": "full", "Flag__c": true, "Int__c": -7, "Long__c": 9007199254740993, "Double__c": 0.25, "Money__c": 1.005,
     "Percent__c": 12.5, "Date__c": "2024-02-29", "Time__c": "09:30:00.000Z", "Moment__c": "2024-03-09T17:05:00Z",
     "Many__c": "a;b"},
    {"Name": "empty"}]}
SET TimeZone = 'Asia/Kolkata';

SELECT column_name, column_type FROM (DESCRIBE SELECT COLUMNS('__c$') FROM sf.Typed__c);
--> Flag__c | BOOLEAN
--> Int__c | BIGINT
--> Long__c | BIGINT
--> Double__c | DOUBLE
--> Money__c | DECIMAL(38,6)
--> Percent__c | DECIMAL(38,6)
--> Date__c | DATE
--> Time__c | TIME
--> Moment__c | TIMESTAMP
--> Many__c | VARCHAR
SELECT COLUMNS('__c$') FROM sf.Typed__c ORDER BY Name DESC;
--> true | -7 | 9007199254740993 | 0.25 | 1.005000 | 12.500000 | 2024-02-29 | 09:30:00 | 2024-03-09 17:05:00 | a;b
--> false | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
FROM salesforce_scan('sf', 'Typed__c', transport := 'bulk');
--= same as: FROM sf.Typed__c

-- A change applies at once, with no new describe, and only to this connection.
SET sf_decimal_scale = 0;
SET sf_datetime_type = 'timestamptz';
SELECT typeof(Money__c), Money__c, Moment__c::VARCHAR FROM sf.Typed__c WHERE Moment__c = '2024-03-09 22:35:00';
--> DECIMAL(38,2) | 1.01 | 2024-03-09 22:35:00+05:30
--= soql: ...WHERE ...2024-03-09T17:05:00Z...
--= calls: 1
SELECT max(Moment__c)::VARCHAR FROM sf.Typed__c;
--> 2024-03-09 22:35:00+05:30
.connection other
SELECT typeof(Money__c), typeof(Moment__c) FROM sf.Typed__c LIMIT 1;
--> DECIMAL(38,6) | TIMESTAMP
