//! Loads `rows.json`, in which `@Account.3` stands for the Id of the third account.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde_json::{Map, Value as Json};

use crate::{
    Org, Result, Visibility,
    org::{HOME_INSTANCE, Id},
};

pub(super) fn fill(org: &mut Org) -> Result<()> {
    let objects: BTreeMap<String, Vec<Map<String, Json>>> =
        serde_json::from_str(include_str!("rows.json"))?;
    let start = org.now;
    for (object, rows) in objects {
        let owned = org.object(&object)?.find("OwnerId").is_some();
        for (mut row, position) in rows.into_iter().zip(0..) {
            if owned {
                row.entry("OwnerId").or_insert("@User.1".into());
            }
            row.values_mut().for_each(|value| resolve(org, value));
            let deleted = row.remove("IsDeleted").is_some();
            org.now = start + TimeDelta::seconds(position * 1_000_003);
            let id = org.insert(&object, row.into())?;
            if deleted {
                org.delete(&id)?;
            }
        }
    }
    org.now = start;
    let others_file = id_of(org, "@ContentVersion.3").unwrap_or_default();
    org.set_visibility(&others_file, Visibility::OnlyById)
}

fn resolve(org: &Org, value: &mut Json) {
    if let Some(id) = value.as_str().and_then(|text| id_of(org, text)) {
        *value = id.into();
    }
}

fn id_of(org: &Org, reference: &str) -> Option<String> {
    let (object, serial) = reference.strip_prefix('@')?.split_once('.')?;
    Some(
        Id::new(&org.object(object).ok()?.key_prefix, HOME_INSTANCE, serial.parse().ok()?)
            .to_string(),
    )
}
