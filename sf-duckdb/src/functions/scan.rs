//! `salesforce_scan`.

use salesforce_arrow::Setting;

use crate::error::Result;
use crate::function::{Arguments, CATALOG, Function, Kind, OBJECT};
use crate::scan::ObjectScan;
use crate::session::Session;
use crate::source::Source;

pub const SCAN: Function = Function {
    name: "salesforce_scan",
    description: "Reads an object as its table does, with a raw SOQL filter and a query mode, \
                  transport or number of Bulk chunks for this scan alone.",
    example: "SELECT Id FROM salesforce_scan('sf', 'Account', filter := 'CreatedDate = THIS_YEAR')",
    required: &[CATALOG, OBJECT],
    optional: &[],
    named: &[
        ("filter", Kind::Text),
        ("query_mode", Kind::Text),
        ("transport", Kind::Text),
        ("chunks", Kind::Integer),
    ],
    bind,
};

/// Each parameter with the setting that it replaces.
const OVERRIDES: [(&str, &str); 3] = [
    ("query_mode", "sf_query_mode"),
    ("transport", "sf_force_transport"),
    ("chunks", "sf_bulk_chunks"),
];

fn bind(session: &Session, arguments: &Arguments) -> Result<Source> {
    let attached = session.host.catalog(arguments.text("catalog")?)?;
    let org = attached.org(session)?;
    let mut settings = org.settings().clone();
    for (parameter, name) in OVERRIDES {
        let Some(value) = arguments.optional(parameter) else { continue };
        let setting = Setting::named(name)?;
        let outcome = setting.set(&mut settings, value);
        outcome.map_err(|error| arguments.invalid(error.to_string().replace(name, parameter)))?;
        // A setting is clamped to its range, and a parameter is refused outside it.
        if !setting.get(&settings).eq_ignore_ascii_case(value.trim()) {
            let range = setting.description;
            return Err(arguments.invalid(format!("{parameter} is out of range: {range}")));
        }
    }
    let filter = arguments.optional("filter").filter(|filter| !filter.trim().is_empty());
    filter.map(sf_soql::parse_condition).transpose()?;

    let mut scan = ObjectScan::new(org, &attached.describe(session, arguments.text("object")?)?);
    scan.options = settings.read;
    scan.raw_filter = filter.map(str::to_owned);
    Ok(Source::of_object(scan))
}
