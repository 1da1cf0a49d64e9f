SELECT Id FROM salesforce_reports('sf') WHERE Name = 'Technology Accounts';
--= save: plain
SELECT * FROM salesforce_report_soql('sf', '${plain}');
--> ${plain} | Technology Accounts | AccountList | Account | [ACCOUNT.NAME, INDUSTRY] | [{'field': INDUSTRY, 'op': equals, 'value': Technology}] | SELECT Name, Industry FROM Account WHERE Industry = 'Technology' | true | ... | builtin_report_type_map | full | none | [] | [] | 1.0
--= requests: report, describe

-- The query gives the report's rows, and values stay text.
.emulator add_report {"name": "People", "object": "Contact", "report_type": "ContactList", "boolean_filter": "(1 AND 3) AND 2 AND 4",
    "columns": [{"token": "LAST_NAME", "path": "LastName", "label": "Last"}, {"token": "ADDRESS2_CITY", "path": "MailingCity", "label": "City"},
        {"token": "PHONE1", "path": "Phone", "label": "Phone"}, {"token": "ACCOUNT.NAME", "path": "Account.Name", "label": "Account"}],
    "other_columns": [{"token": "ACCOUNT.SALES", "path": "Account.AnnualRevenue", "label": "Revenue"}],
    "filters": [{"column": "ACCOUNT.NAME", "operator": "contains", "value": "acme, 's \\ ,100%"}, {"column": "LAST_NAME", "operator": "notEqual", "value": "Turing,O'Brien"},
        {"column": "ACCOUNT.SALES", "operator": "greaterThan", "value": "1000.5"}, {"column": "PHONE1", "operator": "equals", "value": ""}]}
--= save: people
SET VARIABLE soql = (SELECT soql FROM salesforce_report_soql('sf', '${people}'));
SELECT getvariable('soql');
--> SELECT LastName, MailingCity, Phone, Account.Name FROM Contact WHERE (Account.Name LIKE '%acme%' OR Account.Name LIKE '%\'s \\%' OR Account.Name LIKE '%100\%%') AND LastName != 'Turing' AND LastName != 'O\'Brien' AND Account.AnnualRevenue > 1000.5 AND Phone = null
FROM salesforce_soql('sf', getvariable('soql'));
--= same as: SELECT "Last", City, Phone, Account FROM salesforce_report('sf', '${people}', typed := true)

-- The query has no row limit.
SELECT Id FROM salesforce_reports('sf') WHERE Name = 'All Readings';
--= save: long
SELECT base_object_resolved_by, soql FROM salesforce_report_soql('sf', '${long}');
--> custom_entity_suffix | SELECT Sequence__c, Station__c, Value__c FROM Reading__c

-- Each of these changes one thing in the first report's definition.
CREATE MACRO verdict() AS TABLE SELECT blocked_by, unresolved_columns, unresolved_filters FROM salesforce_report_soql('sf', '${plain}')
WHERE soql IS NULL AND NOT translatable AND translation_status = 'none' AND confidence = 0 AND caveats != '';
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "TABULAR", "to": "SUMMARY"}}}
FROM verdict();
--> report_shape | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"reportFormat\"", "to": "\"topRows\":{\"rowLimit\":5},\"reportFormat\""}}}
FROM verdict();
--> report_shape | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"reportFormat\"", "to": "\"crossFilters\":[{}],\"scope\":\"user\",\"reportFormat\""}}}
FROM verdict();
--> cross_filter | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"reportFormat\"", "to": "\"scope\":\"user\",\"reportFormat\""}}}
FROM verdict();
--> filter_field | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"reportFormat\"", "to": "\"standardDateFilter\":{\"durationValue\":\"THIS_YEAR\"},\"reportFormat\""}}}
FROM verdict();
--> filter_field | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "INDUSTRY", "to": "BUCKET_1"}}}
FROM verdict();
--> projected_field | [BUCKET_1] | [BUCKET_1]
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "ACCOUNT.NAME", "to": "PARENT.OWNER.NAME"}}}
FROM verdict();
--> relationship | [PARENT.OWNER.NAME] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"column\":\"INDUSTRY\"", "to": "\"column\":\"AGE\""}}}
FROM verdict();
--> filter_field | [] | [AGE]
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "INDUSTRY", "to": "DESCRIPTION"}}}
FROM verdict();
--> filterability | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "equals", "to": "within"}}}
FROM verdict();
--> operator | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "INDUSTRY", "to": "CREATED_DATE"}}}
FROM verdict();
--> literal | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "INDUSTRY", "to": "SALES"}}}
FROM verdict();
--> literal | [] | []
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"reportBooleanFilter\":null", "to": "\"reportBooleanFilter\":\"NOT 1\""}}}
FROM verdict();
--> boolean_filter | [] | []

-- An unknown report type is translated only if its own columns name one object.
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "AccountList", "to": "Mystery"}}}
SELECT base_object, base_object_resolved_by, blocked_by FROM salesforce_report_soql('sf', '${plain}');
--> Account | column_prefix_hint | base_object
.emulator add_report {"name": "Leads", "object": "Lead", "report_type": "LeadList", "columns": [{"token": "COMPANY", "path": "Company", "label": "Company"}]}
--= save: leads
SELECT base_object, base_object_resolved_by, blocked_by FROM salesforce_report_soql('sf', '${leads}');
--> NULL | unresolved | base_object
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "\"label\":\"Company\"", "to": "\"label\":\"Company\",\"entityColumnName\":\"Lead.Company\""}}}
SELECT base_object_resolved_by, soql FROM salesforce_report_soql('sf', '${leads}');
--> report_type_metadata | SELECT Company FROM Lead

FROM salesforce_report_soql('sf', 'x');
--= error: Binder Error: invalid report id
