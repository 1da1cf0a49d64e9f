//! Salesforce describes, their cache and their Arrow types.
