//! Reads that are written in SOQL, or that resume a Bulk job.

use sf_scan::SoqlAggregate;

use crate::function::{CATALOG, Function, Kind, OBJECT};
use crate::source::Source;

pub const SOQL: Function = Function {
    name: "salesforce_soql",
    description: "Runs any SOQL query, with typed columns and child subqueries as lists of \
                  structs.",
    example: "SELECT * FROM salesforce_soql('sf', 'SELECT Name, (SELECT Email FROM Contacts) FROM \
              Account LIMIT 5')",
    required: &[CATALOG, ("soql", Kind::Text)],
    optional: &[],
    named: &[],
    bind: |session, arguments| {
        let org = session.org(arguments.text("catalog")?)?;
        let options = org.settings().read.clone();
        let plan =
            session.block_on(sf_scan::soql(org.metadata(), arguments.text("soql")?, options))?;
        Ok(Source::of_plan(org, plan))
    },
};

pub const AGGREGATE: Function = Function {
    name: "salesforce_aggregate",
    description: "Has Salesforce compute aggregates that are written in SOQL, and gives them as \
                  text.",
    example: "SELECT * FROM salesforce_aggregate('sf', 'Opportunity', 'SUM(Amount) total', '', \
              'StageName')",
    required: &[CATALOG, OBJECT, ("aggregates", Kind::Text)],
    optional: &[("filter", Kind::Text), ("group_by", Kind::Text)],
    named: &[],
    bind: |session, arguments| {
        let org = session.org(arguments.text("catalog")?)?;
        let aggregate = SoqlAggregate {
            object: arguments.text("object")?,
            terms: arguments.text("aggregates")?,
            filter: arguments.optional("filter").unwrap_or_default(),
            group_by: arguments.optional("group_by").unwrap_or_default(),
        };
        let plan = aggregate.plan(org.metadata(), org.settings().read.clone())?;
        Ok(Source::of_plan(org, plan))
    },
};

pub const BULK_RESUME: Function = Function {
    name: "salesforce_bulk_resume",
    description: "Reads the rows of a Bulk query job from the start, without running its query \
                  again. They are text unless typed is true.",
    example: "SELECT * FROM salesforce_bulk_resume('sf', '750000000000001AAA')",
    required: &[CATALOG, ("job_id", Kind::Text)],
    optional: &[],
    named: &[("typed", Kind::Boolean)],
    bind: |session, arguments| {
        let org = session.org(arguments.text("catalog")?)?;
        let typed = arguments.parsed("typed")?.unwrap_or(false);
        let types = typed.then_some(&org.settings().read.schema);
        let plan = session.block_on(sf_scan::resume_job(
            org.metadata(),
            arguments.text("job_id")?,
            types,
        ))?;
        Ok(Source::of_plan(org, plan))
    },
};
