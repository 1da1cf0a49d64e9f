use serde::{Deserialize, Serialize};

/// Why something is checked or computed locally. The messages say it in words.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Reason {
    #[error("the field is not filterable")]
    NotFilterable,
    #[error("the field is not sortable")]
    NotSortable,
    #[error("Salesforce cannot group or aggregate the field")]
    NotAggregatable,
    #[error("SOQL ignores letter case")]
    IgnoresCase,
    #[error("the field is case-sensitive in SOQL")]
    CaseSensitive,
    #[error("Salesforce orders text and picklists differently")]
    Collation,
    #[error("SOQL matches picklist patterns against translated labels")]
    PicklistLabels,
    #[error("SOQL does not compare empty, padded or very long text as written")]
    UnsafeText,
    #[error("the value is not a valid 18-character Id")]
    InvalidId,
    #[error("Salesforce stores more decimals than are read")]
    Rounding,
    #[error("SOQL ignores fractions of a second")]
    Fractions,
    #[error("the value is outside the range that SOQL accepts")]
    OutOfRange,
    #[error("SOQL reads a null boolean as false")]
    BooleanNull,
    #[error("SOQL also matches rows whose parent is absent or hidden")]
    AbsentParent,
    #[error("a formula's filtered value can differ from its output")]
    Formula,
    #[error("the field is encrypted")]
    Encrypted,
    #[error("Salesforce converts currencies before it sorts or aggregates")]
    MultiCurrency,
    #[error("Salesforce does not place nulls as asked on this field")]
    NullOrder,
    #[error("Salesforce rounds this sum")]
    InexactSum,
    #[error("SOQL has no equivalent for this field type")]
    UnsupportedOperator,
    #[error("this kind of object does not allow it")]
    RestrictedObject,
    #[error("the expression has no SOQL form")]
    ComplexExpression,
    #[error("the condition is too long for one query")]
    TooLong,
    #[error("a filter is checked locally")]
    LocalFilter,
    #[error("the order is applied locally")]
    LocalOrder,
    #[error("reading every row takes fewer calls")]
    FullReadIsCheaper,
    #[error("the rows come in parallel parts")]
    ParallelParts,
    #[error("Bulk was asked for, and it has no aggregates")]
    ForcedBulk,
    #[error("Salesforce refused it")]
    Refused,
    #[error("pushdown is turned off")]
    Disabled,
}
