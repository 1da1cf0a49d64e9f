//! The standard objects of the demo org, each with its best-known fields.

use crate::{Field, Formula, Kind, Kind::*, Object};

fn of(kind: Kind, name: &str) -> Field {
    Field::new(name, kind)
}

fn text(name: &str, length: u32) -> Field {
    Field::text(name).with(|field| field.length = length)
}

/// An object whose rows have an owner.
fn owned(name: &str, prefix: &str) -> Object {
    let owner = Field::reference("OwnerId", ["User"])
        .required()
        .with(|owner| owner.defaulted_on_create = true);
    Object::new(name).prefix(prefix).field(owner)
}

fn person(object: Object) -> Object {
    let name = Field::text("Name").read_only().with(|name| {
        name.formula = Some(Formula::Join(vec!["FirstName".into(), "LastName".into()]));
    });
    let email = of(Email, "Email").with(|email| email.id_lookup = true);
    object.fields([
        name,
        text("FirstName", 40),
        text("LastName", 80).required(),
        email,
        of(Phone, "Phone"),
        text("Title", 128),
    ])
}

fn cascading(field: Field) -> Field {
    field.with(|field| field.cascade_delete = true)
}

fn external_id() -> Field {
    text("External_Id__c", 40).external_id()
}

pub(super) fn objects() -> Vec<Object> {
    [sales(), service(), files(), system()].concat()
}

fn sales() -> Vec<Object> {
    let stages = ["Prospecting", "Qualification", "Negotiation", "Closed Won", "Closed Lost"];
    vec![
        person(Object::new("User").prefix("005").without("IsDeleted"))
            .fields([
                text("Username", 80).required(),
                text("Alias", 8),
                of(Boolean, "IsActive"),
                Field::reference("ManagerId", ["User"]),
            ])
            .with(|user| user.deletable = false),
        owned("Account", "001")
            .fields([
                Field::text("Name").required(),
                Field::picklist(
                    "Type",
                    ["Prospect", "Customer - Direct", "Customer - Channel", "Partner"],
                ),
                Field::picklist(
                    "Industry",
                    ["Technology", "Energy", "Banking", "Retail", "Education"],
                ),
                Field::picklist("Rating", ["Hot", "Warm", "Cold"]).restricted(),
                Field::reference("ParentId", ["Account"]).children("ChildAccounts"),
                of(Currency, "AnnualRevenue").sized(18, 0),
                of(Int, "NumberOfEmployees").with(|field| field.digits = 8),
                of(Phone, "Phone"),
                of(Url, "Website"),
                Field::long_text("Description"),
                of(Boolean, "Active__c"),
                external_id(),
            ])
            .address("Billing")
            .with(|account| account.record_types = vec!["Business".into(), "Public Sector".into()]),
        person(owned("Contact", "003"))
            .fields([
                Field::reference("AccountId", ["Account"]).children("Contacts"),
                Field::reference("ReportsToId", ["Contact"]),
                of(Date, "Birthdate"),
                of(Boolean, "DoNotCall"),
                Field::long_text("Description"),
                Field::text("Account_Name__c").formula(Formula::Copy("Account.Name".into())),
                external_id(),
            ])
            .address("Mailing"),
        owned("Opportunity", "006").fields([
            text("Name", 120).required(),
            Field::reference("AccountId", ["Account"]).children("Opportunities"),
            Field::picklist("StageName", stages).restricted().required(),
            Field::picklist("Type", ["New Customer", "Existing Customer"]),
            of(Currency, "Amount"),
            of(Percent, "Probability").sized(3, 0),
            of(Date, "CloseDate").required(),
            of(Boolean, "IsClosed").read_only(),
            of(Boolean, "IsWon").read_only(),
            external_id(),
        ]),
        person(owned("Lead", "00Q"))
            .fields([
                Field::text("Company").required(),
                Field::picklist("Status", ["Open", "Working", "Qualified", "Unqualified"]),
                of(Boolean, "IsConverted"),
                external_id(),
            ])
            .address(""),
        Object::new("CampaignMember")
            .prefix("00v")
            .fields([
                Field::reference("ContactId", ["Contact"]).children("CampaignMembers"),
                Field::picklist("Status", ["Sent", "Responded"]),
            ])
            .with(|member| member.recycle_bin = false),
    ]
}

