//! A Salesforce org on loopback, for tests and demos.
