//! Describe Global and the describe of an object.

use chrono::{DateTime, Utc};
use serde_json::{Value as Json, json};

use crate::{
    Error, Field, Kind, Object, Org, Result,
    http::{Reply, Request},
    org::{HOME_INSTANCE, Id},
    query::NAME_OBJECT,
};

pub(super) fn global(org: &Org, request: &Request) -> Reply {
    let changed = org.tables.iter().map(|table| table.schema_changed).max().unwrap_or_default();
    unless_unchanged(org, request, changed, || {
        let objects: Json =
            org.tables.iter().map(|table| summary(&table.object, &request.base())).collect();
        json!({ "encoding": "UTF-8", "maxBatchSize": 200, "sobjects": objects })
    })
}

pub(super) fn object(org: &Org, request: &Request) -> Result<Reply> {
    let (object, changed) = match org.find(request.segment(1)) {
        Some(table) => (&table.object, table.schema_changed),
        None if request.segment(1).eq_ignore_ascii_case("Name") => {
            (&*NAME_OBJECT, DateTime::default())
        }
        None => return Err(Error::not_found()),
    };
    Ok(unless_unchanged(org, request, changed, || {
        let mut describe = summary(object, &request.base());
        describe["fields"] = object.fields.iter().map(field).collect();
        describe["childRelationships"] = child_relationships(org, object);
        describe["recordTypeInfos"] = record_types(object, &request.base());
        for list in ["actionOverrides", "namedLayoutInfos", "supportedScopes"] {
            describe[list] = json!([]);
        }
        let absent = "defaultImplementation extendedBy extendsInterfaces implementedBy \
            implementsInterfaces listviewable lookupLayoutable networkScopeFieldName";
        absent.split(' ').for_each(|key| describe[key] = Json::Null);
        describe["compactLayoutable"] = describe["layoutable"].clone();
        describe["searchLayoutable"] = describe["layoutable"].clone();
        describe["sobjectDescribeOption"] = "FULL".into();
        describe
    }))
}

fn unless_unchanged(
    org: &Org,
    request: &Request,
    changed: DateTime<Utc>,
    body: impl FnOnce() -> Json,
) -> Reply {
    let since = request
        .header("if-modified-since")
        .and_then(|date| DateTime::parse_from_rfc2822(date).ok());
    if since.is_some_and(|since| changed <= since || !org.switches.describe_notices_changes) {
        return Reply::empty(304);
    }
    Reply::json(200, &body())
        .header("last-modified", changed.min(org.now).format("%a, %d %b %Y %H:%M:%S GMT"))
}

fn summary(object: &Object, base: &str) -> Json {
    let url = format!("{base}/sobjects/{}", object.name);
    let business = object.updateable && !object.custom_setting && !object.name.ends_with("Share");
    let mut summary = json!({
        "name": object.name,
        "label": object.label,
        "labelPlural": format!("{}s", object.label),
        "keyPrefix": Some(&object.key_prefix).filter(|prefix| !prefix.is_empty()),
        "custom": object.is_custom(),
        "customSetting": object.custom_setting,
        "queryable": object.queryable,
        "retrieveable": object.queryable,
        "replicateable": object.replicateable,
        "createable": object.createable,
        "updateable": object.updateable,
        "deletable": object.deletable,
        "undeletable": object.deletable && object.recycle_bin,
        "layoutable": business,
        "triggerable": business,
        "searchable": object.createable,
        "associateEntityType": null,
        "associateParentEntity": null,
        "urls": {
            "sobject": url,
            "describe": format!("{url}/describe"),
            "rowTemplate": format!("{url}/{{ID}}"),
        },
    });
    let unset = "activateable deepCloneable deprecatedAndHidden feedEnabled hasSubtypes \
        isInterface isSubtype mergeable mruEnabled";
    unset.split(' ').for_each(|key| summary[key] = false.into());
    let associate = ["History", "Share", "Feed", "ChangeEvent"]
        .into_iter()
        .find_map(|kind| Some((kind, object.name.strip_suffix(kind)?)));
    if let Some((kind, parent)) = associate.filter(|(_, parent)| *parent != "Login") {
        summary["associateEntityType"] = kind.into();
        summary["associateParentEntity"] =
            if parent.ends_with("__") { format!("{parent}c") } else { parent.to_owned() }.into();
    }
    summary
}

