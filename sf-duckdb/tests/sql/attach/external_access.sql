-- With external access off, an org that is attached stays usable, and no other can be reached.
.include shop.org
SET enable_external_access = false;
ATTACH 'salesforce://x' AS other (TYPE salesforce, ${login});
--= error: Permission Error: attaching Salesforce is disabled by the setting enable_external_access
--= calls: 0
SELECT count(*) FROM sf.Shop__c;
--> 3
