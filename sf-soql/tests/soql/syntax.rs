use chrono::{DateTime, NaiveDate, NaiveTime};
use proptest::prelude::*;
use sf_soql::ast::{Condition, Expr, Item, Literal, Query};
use sf_soql::{
    Decimal, Error, MAX_NESTING, Op, Path, Pattern, parse, parse_condition, parse_items,
};

#[test]
fn queries_render_as_they_were_written() {
    for text in [
        "SELECT Id, Account.Owner.Name FROM Contact",
        "SELECT Name, (SELECT LastName FROM Contacts WHERE Email != null LIMIT 2) FROM Account",
        "SELECT COUNT() FROM Order",
        "SELECT StageName, COUNT_DISTINCT(AccountId) n, SUM(Amount) FROM Opportunity \
         GROUP BY StageName HAVING SUM(Amount) > USD5000.50 ORDER BY StageName DESC NULLS LAST",
        "SELECT Id FROM Account WHERE Id NOT IN (SELECT AccountId FROM Contact) LIMIT 5 OFFSET 10",
        "SELECT TYPEOF Who WHEN Contact THEN LastName, Email WHEN Lead THEN Company ELSE Id END FROM Task",
        "SELECT FIELDS(ALL) FROM Account a USING SCOPE mine WHERE a.Name = 'x' WITH USER_MODE",
        "SELECT Id FROM Lead WHERE (NOT Name LIKE 'a\\%_%') AND (Tags__c INCLUDES ('a;b', 'c') OR Age__c <= -1.5)",
        "SELECT Id FROM Case WHERE CreatedDate >= LAST_N_DAYS:7 AND Due__c < 2024-03-09 AND At__c = 17:05:00.000Z",
        "SELECT Id FROM Case WHERE CreatedDate > 2024-03-09T17:05:00+02:00 AND ClosedDate < 2024-03-09T17:05:00.900Z",
        "SELECT Id FROM Account ORDER BY DISTANCE(Site__c, GEOLOCATION(37.7, -122.4), 'mi')",
    ] {
        assert_eq!(parse(text).unwrap().to_string(), text);
    }
}

#[test]
fn keywords_ignore_case_and_spacing() {
    let query =
        parse(" select\n id ,name from account where name<>'a' order by name asc ").unwrap();
    assert_eq!(query.to_string(), "SELECT id, name FROM account WHERE name != 'a' ORDER BY name");
}

#[test]
fn what_salesforce_refuses_does_not_parse() {
    for text in [
        "SELECT * FROM Account",
        "SELECT FROM Account",
        "SELECT Id, FROM Account",
        "SELECT Id FROM Account WHERE a = 1 AND b = 2 OR c = 3",
        "SELECT Id FROM Account WHERE Id IN ()",
        "SELECT Id FROM Account WHERE 0 = 1",
        "SELECT Id FROM Account WHERE Name IS NULL",
        "SELECT Id FROM Account WHERE Name = 'it''s'",
        "SELECT Id FROM Account WHERE Name = '100\\%'",
        "SELECT Id FROM Account WHERE Name = Site",
        "SELECT Id FROM Account WHERE Amount = 1e5",
        "SELECT Id FROM Account WHERE Name NOT LIKE 'a'",
        "SELECT Id FROM Account FOR UPDATE",
        "SELECT Id FROM Account; DELETE",
    ] {
        assert!(matches!(parse(text), Err(Error::Syntax { .. })), "{text}");
    }
}

#[test]
fn a_fragment_cannot_carry_further_clauses() {
    assert!(parse_condition("Name = 'SELECT; x'").is_ok());
    assert!(parse_condition("Name = 'a') OR (Name != 'a'").is_err());
    assert!(parse_condition("Name = 'a' LIMIT 1").is_err());
    assert!(parse_items("COUNT(Id) FROM User").is_err());
}

#[test]
fn errors_give_the_place_but_not_the_literal() {
    let error = parse_condition("Name = 'secret\\q'").unwrap_err();
    assert_eq!(error.to_string(), "invalid SOQL at byte 7: expected a valid escape sequence");
}

