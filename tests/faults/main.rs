//! A bad day, seen through `Org`: faults that people meet, random ones, spent quotas and replies
//! that cannot be trusted.

mod bulk;
#[cfg(target_os = "linux")]
mod capped;
mod chaos;
mod escaping;
mod fuzzed;
mod limits;
mod logins;
mod quota;
mod rest;
mod secrets;
#[allow(dead_code, reason = "the reading tests use the rest")]
#[path = "../read/support.rs"]
mod support;
mod trust;
mod values;

const REST: (&str, &str) = ("sf_force_transport", "rest");
const BULK: (&str, &str) = ("sf_force_transport", "bulk");

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is missing from: {message}");
    }
}