fn field(field: &Field) -> Json {
    let mut json = json!(field);
    if let Some(members) = json.as_object_mut() {
        members.remove("formula");
        members.remove("childRelationshipName");
    }
    let entry = |value| {
        json!({
            "active": true,
            "defaultValue": false,
            "label": value,
            "validFor": null,
            "value": value,
        })
    };
    json["picklistValues"] = field.picklist_values.iter().map(entry).collect();
    json["byteLength"] = (field.length * if field.kind.is_id() { 1 } else { 3 }).into();
    json["calculatedFormula"] =
        field.formula.as_ref().filter(|_| field.calculated).map(|formula| formula.source()).into();
    json["custom"] = field.is_custom().into();
    json["nameField"] = (field.name == "Name").into();
    json["namePointing"] = field.is_polymorphic().into();
    json["polymorphicForeignKey"] = field.is_polymorphic().into();
    json["permissionable"] = field.nillable.into();
    json["defaultValue"] = (field.kind == Kind::Boolean).then_some(false).into();
    json["extraTypeInfo"] = (field.kind == Kind::TextArea).then_some("plaintextarea").into();
    json["soapType"] = soap_type(field.kind).into();
    let unset = "aiPredictionField dependentPicklist deprecatedAndHidden displayLocationInDecimal \
        formulaTreatNullNumberAsZero htmlFormatted queryByDistance restrictedDelete \
        searchPrefilterable writeRequiresMasterRead";
    unset.split(' ').for_each(|key| json[key] = false.into());
    let absent = "controllerName defaultValueFormula filteredLookupInfo inlineHelpText mask \
        maskType referenceTargetField relationshipOrder";
    absent.split(' ').for_each(|key| json[key] = Json::Null);
    json
}

pub(super) fn soap_type(kind: Kind) -> &'static str {
    match kind {
        Kind::Id | Kind::Reference => "tns:ID",
        Kind::Boolean => "xsd:boolean",
        Kind::Int => "xsd:int",
        Kind::Long => "xsd:long",
        Kind::Double | Kind::Currency | Kind::Percent => "xsd:double",
        Kind::Date => "xsd:date",
        Kind::DateTime => "xsd:dateTime",
        Kind::Time => "xsd:time",
        Kind::Base64 => "xsd:base64Binary",
        Kind::AnyType => "xsd:anyType",
        Kind::Address => "urn:address",
        Kind::Location => "urn:location",
        _ => "xsd:string",
    }
}

fn child_relationships(org: &Org, object: &Object) -> Json {
    let each = org.lookups_to(&object.name).map(|(child, lookup)| {
        json!({
            "cascadeDelete": lookup.cascade_delete,
            "childSObject": org.tables[child].object.name,
            "deprecatedAndHidden": false,
            "field": lookup.name,
            "junctionIdListNames": [],
            "junctionReferenceTo": [],
            "relationshipName": lookup.child_relationship_name,
            "restrictedDelete": false,
        })
    });
    each.collect()
}

fn record_types(object: &Object, base: &str) -> Json {
    let own = (1..)
        .zip(&object.record_types)
        .map(|(serial, name)| (Id::new("012", HOME_INSTANCE, serial), name.as_str()));
    let master = (Id::new("012", b"000", 0), "Master");
    let each = own.chain([master]).enumerate().map(|(position, (id, name))| {
        json!({
            "active": true,
            "available": true,
            "defaultRecordTypeMapping": position == 0,
            "developerName": name.replace(' ', "_"),
            "master": name == "Master",
            "name": name,
            "recordTypeId": id.as_str(),
            "urls": { "layout": format!("{base}/sobjects/{}/describe/layouts/{id}", object.name) },
        })
    });
    each.collect()
}
