//! Salesforce OAuth flows, token caching and refresh-token storage.
