use arrow_schema::ArrowError;

/// The result of a sync.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a sync stopped. Its last checkpoint stays good whatever the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A describe, a read or a call failed.
    #[error(transparent)]
    Read(#[from] sf_scan::Error),
    /// The options cannot work for this object.
    #[error("{0}")]
    Invalid(String),
    /// The state is that of another org or object.
    #[error("this copy was made from {theirs}, not from {ours}; sync into another target")]
    ForeignState {
        /// Where the state comes from.
        theirs: String,
        /// What was asked for.
        ours: String,
    },
    /// Salesforce lets the object be read only under a filter of some kind.
    #[error(
        "{object} cannot be read whole; give it the filter that Salesforce asks for, or name a \
         lookup field in `through`: {source}"
    )]
    NeedsFilter {
        /// The object.
        object: String,
        /// Salesforce's refusal.
        source: Box<sf_scan::Error>,
    },
    /// Many rows are gone without a trace, which is also how lost access looks.
    #[error(
        "{gone} of the copy's {rows} {object} rows are gone from Salesforce with no record of \
         their deletion, so they were kept; check that the user can still see them, or set \
         allow_mass_delete to remove them"
    )]
    MassDelete {
        /// The object.
        object: String,
        /// The rows that would have been removed.
        gone: usize,
        /// The rows in the copy.
        rows: usize,
    },
    /// Someone else added a row to the copy that cannot have come from Salesforce.
    #[error("the copy holds a row whose Id is not a Salesforce Id; remove that row")]
    ForeignRow,
    /// The stream was polled before an [`Inventory`](crate::Inventory) was finished.
    #[error(
        "the sync needs the copy's Ids to find deleted rows; add them to the Inventory event and \
         call `finish` before taking the next event"
    )]
    InventoryUnanswered,
}

impl From<sf_metadata::Error> for Error {
    fn from(error: sf_metadata::Error) -> Self {
        Self::Read(error.into())
    }
}

impl From<sf_transport::Error> for Error {
    fn from(error: sf_transport::Error) -> Self {
        Self::Read(error.into())
    }
}

impl From<sf_soql::Error> for Error {
    fn from(error: sf_soql::Error) -> Self {
        Self::Read(error.into())
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::Read(error.into())
    }
}

impl Error {
    pub(crate) fn is_out_of_calls(&self) -> bool {
        let Self::Read(error) = self else { return false };
        matches!(error.transport(), Some(sf_transport::Error::Quota(_)))
    }

    /// Whether Salesforce turned this one request down, so that a different one may work.
    pub(crate) fn is_refusal(&self) -> bool {
        matches!(self, Self::Read(error) if error.is_refusal() && !error.is_timeout())
    }
}
