//! Incremental replication of Salesforce objects.
