SELECT * FROM salesforce_relationship_graph('sf', 'contact');
--> Contact | Owner | Owner | 1 | User | [User] | parent | reference | resolved | NULL
--> Contact | Account | Account | 1 | Account | [Account] | parent | reference | resolved | NULL
--> Contact | ReportsTo | ReportsTo | 1 | Contact | [Contact] | parent | reference | self_reference | leads to the same object...
--= requests: describe, describe_global
SELECT typeof(depth_level), target_object, reference_to, status FROM salesforce_relationship_graph('sf', 'Task') WHERE path = 'Who';
--> INTEGER | NULL | [Contact, Lead] | polymorphic

-- The depth is held between 1 and 4.
.emulator define {"name": "Far__c", "fields": [{"name": "Mixed__c", "type": "reference", "referenceTo": ["Mixed__c"], "relationshipName": "Mixed__r"}]}
CALL salesforce_refresh_metadata('sf');
SELECT max(depth_level), list(path) FILTER (depth_level = 4 AND status = 'resolved') FROM salesforce_relationship_graph('sf', 'Far__c', 99);
--> 4 | [Mixed__r.Contact__r.Account.Owner]
SELECT max(depth_level) FROM salesforce_relationship_graph('sf', 'Far__c', -1);
--> 1

SELECT * EXCLUDE (caveat) FROM salesforce_relationship_graph('sf', 'Contact', direction := 'CHILD') WHERE path IN ('Cases', 'Mixed__c') ORDER BY path;
--> Contact | Cases | Cases | 1 | Case | [ContactId] | child | childRelationship | resolved
--> Contact | NULL | Mixed__c | 1 | Mixed__c | [Contact__c] | child | childRelationship | unnamed_child
SELECT DISTINCT direction FROM salesforce_relationship_graph('sf', 'Contact', include_children := true) ORDER BY 1;
--> child
--> parent
SELECT DISTINCT direction FROM salesforce_relationship_graph('sf', 'Contact', include_children := true, direction := 'parent');
--> parent

.emulator add_field {"object": "User", "field": {"name": "Favourite__c", "type": "reference", "referenceTo": ["Case"], "relationshipName": "Favourite__r"}}
.emulator alter {"object": "Contact", "set": {"queryable": false}}
CALL salesforce_refresh_metadata('sf');
.emulator inject {"on": "describe_global", "fault": {"rewrite": {"from": "\"name\":\"Account\"", "to": "\"name\":\"Hidden\""}}}
SELECT path, target_object, status FROM salesforce_relationship_graph('sf', 'Case', 2) WHERE path != 'Owner.Manager';
--> Owner | User | resolved
--> Account | NULL | not_describable
--> Contact | Contact | not_queryable
--> Owner.Favourite__r | Case | cyclic

SELECT * FROM salesforce_relationship_graph('sf', 'Case', direction := 'up');
--= error: Binder Error: salesforce_relationship_graph: direction must be parent, child or both
SELECT * FROM salesforce_relationship_graph('sf', 'Nothing__c');
--= error: IO Error: no object named Nothing__c
