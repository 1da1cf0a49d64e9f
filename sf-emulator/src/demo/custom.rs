//! The custom objects of the demo org.

use crate::{Field, Formula, Kind, Kind::*, Object};

fn of(kind: Kind, name: &str) -> Field {
    Field::new(name, kind)
}

pub(super) fn objects() -> Vec<Object> {
    let setting = |name| {
        Object::new(name)
            .with(|setting| (setting.custom_setting, setting.recycle_bin) = (true, false))
    };
    vec![
        all_types(),
        mixed(),
        wide(),
        Object::new("Reading__c").fields([
            of(Int, "Sequence__c"),
            Field::picklist("Station__c", ["North", "South", "East"]).restricted(),
            of(Double, "Value__c"),
        ]),
        Object::new("Invoice__c").fields([
            Field::reference("Account__c", ["Account"]).children("Invoices__r"),
            Field::picklist("CurrencyIsoCode", ["USD", "EUR", "JPY"]).restricted(),
            of(Currency, "Total__c"),
        ]),
        Object::bare("Region__mdt").prefix("m00").fields([
            Field::text("DeveloperName"),
            Field::text("MasterLabel"),
            of(Percent, "Tax_Rate__c").sized(5, 2),
        ]),
        setting("Country_Code__c").field(Field::text("Dial_Code__c")),
        setting("App_Setting__c").fields([
            of(Reference, "SetupOwnerId"),
            of(Boolean, "Enabled__c"),
            of(Double, "Timeout__c").sized(18, 0),
        ]),
    ]
}

fn all_types() -> Object {
    let colours = ["Red", "Green", "Blue"];
    Object::new("AllTypes__c")
        .fields([
            Field::text("Text__c"),
            Field::text("Code__c").external_id().with(|code| code.case_sensitive = true),
            of(TextArea, "TextArea__c"),
            Field::long_text("LongText__c"),
            of(Email, "Email__c"),
            of(Phone, "Phone__c"),
            of(Url, "Url__c"),
            Field::picklist("Picklist__c", colours),
            Field::picklist("Restricted__c", ["Low", "Medium", "High"]).restricted(),
            of(MultiPicklist, "MultiPicklist__c")
                .with(|field| field.picklist_values = colours.map(Into::into).into()),
            of(Combobox, "Combobox__c"),
            of(EncryptedString, "Encrypted__c"),
            of(Boolean, "Checkbox__c"),
            of(Int, "Int__c"),
            of(Long, "Long__c"),
            of(Double, "Double__c"),
            of(Currency, "Currency__c"),
            of(Currency, "HighScale__c").with(|field| field.high_scale_number = true),
            of(Percent, "Percent__c").sized(5, 2),
            of(Date, "Date__c"),
            of(DateTime, "DateTime__c"),
            of(Time, "Time__c"),
            of(AnyType, "Any__c").read_only(),
            Field::reference("Account__c", ["Account"]).children("AllTypes__r"),
            of(Double, "Formula__c").formula(Formula::Times("Int__c".into(), 2.0)),
        ])
        .location("Location")
}

/// Thirty columns of the usual kinds, for benchmarks.
fn mixed() -> Object {
    Object::new("Mixed__c").fields([
        Field::reference("Account__c", ["Account"]).children("Mixed__r"),
        Field::reference("Contact__c", ["Contact"]),
        Field::reference("Reviewer__c", ["User"]),
        Field::text("Title__c"),
        Field::text("City__c"),
        Field::text("Reference__c"),
        Field::text("Campaign__c"),
        Field::long_text("Notes__c"),
        of(Email, "Email__c"),
        of(Phone, "Phone__c"),
        of(Url, "Website__c"),
        Field::picklist("Status__c", ["New", "In Progress", "On Hold", "Completed"]).restricted(),
        Field::picklist("Region__c", ["Americas", "Europe", "Asia Pacific"]),
        of(Boolean, "Active__c"),
        of(Int, "Quantity__c"),
        of(Int, "Visits__c"),
        of(Double, "Score__c").sized(18, 4),
        of(Double, "Weight__c"),
        of(Currency, "Amount__c"),
        of(Currency, "Cost__c"),
        of(Percent, "Discount__c").sized(5, 2),
        of(Date, "Start__c"),
        of(Date, "Due__c"),
        of(DateTime, "Reviewed__c"),
    ])
}

/// 700 fields, whose names together do not fit in a URL.
fn wide() -> Object {
    let mut wide = Object::new("Wide__c");
    let kinds = [String, Double, Date, Boolean, Currency, Int, DateTime].into_iter().cycle();
    let numbers = 1..=700 - wide.fields.len();
    wide.fields.extend(
        numbers
            .zip(kinds)
            .map(|(number, kind)| of(kind, &format!("Survey_Answer_Of_Number_{number:03}__c"))),
    );
    wide
}
