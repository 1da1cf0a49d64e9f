//! The demo org: small, always the same, and full of values that trip clients up.

mod custom;
mod reports;
mod rows;
mod standard;

use std::sync::LazyLock;

use crate::{
    Generated, Org, Result,
    org::{HOME_INSTANCE, Id},
};

/// The Id of the user who logs in.
pub(crate) fn user_id() -> String {
    Id::new("005", HOME_INSTANCE, 1).to_string()
}

impl Org {
    /// The demo org, which an emulator serves unless it is given another.
    pub fn demo() -> Result<Self> {
        static DEMO: LazyLock<Result<Org>> = LazyLock::new(build);
        DEMO.clone()
    }
}

fn build() -> Result<Org> {
    let mut org = Org::empty();
    standard::objects()
        .into_iter()
        .chain(custom::objects())
        .try_for_each(|object| org.define(object))?;
    rows::fill(&mut org)?;
    org.generate("Mixed__c", Generated::rows(100))?;
    org.generate("Wide__c", Generated::rows(5))?;
    org.generate(
        "Reading__c",
        Generated::rows(5300)
            .compute("Sequence__c", |index| index.into())
            .cycle("Station__c", ["North", "South", "East"])
            .compute("Value__c", |index| (index as f64 / 4.0).into()),
    )?;
    reports::all().into_iter().try_for_each(|report| org.add_report(report).map(drop))?;
    Ok(org)
}
