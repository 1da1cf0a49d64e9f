//! Writing through an [`Org`].

use futures::Stream;
use sf_sink::{JobRow, Result, Sink};

use crate::Org;

impl Org {
    /// Starts a write to one object, under this handle's settings. The org must have been built with
    /// [`allow_writes`](crate::OrgBuilder::allow_writes).
    pub fn sink(&self, object: &str) -> Sink {
        Sink::new(self.metadata(), object).options(self.settings().write.clone())
    }

    /// The rows of a Bulk write job with their outcomes. See [`sf_sink::job_outcomes`].
    pub fn job_outcomes(&self, job_id: &str) -> impl Stream<Item = Result<JobRow>> + Send + use<> {
        sf_sink::job_outcomes(self.client(), job_id)
    }
}
