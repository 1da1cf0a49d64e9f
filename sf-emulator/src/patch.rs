use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value as Json;

use crate::Result;

/// A copy of `base` with the keys of the JSON object `patch` replaced.
pub(crate) fn patched<T: Serialize + DeserializeOwned>(base: &T, patch: &Json) -> Result<T> {
    let mut merged = serde_json::to_value(base)?;
    let patch: serde_json::Map<String, Json> = serde_json::from_value(patch.clone())?;
    if let Some(keys) = merged.as_object_mut() {
        keys.extend(patch);
    }
    Ok(serde_json::from_value(merged)?)
}
