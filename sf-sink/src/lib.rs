//! Writes Arrow record batches to Salesforce and accounts for every row.
