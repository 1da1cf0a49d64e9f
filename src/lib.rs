//! Read, sync and write Salesforce data as Arrow record batches.
