SELECT * FROM salesforce_metadata_objects('sf') WHERE object_name IN ('Account', 'AccountChangeEvent') ORDER BY 1;
--> Account | true
--> AccountChangeEvent | false
--= requests: describe_global

SELECT * FROM salesforce_metadata_fields('sf', 'task') WHERE field_name IN ('Id', 'Status', 'WhoId');
--> Task | Id | id | true | true | NULL | [] | []
--> Task | Status | picklist | true | true | NULL | [] | [Not Started, In Progress, Completed]
--> Task | WhoId | reference | true | true | Who | [Contact, Lead] | []
--= requests: describe
SELECT type FROM salesforce_metadata_fields('sf', 'Account') WHERE field_name = 'BillingAddress';
--> address

-- The functions and the tables share one describe.
SELECT * FROM salesforce_picklist_values('sf', 'Account', 'rating');
--> Hot | Hot | true | false
--> Warm | Warm | true | false
--> Cold | Cold | true | false
--= calls: 0
SELECT * FROM salesforce_picklist_values('sf', 'Account', 'Name');
--> (no rows)
SELECT * FROM salesforce_picklist_values('sf', 'Account', 'Ratin');
--= error: Binder Error: Account has no field named Ratin...did you mean Rating?
.emulator inject {"on": "describe", "fault": {"rewrite": {"from": "\"active\":true", "to": "\"active\":false"}}}
SELECT count(*), bool_or(active) FROM salesforce_picklist_values('sf', 'Lead', 'Status');
--> 4 | false

SELECT * FROM salesforce_record_types('sf', 'Account') WHERE developer_name != 'Master';
--> Business | Business | 012... | true | true
--> Public_Sector | Public Sector | 012... | true | false
--= calls: 0

-- A refresh makes no request, and takes effect only when it is run.
.emulator add_field {"object": "Account", "field": {"name": "Tier__c", "type": "string"}}
EXPLAIN FROM salesforce_refresh_metadata('sf');
SELECT Tier__c FROM sf.Account;
--= error: Binder Error: ...Tier__c
SELECT * FROM salesforce_refresh_metadata('sf', 'account');
--> sf | object | account
--= calls: 0
SELECT count(Tier__c) FROM sf.Account;
--> 0
SELECT count(*) > 0 FROM salesforce_metadata_fields('sf', 'Task');
--= calls: 0
SELECT * FROM salesforce_refresh_metadata('sf');
--> sf | global | NULL
SELECT count(*) > 0 FROM salesforce_metadata_fields('sf', 'Task');
--= requests: describe

SELECT * FROM salesforce_metadata_fields('sf', 'Acount');
--= error: IO Error: no object named Acount...did you mean Account?
SELECT * FROM salesforce_record_types('sf', 'a b');
--= error: Binder Error: ...is not an API name
SELECT * FROM salesforce_metadata_objects('memory');
--= error: Binder Error: ...memory
SELECT * FROM salesforce_refresh_metadata('nowhere');
--= error: Binder Error: ...nowhere
SELECT * FROM salesforce_metadata_fields('sf', NULL);
--= error: Binder Error: salesforce_metadata_fields: object cannot be NULL
