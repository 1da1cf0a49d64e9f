//! Which objects there are to sync.

use sf_metadata::{Metadata, ObjectSummary, SchemaOptions, SchemaSource};
use sf_soql::{Pattern, nearest};

use crate::source::READ_THROUGH;
use crate::{Result, Source, SyncOptions};

/// Objects that demand a filter which no lookup can satisfy, and that do not look like setup
/// objects.
const UNREADABLE: [&str; 4] =
    ["ContentHubItem", "NetworkUserHistoryRecent", "TopicAssignment", "Vote"];

/// Objects without a page layout or triggers that reports on business data nevertheless need.
const PLAIN_DATA: [&str; 9] = [
    "AccountContactRole",
    "Document",
    "EmailMessageRelation",
    "EventRelation",
    "Group",
    "OpportunityCompetitor",
    "RecordType",
    "TaskRelation",
    "UserRole",
];

/// Every queryable object with its schema, key and cursor, at 25 objects an API call. An object
/// that this user may list but not describe is left out.
pub async fn discover(metadata: &Metadata, types: &SchemaOptions) -> Result<Vec<Source>> {
    let objects = metadata.objects().await?;
    let queryable = objects.iter().filter(|object| object.queryable);
    let names: Vec<_> = queryable.map(|object| object.name.as_str()).collect();
    metadata.prefetch(&names, SchemaSource::Describe).await?;
    let mut sources = Vec::new();
    for name in names {
        if let Some(describe) = metadata.try_describe(name).await? {
            sources.push(
                Source::resolve(metadata, describe, &SyncOptions::default(), types, None).await?,
            );
        }
    }
    Ok(sources)
}

/// The names of the objects that hold the org's business data: all that can be queried, less Share,
/// Feed and setup objects, those that demand a filter, and those that match a name in `exclude`,
/// where `*` stands for any text.
pub async fn data_objects(metadata: &Metadata, exclude: &[String]) -> Result<Vec<String>> {
    let objects = metadata.with_max_age(std::time::Duration::ZERO).objects().await?;
    let names = || objects.iter().map(|object| object.name.as_str());
    // A slip of the pen would otherwise copy what the user meant to keep out.
    for name in exclude.iter().map(|name| name.trim()).filter(|name| !name.contains('*')) {
        if !names().any(|known| known.eq_ignore_ascii_case(name)) {
            let hint = nearest(name, names()).map(|near| format!("; did you mean {near}?"));
            return Err(crate::Error::Invalid(format!(
                "exclude names {name}, which is no object that this user can see{}",
                hint.unwrap_or_default()
            )));
        }
    }
    let glob = |text: &String| text.trim().to_lowercase().replace('_', r"\_").replace('*', "%");
    let patterns = exclude.iter().map(|text| Pattern::escaped(&glob(text), '\\'));
    let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
    let is_excluded = |name: &str| patterns.iter().any(|it| it.matches(&name.to_lowercase()));
    let wanted = objects.iter().filter(|object| holds_data(object) && !is_excluded(&object.name));
    Ok(wanted.map(|object| object.name.clone()).collect())
}

fn holds_data(object: &ObjectSummary) -> bool {
    let name = object.name.as_str();
    let demands_filter =
        UNREADABLE.contains(&name) || READ_THROUGH.iter().any(|(object, _)| *object == name);
    // Salesforce does not mark setup objects. They are the standard ones without triggers or
    // layouts.
    let is_business = object.custom
        || object.triggerable
        || object.replicateable && (object.layoutable || name.ends_with("History"))
        || PLAIN_DATA.contains(&name);
    let is_setup = !is_business || object.custom_setting || name.ends_with("__mdt");
    let is_companion = name.ends_with("Share") || name.ends_with("Feed");
    object.queryable && !is_setup && !is_companion && !demands_filter
}
