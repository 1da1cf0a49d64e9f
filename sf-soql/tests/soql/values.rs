use proptest::prelude::*;
use sf_soql::{Id, Pattern, nearest};

#[test]
fn a_short_id_gains_its_suffix() {
    for id in ["001D000000IRFmaIAH", "003RO0000035WQgYAM", "a00D0000008pQRAIA2"] {
        assert_eq!(Id::parse(&id[..15]).unwrap().as_str(), id);
        assert!(Id::parse(&id.to_lowercase()).is_err());
    }
    assert!(Id::parse("001D000000IRFmaI").is_err());
}

#[test]
fn a_mistyped_name_finds_its_neighbour() {
    let names = ["Id", "LastName", "Renewal__c"];
    assert_eq!(nearest("lastnmae", names), Some("LastName"));
    assert_eq!(nearest("Renewal", names), Some("Renewal__c"));
    assert_eq!(nearest("Zebra", names), None);
}

fn naive_like(pattern: &[char], text: &[char]) -> bool {
    match (pattern.split_first(), text.split_first()) {
        (None, _) => text.is_empty(),
        (Some(('%', rest)), _) => (0..=text.len()).any(|skip| naive_like(rest, &text[skip..])),
        (Some((want, rest)), Some((got, more))) => {
            (*want == '_' || want == got) && naive_like(rest, more)
        }
        (Some(_), None) => false,
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn ids_order_as_their_positions(left in "[0-9A-Za-z]{15}", right in "[0-9A-Za-z]{15}") {
        let (left, right) = (Id::parse(&left).unwrap(), Id::parse(&right).unwrap());
        prop_assert_eq!(left.cmp(&right), left.position().cmp(&right.position()));
        prop_assert_eq!(Id::at(left.position()), left);
    }

    #[test]
    fn patterns_match_as_the_definition_says(pattern in "[aé%_]{0,6}", text in "[aé]{0,6}") {
        let chars = |text: &str| text.chars().collect::<Vec<_>>();
        let expected = naive_like(&chars(&pattern), &chars(&text));
        prop_assert_eq!(Pattern::like(&pattern).matches(&text), expected);
    }
}