#[test]
fn input_past_the_limits_is_refused() {
    let nested = |depth| format!("{}a = 1{}", "(".repeat(depth), ")".repeat(depth));
    assert!(parse_condition(&nested(MAX_NESTING)).is_ok());
    assert_eq!(parse_condition(&nested(40_000)), Err(Error::TooDeep));
    assert_eq!(parse_condition(&format!("a = '{}'", "x".repeat(100_000))), Err(Error::TooLong));
}

#[test]
fn a_surrogate_pair_is_one_character() {
    assert_eq!(parse_condition(r"a = '\uD83D\uDE00'").unwrap().to_string(), "a = '😀'");
    assert!(parse_condition(r"a = '\uD83D'").is_err());
}

#[test]
fn a_stored_name_is_checked_again_when_loaded() {
    assert!(serde_json::from_str::<Path>(r#""Id FROM User--""#).is_err());
}

fn path() -> impl Strategy<Value = Path> {
    "X[a-z_0-9]{0,5}(\\.Y[a-z]{0,3}){0,2}".prop_map(|text| text.parse().unwrap())
}

fn literal() -> impl Strategy<Value = Literal> {
    prop_oneof![
        Just(Literal::Null),
        any::<bool>().prop_map(Literal::Bool),
        (any::<i64>(), 0..20_u8)
            .prop_map(|(n, scale)| Literal::Number(Decimal::new(n.into(), scale))),
        "(.|['\\\\%_\\n\\x00\"])*".prop_map(Literal::Text),
        (700_000..1_400_000)
            .prop_map(|day| Literal::Date(NaiveDate::from_num_days_from_ce_opt(day).unwrap())),
        (0..4_000_000_000_000_i64)
            .prop_map(|ms| Literal::DateTime(DateTime::from_timestamp_millis(ms).unwrap().into())),
        (0..86_400_u32).prop_map(|second| {
            Literal::Time(NaiveTime::from_num_seconds_from_midnight_opt(second, 0).unwrap())
        }),
    ]
}

fn condition() -> impl Strategy<Value = Condition> {
    let op = prop::sample::select(vec![Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::Gt, Op::Ge]);
    let expr = || path().prop_map(Expr::Field);
    let leaf = prop_oneof![
        (expr(), op, literal()).prop_map(|(expr, op, value)| Condition::Compare {
            expr,
            op,
            value
        }),
        (expr(), "(.|['\\\\%_])*", "(.|['\\\\%_])*").prop_map(|(expr, wild, plain)| {
            let pattern = Pattern([Pattern::like(&wild).0, Pattern::text(&plain).0].concat());
            Condition::Like { expr, pattern }
        }),
        (expr(), any::<bool>(), prop::collection::vec(literal(), 1..4))
            .prop_map(|(expr, negated, values)| Condition::In { expr, negated, values }),
    ];
    leaf.prop_recursive(4, 16, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..4).prop_map(Condition::And),
            prop::collection::vec(inner.clone(), 2..4).prop_map(Condition::Or),
            inner.clone().prop_map(|inner| Condition::Not(Box::new(inner))),
            (path(), any::<bool>(), inner).prop_map(|(path, negated, inner)| {
                let query = Box::new(Query::new([path.clone().into()], path.clone()).and([inner]));
                Condition::InQuery { expr: Expr::Field(path), negated, query }
            }),
        ]
    })
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_value_escapes_its_place(field in path(), outer in condition(), inner in condition()) {
        let child = Query::new([field.clone().into()], field.clone()).and([inner]);
        let query = Query::new([Item::Subquery(Box::new(child))], field).and([outer]);
        prop_assert_eq!(parse(&query.to_string()), Ok(query));
    }

    #[test]
    fn whatever_parses_renders_to_the_same_tree(filter in condition(), cut in any::<prop::sample::Index>()) {
        let mut damaged: Vec<char> = filter.to_string().chars().collect();
        damaged.remove(cut.index(damaged.len()));
        if let Ok(parsed) = parse_condition(&String::from_iter(damaged)) {
            prop_assert_eq!(parse_condition(&parsed.to_string()), Ok(parsed));
        }
    }
}
