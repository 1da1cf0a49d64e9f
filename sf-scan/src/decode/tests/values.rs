use arrow_schema::DataType;

use super::*;
use crate::decode::DecodeErrorKind;

/// Checks that both formats read each `good` text as shown, and refuse each `bad` one.
fn check(data_type: DataType, good: &[(&str, &str)], bad: &[&str]) {
    let schema = schema([field("V", data_type)]);
    let both = |text: &str| {
        let from_json = json(&schema, page(format!(r#"{{"V":"{text}"}}"#))).map(|page| page.batch);
        assert_eq!(from_json, csv(&schema, format!("\"V\"\n\"{text}\"\n")), "{text}");
        from_json
    };
    for (text, shown) in good.iter().chain(&[("", "NULL")]) {
        assert_eq!(rows(&both(text).unwrap()), [*shown], "{text}");
    }
    for text in bad {
        assert_eq!(both(text).expect_err(text).kind(), DecodeErrorKind::Cell, "{text}");
    }
}

#[test]
fn booleans_ignore_case() {
    let good = [("true", "true"), ("false", "false"), ("TRUE", "true"), ("False", "false")];
    check(DataType::Boolean, &good, &["1", "yes", "xtrue", "alse", "valse", "true "]);
}

#[test]
fn integers_may_have_a_zero_fraction_or_an_exponent() {
    let good = [
        ("0.0", "0"),
        ("-12", "-12"),
        ("1.2345678E7", "12345678"),
        ("1200e-2", "12"),
        ("9223372036854775807", "9223372036854775807"),
        ("-9223372036854775808.000", "-9223372036854775808"),
    ];
    let bad = ["1.5", "1e-1", "9223372036854775808", "18446744073709551617", "-", ".", "1e", "1 "];
    check(DataType::Int64, &good, &bad);
}

#[test]
fn doubles_are_finite() {
    let good = [("23.0", "23.0"), ("9.9999999E7", "99999999.0"), ("-1.0E-4", "-0.0001")];
    check(DataType::Float64, &good, &["NaN", "inf", "1e999", "1,5", "x"]);
}

#[test]
fn decimals_round_half_away_from_zero() {
    let good = [
        ("1.2345678E7", "12345678.00"),
        ("0.005", "0.01"),
        ("-0.005", "-0.01"),
        ("0.00499999999999999999999999999999999999999999", "0.00"),
        ("5E-3", "0.01"),
        ("5E-4", "0.00"),
        ("9.995", "10.00"),
        ("0E999999", "0.00"),
        ("1E-999999", "0.00"),
        ("1.0E35", "100000000000000000000000000000000000.00"),
        ("123456789012345678901234567890.125", "123456789012345678901234567890.13"),
    ];
    check(DataType::Decimal128(38, 2), &good, &["1E36", "1E999999", "1.2.3", "$1", "E5"]);
    check(DataType::Decimal128(3, 1), &[("99.94", "99.9")], &["99.95"]);
}

#[test]
fn dates_must_exist() {
    let good = ["1700-01-01", "2024-02-29", "4000-12-31"].map(|date| (date, date));
    let bad = ["2023-02-29", "2024-13-01", "2024-00-10", "2024/01/01", "24-01-01", "2o24-01-01"];
    check(DataType::Date32, &good, &bad);
}

#[test]
fn dates_agree_with_chrono() {
    for year in [0, 1, 1700, 1900, 1969, 1970, 2000, 2023, 2024, 2100, 4000, 9999] {
        for (month, day) in (0..14).flat_map(|month| (0..33).map(move |day| (month, day))) {
            let expected = chrono::NaiveDate::from_ymd_opt(year, month, day);
            let text = format!("{year:04}-{month:02}-{day:02}");
            let days = crate::decode::values::date(text.as_bytes());
            assert_eq!(days, expected.map(|date| date.to_epoch_days()), "{text}");
        }
    }
}

#[test]
fn times_keep_their_fraction() {
    let good = [("17:05:00.120Z", "17:05:00.120"), ("23:59:59", "23:59:59")];
    check(TIME, &good, &["24:00:00.000Z", "17:60:00Z", "17:05", "17:05:00.Z", "17:05:00+0100"]);
}

#[test]
fn datetimes_apply_their_offset() {
    let good = [
        ("2024-03-09T17:05:00.000Z", "2024-03-09T17:05:00Z"),
        ("2024-03-09T17:05:00.123+0000", "2024-03-09T17:05:00.123Z"),
        ("2024-03-09T01:05:00.000+0530", "2024-03-08T19:35:00Z"),
        ("2024-03-09T17:05:00-08:00", "2024-03-10T01:05:00Z"),
        ("1700-01-01T00:00:00.000001Z", "1700-01-01T00:00:00.000001Z"),
        ("4000-12-31T23:59:59.999999999Z", "4000-12-31T23:59:59.999999Z"),
    ];
    let bad = [
        "2024-03-09",
        "2024-03-09T17:05:00.000",
        "2024-03-09T17:05:00.0x0Z",
        "2024-03-09T17:05:00.000+2400",
        "2024-02-30T00:00:00.000Z",
    ];
    check(timestamp(), &good, &bad);
}
