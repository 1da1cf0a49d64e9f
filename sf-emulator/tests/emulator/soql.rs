use sf_emulator::{Emulator, Org, Switches, json};

use crate::each;

fn names(object: &str, rest: &str) -> Vec<String> {
    each(&Org::demo().unwrap().query(&format!("SELECT Name FROM {object} {rest}")).unwrap(), "Name")
}

#[test]
fn text_ignores_case_but_not_accents() {
    assert_eq!(names("Account", "WHERE Name = 'acme'"), ["Acme", "ACME"]);
    assert_eq!(names("Account", "WHERE Name IN ('café müller')"), ["Café Müller", "CAFÉ MÜLLER"]);
    assert_eq!(names("AllTypes__c", "WHERE Code__c = 'ABC'"), ["Large"]);
}

#[test]
fn like_tells_wildcards_from_escaped_characters() {
    assert_eq!(names("Account", r"WHERE Name LIKE '%\%%'"), ["100% Energy"]);
    assert_eq!(names("Account", r"WHERE Name LIKE '%e\_c%'"), ["snake_case Bank"]);
    assert_eq!(names("Account", "WHERE Name LIKE 'caf_ m_ller'").len(), 3);
}

#[test]
fn negations_keep_nulls_and_ranges_drop_them() {
    for negation in ["Int__c != 42", "Int__c NOT IN (42)", "NOT Int__c = 42"] {
        assert_eq!(
            names("AllTypes__c", &format!("WHERE {negation}")),
            ["Empty", "Large", "Small", "Extra decimals"]
        );
    }
    assert_eq!(names("AllTypes__c", "WHERE Int__c < 1"), ["Small", "Extra decimals"]);
}

#[test]
fn a_checkbox_of_an_absent_parent_counts_as_false() {
    assert_eq!(
        names("Contact", "WHERE Account.Active__c = false AND Account.Name = null"),
        ["Nora Noaccount", "baker"]
    );
}

#[test]
fn fractions_of_a_second_are_ignored_and_stored_decimals_are_not() {
    assert_eq!(
        names("AllTypes__c", "WHERE DateTime__c = 2024-03-09T19:05:00.900+02:00"),
        ["Typical"]
    );
    assert_eq!(names("AllTypes__c", "WHERE Currency__c = 1200"), [""; 0]);
    assert_eq!(names("AllTypes__c", "WHERE Currency__c > 42499999.9999999999"), ["Large"]);
}

#[test]
fn order_follows_picklists_and_converted_amounts_with_nulls_first() {
    assert_eq!(
        names("AllTypes__c", "WHERE Restricted__c != null ORDER BY Restricted__c"),
        ["Large", "Small", "Typical"]
    );
    assert_eq!(names("Invoice__c", "ORDER BY Total__c"), ["INV-4", "INV-3", "INV-1", "INV-2"]);
    assert_eq!(names("Invoice__c", "WHERE Total__c > 1000"), ["INV-3"]);
    assert_eq!(names("Invoice__c", "WHERE Total__c > USD1000"), ["INV-2"]);
    assert_eq!(names("User", "ORDER BY ManagerId NULLS LAST LIMIT 1"), ["Ada Admin"]);
}

#[test]
fn relative_dates_go_by_the_servers_clock() {
    let emulator = Emulator::start().unwrap();
    emulator.set_time("2024-03-10T12:00:00Z".parse().unwrap());
    let closing = |when| {
        each(
            &emulator
                .query(&format!("SELECT Name FROM Opportunity WHERE CloseDate {when}"))
                .unwrap(),
            "Name",
        )
    };
    assert_eq!(closing("= YESTERDAY"), ["Acme expansion"]);
    assert_eq!(closing("= LAST_MONTH"), ["Ovens"]);
    assert_eq!(closing("< THIS_YEAR"), ["Acme renewal"]);
    assert_eq!(closing("= LAST_N_DAYS:10"), ["Acme expansion", "Ovens"]);
}

#[test]
fn relationships_lead_up_down_and_across() {
    let org = Org::demo().unwrap();
    assert_eq!(
        names("Account", "WHERE Parent.Parent.Parent.Parent.Parent.Name = 'Acme'"),
        ["CAFÉ MÜLLER"]
    );
    assert_eq!(
        names("Account", "WHERE Id IN (SELECT AccountId FROM Case)"),
        ["Acme", r"Baker's \ Sons"]
    );
    let task =
        &org.query("SELECT Who.Type, Who.Name FROM Task WHERE Who.Type = 'Lead'").unwrap()[0];
    assert_eq!(
        (&task["Who"]["attributes"]["type"], &task["Who"]["Name"]),
        (&json!("Name"), &json!("Bertha Boxer"))
    );
    let acme = &org
        .query("SELECT (SELECT LastName FROM Contacts ORDER BY LastName DESC LIMIT 1) FROM Account")
        .unwrap()[0];
    assert_eq!(each(acme["Contacts"]["records"].as_array().unwrap(), "LastName"), ["Turing"]);
}

#[test]
fn aggregates_skip_nulls_and_merge_case() {
    let org = Org::demo().unwrap();
    let groups = org
        .query(
            "SELECT Industry, COUNT(Id), SUM(NumberOfEmployees) staff FROM Account \
             GROUP BY Industry HAVING COUNT(Id) > 2",
        )
        .unwrap();
    assert_eq!(
        groups,
        [json!({
            "attributes": { "type": "AggregateResult" },
            "Industry": "Technology",
            "expr0": 3,
            "staff": 1510,
        })]
    );
    let nothing = org
        .query("SELECT SUM(Amount), COUNT(Amount) FROM Opportunity WHERE Amount = null")
        .unwrap();
    assert_eq!([each(&nothing, "expr0"), each(&nothing, "expr1")].concat(), ["null", "0"]);
}

