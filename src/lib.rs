//! Read, sync and write Salesforce data as Arrow record batches.

mod org;
mod settings;

pub use org::{ConfigError, ConnectionOption, Org, OrgBuilder};
pub use settings::{Setting, SettingType, Settings};
