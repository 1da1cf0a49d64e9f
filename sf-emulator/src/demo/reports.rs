//! The saved reports of the demo org.

use crate::{Report, ReportColumn as Column, ReportFilter};

fn report(name: &str, object: &str, report_type: &str, columns: &[&Column]) -> Report {
    let columns = columns.iter().copied().cloned().collect();
    Report {
        name: name.into(),
        object: object.into(),
        report_type: report_type.into(),
        columns,
        ..Report::default()
    }
}

pub(super) fn all() -> Vec<Report> {
    let account = Column::new("ACCOUNT.NAME", "Name", "Account Name");
    let industry = Column::new("INDUSTRY", "Industry", "Industry");
    let revenue = Column::new("SALES", "AnnualRevenue", "Annual Revenue");
    let employees = Column::new("EMPLOYEES", "NumberOfEmployees", "Employees");
    let created = Column::new("CREATED_DATE", "CreatedDate", "Created Date");
    let deal = Column::new("OPPORTUNITY_NAME", "Name", "Opportunity Name");
    let customer = Column::new("ACCOUNT_NAME", "Account.Name", "Account Name");
    let amount = Column::new("AMOUNT", "Amount", "Amount");
    let close = Column::new("CLOSE_DATE", "CloseDate", "Close Date");
    let stage = Column::new("STAGE_NAME", "StageName", "Stage");
    let kind = Column::new("TYPE", "Type", "Type");
    let [sequence, station, value] = ["Sequence", "Station", "Value"]
        .map(|name| Column::new(&format!("Reading__c.{name}__c"), &format!("{name}__c"), name));
    vec![
        report(
            "All Accounts",
            "Account",
            "AccountList",
            &[&account, &industry, &revenue, &employees, &created],
        ),
        Report {
            filters: vec![ReportFilter::new("INDUSTRY", "equals", "Technology")],
            ..report("Technology Accounts", "Account", "AccountList", &[&account, &industry])
        },
        Report {
            down: vec![stage.clone()],
            aggregates: vec!["s!AMOUNT".into()],
            ..report(
                "Pipeline by Stage",
                "Opportunity",
                "Opportunity",
                &[&deal, &customer, &amount, &close],
            )
        },
        Report {
            down: vec![stage],
            across: vec![kind],
            aggregates: vec!["s!AMOUNT".into()],
            ..report("Stage by Type", "Opportunity", "Opportunity", &[&deal, &amount])
        },
        report(
            "All Readings",
            "Reading__c",
            "CustomEntity$Reading__c",
            &[&sequence, &station, &value],
        ),
    ]
}
