-- Parents as STRUCT columns.
.also-cli
.include shop.org

SELECT Shop__r FROM sf.Item__c;
--= error: Binder Error
SELECT row_type, object, relationships_mode, relationship_depth, expanded_count FROM salesforce_relationships();
--> config | Item__c | off | 1 | 0

SET sf_relationships = 'parent';
SELECT Count__c, Shop__r.Name, Shop__r.Open__c FROM sf.Item__c WHERE Count__c IS NULL OR Count__c < 3 ORDER BY 1;
--> 1 | Acme | true
--> 2 | ACME | false
--> NULL | NULL | NULL
SELECT Shop__r.Staff__c FROM sf.Item__c;
--= soql: SELECT Shop__r.Staff__c, Id FROM Item__c...
SELECT Id, Shop__r IS NULL, Shop__r::VARCHAR LIKE '%Globex%' FROM sf.Item__c WHERE Id >= 'a02000000000004' ORDER BY 1;
--> a02000000000004AAA | false | true
--> a02000000000005AAA | true | NULL
SELECT count(*) FROM sf.Item__c WHERE Shop__r IS NOT NULL;
--> 4

-- A filter on a member moves only its matches in any letter case.
SELECT Name FROM sf.Item__c WHERE Shop__r.Name = 'Acme';
--> anvil
--= soql: SELECT ... FROM Item__c WHERE Shop__r.Name = 'Acme'...
--= calls: 1
--= moved: 2
SELECT role, field_name, relationship_name, reference_to, reason FROM salesforce_query_explain() WHERE role = 'relationship';
--> relationship | Shop__r | Shop__r | [Shop__c] | relationship_traversed
SELECT Name FROM sf.Item__c WHERE Shop__r.Id = 'a01000000000002';
--> Anvil

SET sf_relationship_depth = 5;
SELECT Shop__r.Parent__r.Parent__r.Name, Shop__r.Parent__r.Parent__r.Parent__r.Parent__r.Name
FROM sf.Item__c WHERE Count__c = 3;
--> Acme | NULL
--= soql: SELECT ...Shop__r.Parent__r.Parent__r.Parent__r.Parent__r.Name... FROM Item__c WHERE Count__c = 3...
SELECT row_type, relationship_name, parent_object, depth_level, status, field_count, expanded_count, skipped_count
FROM salesforce_relationships() LIMIT 3;
--> config | NULL | NULL | NULL | NULL | NULL | 5 | 0
--> relationship | Shop__r | Shop__c | 1 | expanded | 9 | NULL | NULL
--> relationship | Parent__r | Shop__c | 2 | expanded | 9 | NULL | NULL
SELECT Id, Shop__r FROM salesforce_scan('sf', 'Item__c', transport := 'bulk');
--= same as: SELECT Id, Shop__r FROM sf.Item__c

-- A polymorphic parent offers its name and type.
SET sf_relationship_depth = 1;
.emulator insert {"object": "Account", "rows": [{"Name": "Polymorph"}]}
SELECT Id FROM sf.Account WHERE Name = 'Polymorph';
--= save: account
.emulator insert {"object": "Task", "rows": [{"Subject": "call", "WhatId": "${account}"}]}
SELECT What.Type, What.Name FROM sf.Task WHERE WhatId = '${account}';
--> Account | Polymorph
