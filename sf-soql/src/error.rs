/// Why SOQL text, a name or a predicate was refused. Messages never repeat a literal.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The text is not SOQL.
    #[error("invalid SOQL at byte {offset}: expected {expected}")]
    Syntax {
        /// Where reading stopped.
        offset: usize,
        /// What would have been valid there.
        expected: &'static str,
    },
    /// The text is longer than Salesforce accepts.
    #[error("SOQL is limited to {} characters; shorten the query", crate::MAX_QUERY_CHARS)]
    TooLong,
    /// Conditions or subqueries are nested past the limit.
    #[error("conditions are nested more than {} deep; flatten the filter", crate::MAX_NESTING)]
    TooDeep,
    /// The text cannot be an API name.
    #[error("{0:?} is not an API name: use letters, digits and underscores, as in Renewal__c")]
    InvalidName(String),
    /// The text cannot be a number.
    #[error("expected a number of at most 38 digits")]
    InvalidNumber,
    /// The text cannot be a record Id.
    #[error("expected a Salesforce Id: 15 letters and digits, or 18 with their suffix")]
    InvalidId,
    /// A LIKE pattern ends in its escape character.
    #[error("a LIKE pattern must not end with its escape character")]
    DanglingEscape,
    /// A predicate names a column that the table lacks.
    #[error("{object} has no field {column}")]
    UnknownColumn {
        /// The object that was searched.
        object: String,
        /// The name as given.
        column: String,
    },
    /// A constant or an operation does not suit the column.
    #[error("cannot filter on {column}: expected {expected}")]
    Mismatch {
        /// The column in the filter.
        column: String,
        /// What would suit it.
        expected: &'static str,
    },
}
