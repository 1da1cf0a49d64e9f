SELECT * FROM salesforce_reports('sf') WHERE Name = 'Technology Accounts';
--> 00O... | Technology Accounts | Technology_Accounts | Public Reports | Tabular
--= soql: SELECT Id, Name, DeveloperName, FolderName, Format FROM Report
SELECT Id FROM salesforce_reports('sf') WHERE Name = 'All Accounts';
--= save: tabular
SELECT Id FROM salesforce_reports('sf') WHERE Format = 'Summary';
--= save: summary
SELECT Id FROM salesforce_reports('sf') WHERE Format = 'Matrix';
--= save: matrix
SELECT Id FROM salesforce_reports('sf') WHERE Name = 'All Readings';
--= save: long

-- Display text, with the status columns after it.
SELECT * EXCLUDE ("Created Date") FROM salesforce_report('sf', '${tabular}') WHERE "Account Name" IN ('Acme', 'null');
--> Acme | Technology | $42,500,000.00 | 1,200 | false | true | 2000 | complete...
--> null | - | - | - | false | true | 2000 | complete...
--= requests: report, report

-- Typed values are those of the objects.
SELECT "Account Name", Industry, "Annual Revenue", Employees, "Created Date" FROM salesforce_report('sf', '${tabular}', typed := true);
--= same as: SELECT Name, Industry, AnnualRevenue, NumberOfEmployees, CreatedDate FROM sf.Account
SELECT * EXCLUDE (__sf_report_truncated, __sf_report_all_data, __sf_report_max_rows, __sf_report_guidance) FROM salesforce_report('sf', '${summary}', typed := true);
--= same as: SELECT StageName, o.Name, a.Name, Amount, CloseDate FROM sf.Opportunity o LEFT JOIN sf.Account a ON a.Id = o.AccountId
SELECT Stage, Type, "Opportunity Name", Amount FROM salesforce_report('sf', '${matrix}', typed := true);
--= same as: SELECT StageName, Type, Name, Amount FROM sf.Opportunity
SELECT column_name, column_type FROM (DESCRIBE FROM salesforce_report('sf', '${matrix}', typed := true));
--> Stage | VARCHAR
--> Type | VARCHAR
--> Opportunity Name | VARCHAR
--> Amount | DECIMAL(38,6)
--> __sf_report_truncated | BOOLEAN
--> __sf_report_all_data | BOOLEAN
--> __sf_report_max_rows | BIGINT
--> __sf_report_guidance | VARCHAR
--= calls: 1

-- A result that was cut is never taken for the whole.
SELECT count(*) FROM salesforce_report('sf', '${long}');
--= error: IO Error: Salesforce cut report ${long} at 2000 rows...allow_truncated
SELECT max(Sequence) FROM salesforce_report('sf', '${long}');
--= error: IO Error: Salesforce cut report
SELECT count(*) FROM salesforce_report('sf', '${long}', allow_truncated := true);
--> 2000
CREATE TABLE cut AS SELECT * FROM salesforce_report('sf', '${long}');
SELECT count(*), bool_and(__sf_report_truncated), bool_or(__sf_report_all_data) FROM cut;
--> 2000 | true | false
.emulator inject {"on": "report", "skip": 1, "fault": {"rewrite": {"from": "\"allData\"", "to": "\"unreported\""}}}
SELECT DISTINCT __sf_report_truncated, __sf_report_all_data FROM salesforce_report('sf', '${long}');
--> true | NULL

-- Labels that repeat, in any letter case, are numbered.
.emulator add_report {"name": "Twice", "object": "User", "report_type": "User", "columns": [
    {"token": "A", "path": "Alias", "label": "Name"}, {"token": "B", "path": "LastName", "label": "name"},
    {"token": "C", "path": "FirstName", "label": "Name"}]}
--= save: twice
SELECT "Name", name_2, Name_3 FROM salesforce_report('sf', '${twice}') LIMIT 1;
--> ada | Admin | Ada

-- Too many runs at once pass; the hourly limit does not.
SET sf_retry_backoff_ms = 1;
.emulator inject {"on": "report", "skip": 1, "fault": {"error": {"status": 403, "code": "FORBIDDEN", "message": "You can't run more than 20 reports synchronously at a time."}}}
SELECT count(*) FROM salesforce_report('sf', '${tabular}');
--> 12
.emulator inject {"on": "report", "skip": 1, "fault": {"error": {"status": 403, "code": "FORBIDDEN", "message": "You can't run more than 500 reports synchronously every 60 minutes."}}}
SELECT count(*) FROM salesforce_report('sf', '${tabular}');
--= error: IO Error: ...HTTP 403 FORBIDDEN...500 reports
--= calls: 2

.emulator inject {"on": "report", "skip": 1, "fault": {"rewrite": {"from": "INDUSTRY", "to": "RATING"}}}
FROM salesforce_report('sf', '${tabular}');
--= error: IO Error: the fields of report ${tabular} changed
.emulator inject {"on": "report", "fault": {"rewrite": {"from": "TABULAR", "to": "MULTI_BLOCK"}}}
FROM salesforce_report('sf', '${tabular}');
--= error: Binder Error: report ${tabular} is a joined report
FROM salesforce_report('sf', '../limits');
--= error: Binder Error: invalid report id
--= calls: 0
FROM salesforce_report('sf', '00O000000000999');
--= error: IO Error: ...HTTP 404 NOT_FOUND
