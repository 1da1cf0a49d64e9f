//! The library's table of settings, for SET.

use salesforce_arrow::{Setting, SettingType, Settings};

use crate::bridge::ffi::{Host, Kind, Scalar, SettingSpec};
use crate::error::{Error, Result};

pub fn specs() -> Vec<SettingSpec> {
    let defaults = Settings::default();
    let spec = |setting: &Setting| SettingSpec {
        name: setting.name.to_owned(),
        description: setting.description.to_owned(),
        kind: match setting.setting_type() {
            SettingType::Boolean => Kind::Boolean,
            SettingType::Integer => Kind::Integer,
            SettingType::Text => Kind::Text,
        },
        initial: setting.get(&defaults),
    };
    Setting::ALL.iter().map(spec).collect()
}

/// Refuses a value that the setting at this position of [`specs`] cannot take.
pub fn check(index: usize, value: &Scalar) -> Result<()> {
    let setting = Setting::ALL.get(index).ok_or_else(|| Error::binder("unknown setting"))?;
    Ok(setting.set(&mut Settings::default(), &value.text)?)
}

pub fn current(host: &Host) -> Result<Settings> {
    let mut settings = Settings::default();
    for setting in Setting::ALL {
        setting.set(&mut settings, &host.setting(setting.name)?)?;
    }
    Ok(settings)
}
