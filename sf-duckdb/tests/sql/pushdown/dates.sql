-- Dates and instants move only their matches, in any time zone.
.include shop.org
.include big.org
SET TimeZone = 'America/Los_Angeles';
SELECT strftime(timezone('UTC', now() - INTERVAL 3 DAY), '%Y-%m-%dT%H:%M:%SZ');
--= save: recently
.emulator update {"id": "a02000000000005AAA", "values": {"Seen__c": "${recently}"}}
DESCRIBE sf.Item__c;
DESCRIBE sf.Big__c;

SELECT Id FROM sf.Item__c WHERE Seen__c > now() - INTERVAL 7 DAY;
--> a02000000000005AAA
--= calls: 1
--= moved: 1
SELECT Id FROM sf.Big__c WHERE CreatedDate > now() - INTERVAL 7 DAY;
--= calls: 1
--= moved: 0
SELECT Id FROM sf.Big__c WHERE CreatedDate >= current_date;
--= calls: 1
--= moved: 0

-- A datetime column holds UTC, whatever the session's zone.
SELECT Count__c FROM sf.Item__c WHERE Seen__c = TIMESTAMPTZ '2024-01-01 10:00:00';
--> 3
--= soql: ...2024-01-01T18:00:00Z...
CREATE TABLE instants AS SELECT TIMESTAMPTZ '2024-01-01 10:00:00' AS instant;
SELECT Count__c FROM sf.Item__c JOIN instants ON Seen__c = instant;
--> 3
INSERT INTO instants VALUES ('2020-01-01');
SELECT Count__c FROM sf.Item__c JOIN instants ON Seen__c = instant WHERE Seen__c > '2023-01-01';
--> 3
SELECT Count__c FROM sf.Item__c WHERE EXISTS (FROM instants WHERE instant = Seen__c);
--> 3
SELECT Count__c FROM sf.Item__c WHERE Seen__c IN (FROM instants);
--> 3
SELECT Count__c FROM sf.Item__c WHERE Seen__c BETWEEN TIMESTAMPTZ '2024-01-01 00:00:00+00' AND (SELECT max(instant) FROM instants) ORDER BY 1;
--> 2
--> 3

-- DuckDB would like to copy this comparison.
WITH items AS MATERIALIZED (FROM sf.Item__c),
    found AS NOT MATERIALIZED (SELECT Count__c FROM items JOIN instants ON Seen__c = instant)
FROM found, found again;
--> 3 | 3

-- Beside an instant, a bound without a zone means what it means alone.
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c BETWEEN '2024-01-01' AND now();
--> 2
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c BETWEEN DATE '2024-01-01' AND now();
--> 2
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c IN (TIMESTAMP '2024-01-01', now());
--> 2
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c BETWEEN TIMESTAMPTZ '2024-01-01' AND now();
--> 3
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c BETWEEN DATE '2024-01-01'::TIMESTAMPTZ AND now();
--> 3
SELECT min(Count__c) FROM sf.Item__c WHERE Seen__c BETWEEN '2024-01-01 00:00:00-08' AND now();
--> 3

SELECT Count__c FROM sf.Item__c WHERE Seen__c::DATE = '2024-01-01' ORDER BY 1;
--> 2
--> 3
--= calls: 1
--= moved: 2
SELECT Count__c FROM sf.Item__c WHERE Seen__c::DATE < '2024-01-01';
--> 1
--= moved: 1
SELECT Count__c FROM sf.Item__c WHERE year(Day__c) = 2024 ORDER BY 1;
--> 2
--> 3
--= calls: 1
--= moved: 2
SELECT count(*) FROM sf.Item__c WHERE year(Day__c) >= 2024;
--> 2
--= moved: 0
SELECT Count__c FROM sf.Item__c WHERE extract(year FROM Seen__c) IN (2022, 2023);
--> 1
--= moved: 1
SELECT Count__c FROM sf.Item__c WHERE date_trunc('month', Day__c) = '2024-06-01';
--> 3
--= moved: 1

-- A date starts at the session's midnight, as in any table.
SELECT Count__c FROM sf.Item__c WHERE Day__c > TIMESTAMPTZ '2024-01-01 07:00:00+00' ORDER BY 1;
--> 2
--> 3
--= moved: 2

SELECT Id FROM sf.Item__c WHERE Seen__c::DATE > now() - INTERVAL 7 DAY;
--> a02000000000005AAA
--= moved: 1

-- SOQL ignores fractions of a second.
SELECT Count__c FROM sf.Item__c WHERE Seen__c >= '2024-01-01 00:00:00.5' AND Seen__c < '2024-01-02';
--> 3

-- The day of a TIMESTAMPTZ depends on the zone, so a day's margin is read on each side.
SET sf_datetime_type = 'timestamptz';
SELECT Count__c FROM sf.Item__c WHERE Seen__c::DATE = '2023-12-31' ORDER BY 1;
--> 1
--> 2
--= moved: at most 4
SELECT Count__c FROM sf.Item__c WHERE year(Seen__c) = 2023 ORDER BY 1;
--> 1
--> 2
--= moved: at most 4
SELECT Id FROM sf.Big__c WHERE CreatedDate >= current_date;
--= moved: 0
