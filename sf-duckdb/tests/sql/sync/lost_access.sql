-- Rows that vanish in numbers without a trace are kept until their removal is allowed.
.emulator define {"name": "Keyed__c"}
.emulator define {"name": "Keyless__b"}
.emulator generate {"object": "Keyed__c", "rows": 100}
.emulator generate {"object": "Keyless__b", "rows": 100}
CALL salesforce_sync('sf', ['Keyed__c', 'Keyless__b']);

.emulator generate {"object": "Keyed__c", "rows": 89}
.emulator generate {"object": "Keyless__b", "rows": 89}
.emulator advance {"seconds": 700000}
SELECT rows_deleted, error FROM salesforce_sync('sf', ['Keyed__c', 'Keyless__b']);
--> 0 | 11 of the copy's 100 Keyed__c rows are gone...allow_mass_delete...
--> 0 | 11 of the copy's 100 Keyless__b rows are gone...allow_mass_delete...
SELECT (SELECT count(*) FROM Keyed__c), (SELECT count(*) FROM Keyless__b);
--> 100 | 100

CALL salesforce_sync('sf', ['Keyed__c', 'Keyless__b'], allow_mass_delete := true);
SELECT (SELECT count(*) FROM Keyed__c), (SELECT count(*) FROM Keyless__b);
--> 89 | 89