fn service() -> Vec<Object> {
    vec![
        owned("Case", "500").without("Name").fields([
            text("CaseNumber", 30).read_only().with(|number| number.auto_number = true),
            Field::text("Subject"),
            Field::picklist("Status", ["New", "Working", "Escalated", "Closed"]),
            Field::picklist("Priority", ["High", "Medium", "Low"]),
            Field::reference("AccountId", ["Account"]).children("Cases"),
            Field::reference("ContactId", ["Contact"]).children("Cases"),
            of(Boolean, "IsClosed").read_only(),
            of(DateTime, "ClosedDate").read_only(),
            Field::long_text("Description"),
        ]),
        owned("Task", "00T").without("Name").fields([
            of(Combobox, "Subject"),
            Field::picklist("Status", ["Not Started", "In Progress", "Completed"]),
            Field::reference("WhoId", ["Contact", "Lead"]).children("Tasks"),
            Field::reference("WhatId", ["Account", "Case", "Opportunity"]).children("Tasks"),
            of(Date, "ActivityDate").with(|date| date.aggregatable = false),
            of(Int, "CallDurationInSeconds"),
            of(Boolean, "IsArchived").read_only(),
        ]),
        Object::new("CaseStatus")
            .prefix("01J")
            .without("Name")
            .without("IsDeleted")
            .fields([Field::text("MasterLabel"), of(Int, "SortOrder"), of(Boolean, "IsClosed")])
            .read_only()
            .with(|status| status.bulk = false),
    ]
}

fn files() -> Vec<Object> {
    let document = || cascading(Field::reference("ContentDocumentId", ["ContentDocument"]));
    vec![
        owned("Attachment", "00P").fields([
            Field::text("Name").required(),
            cascading(
                Field::reference("ParentId", ["Account", "Case", "Contact"])
                    .children("Attachments")
                    .required(),
            ),
            text("ContentType", 120),
            of(Int, "BodyLength").read_only(),
            of(Base64, "Body").required(),
        ]),
        owned("ContentDocument", "069")
            .without("Name")
            .field(Field::text("Title"))
            .with(|document| document.createable = false),
        owned("ContentVersion", "068")
            .without("Name")
            .fields([
                Field::text("Title"),
                text("PathOnClient", 500),
                document().children("ContentVersions"),
                of(Int, "ContentSize").read_only(),
                of(Base64, "VersionData").with(|data| data.updateable = false),
            ])
            .with(|version| version.deletable = false),
        Object::new("ContentDocumentLink")
            .prefix("06A")
            .without("Name")
            .without("CreatedDate")
            .without("LastModifiedDate")
            .fields([
                document().children("ContentDocumentLinks").required(),
                Field::reference("LinkedEntityId", ["Account", "Case", "Contact", "User"])
                    .children("ContentDocumentLinks")
                    .required(),
                Field::picklist("ShareType", ["V", "C", "I"]).restricted(),
            ])
            .with(|link| {
                link.required_filter =
                    ["Id", "ContentDocumentId", "LinkedEntityId"].map(Into::into).into()
            }),
    ]
}

fn system() -> Vec<Object> {
    vec![
        Object::new("AccountHistory")
            .prefix("017")
            .without("Name")
            .without("LastModifiedDate")
            .without("SystemModstamp")
            .fields([
                Field::reference("AccountId", ["Account"]).children("Histories"),
                Field::picklist("Field", ["Name", "Rating", "AnnualRevenue", "Active__c"]),
                of(AnyType, "OldValue"),
                of(AnyType, "NewValue"),
            ])
            .read_only(),
        Object::bare("AccountShare")
            .prefix("00r")
            .fields([
                Field::reference("AccountId", ["Account"]).children("Shares"),
                Field::text("RowCause"),
                of(DateTime, "LastModifiedDate").read_only(),
            ])
            .with(|share| share.replicateable = false),
        Object::bare("LoginHistory")
            .prefix("0Ya")
            .fields([
                Field::reference("UserId", ["User"]),
                of(DateTime, "LoginTime"),
                Field::text("Status"),
            ])
            .read_only()
            .with(|history| history.replicateable = false),
        Object::bare("AccountChangeEvent")
            .field(Field::text("ReplayId"))
            .read_only()
            .with(|event| (event.queryable, event.replicateable) = (false, false)),
    ]
}
