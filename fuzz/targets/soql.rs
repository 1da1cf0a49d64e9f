//! Whatever parses must render as text that parses to the same tree.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(query) = sf_soql::parse(text) {
        assert_eq!(sf_soql::parse(&query.to_string()).unwrap(), query);
    }
    if let Ok(condition) = sf_soql::parse_condition(text) {
        assert_eq!(sf_soql::parse_condition(&condition.to_string()).unwrap(), condition);
    }
});
