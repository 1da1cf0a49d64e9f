//! Plans Salesforce reads and runs them as streams of Arrow record batches.

pub mod decode;