#[test]
fn deleted_archived_and_other_peoples_rows_need_asking_for() {
    let org = Org::demo().unwrap();
    for (object, listed, all) in [("Account", 12, 13), ("Task", 4, 5), ("ContentVersion", 2, 2)] {
        let soql = format!("SELECT Id FROM {object}");
        assert_eq!(
            (org.query(&soql).unwrap().len(), org.query_all(&soql).unwrap().len()),
            (listed, all)
        );
    }
    let by_id =
        "SELECT Id FROM ContentVersion WHERE ContentDocumentId IN (SELECT Id FROM ContentDocument)";
    assert_eq!(org.query(by_id).unwrap().len(), 3);
}

#[test]
fn what_salesforce_refuses_is_refused() {
    let refused = [
        ("SELECT Id FROM Nothing", "INVALID_TYPE"),
        ("SELECT Bacon__c FROM Account", "INVALID_FIELD"),
        ("SELECT Id, id FROM Account", "INVALID_FIELD"),
        ("SELECT Who.AccountId FROM Task", "INVALID_FIELD"),
        ("SELECT Parent.Parent.Parent.Parent.Parent.Parent.Name FROM Account", "MALFORMED_QUERY"),
        ("SELECT Id FROM Account WHERE Description = 'x'", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE BillingAddress = null", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE CreatedDate > 2024-01-01", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE NumberOfEmployees > 1.5", "INVALID_FIELD"),
        ("SELECT Id FROM Account WHERE NumberOfEmployees < null", "INVALID_QUERY_FILTER_OPERATOR"),
        ("SELECT Id FROM Account WHERE Id = 'x'", "INVALID_QUERY_FILTER_OPERATOR"),
        ("SELECT Id FROM Account WHERE Id LIKE '001%'", "INVALID_QUERY_FILTER_OPERATOR"),
        ("SELECT Id FROM Account WHERE Id IN (SELECT ParentId FROM Account)", "MALFORMED_QUERY"),
        (
            "SELECT Id FROM Account WHERE Name = 'x' OR Id IN (SELECT AccountId FROM Case)",
            "MALFORMED_QUERY",
        ),
        ("SELECT Id FROM Account ORDER BY Description", "INVALID_FIELD"),
        ("SELECT Id FROM Account OFFSET 2001", "NUMBER_OUTSIDE_VALID_RANGE"),
        ("SELECT FIELDS(ALL) FROM Account", "MALFORMED_QUERY"),
        ("SELECT MAX(Name) FROM Account LIMIT 1", "MALFORMED_QUERY"),
        ("SELECT COUNT(Active__c) FROM Account", "MALFORMED_QUERY"),
        ("SELECT Name, COUNT(Id) FROM Account", "MALFORMED_QUERY"),
        ("SELECT COUNT(Id) FROM Opportunity GROUP BY Amount", "INVALID_FIELD"),
        ("SELECT Sequence__c FROM Reading__c GROUP BY Sequence__c", "EXCEEDED_ID_LIMIT"),
        ("SELECT Id FROM ContentDocumentLink", "MALFORMED_QUERY"),
        ("SELECT Id FROM AccountChangeEvent", "INVALID_TYPE_FOR_OPERATION"),
        (
            "SELECT Id FROM Region__mdt WHERE MasterLabel = 'a' OR DeveloperName = 'b'",
            "MALFORMED_QUERY",
        ),
    ];
    let org = Org::demo().unwrap();
    for (soql, code) in refused {
        assert_eq!(org.query(soql).err().map(|error| error.code).as_deref(), Some(code), "{soql}");
    }
}

#[test]
fn each_switch_of_the_language_changes_an_answer() {
    type Flip = fn(&mut Switches);
    let cases: [(Flip, &str); 14] = [
        (|s| s.negations_keep_nulls = false, "Id FROM Account WHERE Industry != 'x'"),
        (|s| s.less_than_keeps_nulls = true, "Id FROM Account WHERE NumberOfEmployees < 5"),
        (|s| s.null_in_list_matches = false, "Id FROM Account WHERE Industry IN (null, 'x')"),
        (|s| s.empty_text_is_null = false, "Id FROM Account WHERE Industry = ''"),
        (|s| s.trim_literals = true, "Id FROM Account WHERE Name = ' Acme'"),
        (|s| s.fold_non_ascii = false, "Id FROM Account WHERE Name = 'café müller'"),
        (|s| s.ignore_accents = true, "Id FROM Account WHERE Name = 'cafe muller'"),
        (|s| s.strict_number_literals = false, "Id FROM Account WHERE NumberOfEmployees > 1.5"),
        (|s| s.nulls_first_when_descending = false, "Id FROM Account ORDER BY Rating DESC"),
        (|s| s.groups_merge_case = false, "COUNT_DISTINCT(Name) FROM Account"),
        (|s| s.empty_sum_is_null = false, "SUM(Amount) FROM Opportunity WHERE Amount = null"),
        (|s| s.group_keys_keep_path = true, "Account.Name FROM Case GROUP BY Account.Name"),
        (|s| s.no_children_is_null = false, "(SELECT Id FROM Cases) FROM Account"),
        (|s| s.shuffle_rows = true, "Id FROM Account"),
    ];
    let emulator = Emulator::start().unwrap();
    for (switch, soql) in cases {
        let soql = format!("SELECT {soql}");
        emulator.configure(|switches| *switches = Switches::default());
        let usual = emulator.query(&soql);
        emulator.configure(switch);
        assert_ne!(emulator.query(&soql), usual, "{soql}");
    }
}
