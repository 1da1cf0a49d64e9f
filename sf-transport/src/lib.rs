//! The Salesforce APIs as typed calls, with retries and a quota governor.
