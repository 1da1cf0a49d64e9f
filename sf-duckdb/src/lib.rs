//! The DuckDB extension that attaches a Salesforce org.
