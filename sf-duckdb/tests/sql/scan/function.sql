-- salesforce_scan, and who decides the mode, the transport and the chunks.
.include shop.org
.include big.org
SET sf_bulk_poll_interval_ms = 1;

FROM salesforce_scan('sf', 'item__c');
--= same as: FROM sf.Item__c
-- The raw filter has SOQL's meaning, and is joined with the query's own.
SELECT Name FROM salesforce_scan('SF', 'Item__c', filter := 'Name = ''ANVIL'' OR Count__c = 4') WHERE Count__c < 3 ORDER BY 1;
--> Anvil
--> anvil
--= soql: SELECT ... WHERE (Name = 'ANVIL' OR Count__c = 4) AND ...Count__c < 3...
SELECT b FROM salesforce_scan('sf', 'Shop__c') s(a, x, b) WHERE a = 'a01000000000003';
--> Globex
--= moved: 1
SELECT count(*) FROM salesforce_scan('sf', 'Item__c', filter := 'Name = ''select; me''');
--> 0

.emulator delete {"id": "a02000000000005AAA"}
ATTACH 'salesforce://x' AS pinned (TYPE salesforce, ${login}, query_mode 'queryAll', transport 'bulk', bulk_chunks 2);
SELECT count(*) FROM sf.Item__c;
--> 4
SET sf_query_mode = 'QUERYALL';
SELECT count(*), count(*) FILTER (IsDeleted) FROM sf.Item__c;
--> 5 | 1
SELECT count(*) FROM salesforce_scan('sf', 'Item__c', query_mode := 'query');
--> 4
SET sf_query_mode = 'query';
SET sf_force_transport = 'rest';
SET sf_bulk_chunks = 4;
SELECT count(*) FROM pinned.Item__c;
--> 5
SELECT count(DISTINCT trim(Id)) FROM pinned.Big__c;
--> 9000
SELECT transport, transport_reason, bulk_chunks, query_mode FROM salesforce_query_cost();
--> bulk | forced | 2 | queryAll
SELECT count(DISTINCT trim(Id)) FROM salesforce_scan('pinned', 'Big__c', query_mode := 'query', chunks := 3);
--> 9000
SELECT transport, bulk_chunks, query_mode FROM salesforce_query_cost();
--> bulk | 3 | query
SELECT max(Name) FROM salesforce_scan('pinned', 'Item__c', transport := 'rest');
--= requests: query

FROM salesforce_scan('nowhere', 'Item__c');
--= error: Binder Error: no catalog named "nowhere" is attached
FROM salesforce_scan('memory', 'Item__c');
--= error: Binder Error: "memory" is not a Salesforce catalog
FROM salesforce_scan('sf', NULL);
--= error: Binder Error: salesforce_scan: object cannot be NULL
FROM salesforce_scan('sf', 'Item__c', filter := NULL);
--= error: Binder Error: salesforce_scan: filter cannot be NULL
FROM salesforce_scan('sf', 'Item__c WHERE Id != null');
--= error: Binder Error
--= calls: 0
FROM salesforce_scan('sf', 'Nothing__c');
--= error: IO Error: no object named Nothing__c
FROM salesforce_scan('sf', 'Item__c', chunks := 9);
--= error: Binder Error: salesforce_scan: chunks is out of range...1 to 8
FROM salesforce_scan('sf', 'Item__c', chunks := 0);
--= error: Binder Error: salesforce_scan: chunks is out of range
FROM salesforce_scan('sf', 'Item__c', transport := 'soap');
--= error: Binder Error: salesforce_scan: transport must be one of
FROM salesforce_scan('sf', 'Item__c', query_mode := 'all');
--= error: Binder Error: salesforce_scan: query_mode must be one of
FROM salesforce_scan('sf', 'Item__c', filter := 'Count__c = 1) OR (Count__c = 2');
--= error: Binder Error
--= calls: 0
FROM salesforce_scan('sf', 'Item__c', filter := 'Count__c = 1 LIMIT 1');
--= error: Binder Error
FROM salesforce_scan('sf', 'Item__c', filter := 'Nothing__c = 1');
--= error: IO Error: ...HTTP 400 INVALID_FIELD...field-level security
