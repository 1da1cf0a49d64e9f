//! SOQL syntax, and the planner that decides what Salesforce may evaluate.
//!
//! SOQL looks like SQL but ignores letter case and has two-valued nulls. A [`Predicate`] has SQL's
//! meaning; [`Table::verdict`] translates it into SOQL and says whether the result must be checked
//! again.
//!
//! ```
//! use sf_soql::{Column, FieldFacts, FieldType, Table, Verdict, col};
//!
//! let mut account = Table::new("Account");
//! account.add(Column::new("Name".parse()?, FieldFacts::new(FieldType::String)));
//!
//! let filter = account.bind(&col("name").eq("Baker's"))?;
//! let Verdict::Superset(soql, why) = account.verdict(&filter) else { unreachable!() };
//! assert_eq!(soql.to_string(), r"Name = 'Baker\'s'");
//! assert_eq!(why.to_string(), "SOQL ignores letter case");
//!
//! let query = sf_soql::parse("select Id from Account where Name like 'A%' limit 5")?;
//! assert_eq!(query.to_string(), "SELECT Id FROM Account WHERE Name LIKE 'A%' LIMIT 5");
//! # Ok::<(), sf_soql::Error>(())
//! ```

#![warn(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

pub mod ast;
mod decimal;
mod error;
mod facts;
mod id;
mod name;
mod parse;
mod pattern;
mod plan;
mod predicate;
mod render;
mod value;

pub use decimal::Decimal;
pub use error::Error;
pub use facts::{FieldFacts, FieldType};
pub use id::Id;
pub use name::{Name, Path, nearest};
pub use parse::{MAX_NESTING, MAX_QUERY_CHARS, parse, parse_condition, parse_items};
pub use pattern::{Pattern, PatternPart};
pub use plan::{Aggregate, Column, Order, Reason, Table, Verdict};
pub use predicate::{Op, Predicate, Term, Transform, col};
pub use value::Value;
