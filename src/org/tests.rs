use sf_emulator::{Emulator, Route};

use crate::{ConnectionOption, Org, OrgBuilder, Setting, Settings, Transport};

type Pairs = Vec<(String, String)>;

/// The variables of every flow, the one with the highest precedence first.
fn flows(emulator: &Emulator) -> Vec<(&'static str, Pairs)> {
    let it = emulator.credentials();
    let pairs = |pairs: &[(&str, &str)]| {
        pairs.iter().map(|(name, value)| (format!("SF_{name}"), (*value).into())).collect()
    };
    vec![
        ("refresh_token", pairs(&[("REFRESH_TOKEN", &it.refresh_token)])),
        ("refresh_token", pairs(&[("SFDX_AUTH_URL", &emulator.auth_url())])),
        ("urn", pairs(&[("JWT_KEY", &emulator.jwt_private_key().unwrap())])),
        ("password", pairs(&[("PASSWORD", &it.password), ("SECURITY_TOKEN", &it.security_token)])),
        (
            "",
            pairs(&[("ACCESS_TOKEN", &emulator.access_token()), ("INSTANCE_URL", emulator.url())]),
        ),
        (
            "client_credentials",
            pairs(&[
                ("LOGIN_URL", emulator.url()),
                ("CLIENT_ID", &it.client_id),
                ("CLIENT_SECRET", &it.client_secret),
                ("USERNAME", &it.username),
                ("TOKEN_FILE", emulator.token_file().to_str().unwrap()),
            ]),
        ),
    ]
}

fn all_variables(emulator: &Emulator) -> Pairs {
    flows(emulator).into_iter().flat_map(|(_, variables)| variables).collect()
}

/// The start of the login's `grant_type`, or nothing if no login was needed.
async fn grant_type(emulator: &Emulator, builder: OrgBuilder) -> String {
    emulator.clear_log();
    let shown = format!("{builder:?}");
    let org = builder.build().unwrap();
    org.metadata().describe("User").await.unwrap();
    let shown = format!("{shown} {org:?}");
    assert!(
        !emulator.secrets().iter().any(|secret| shown.contains(secret))
            && !shown.contains("PRIVATE KEY"),
        "{shown}"
    );
    let login = emulator.requests().into_iter().find(|request| request.route == Route::Token);
    login.map_or_else(String::new, |login| {
        login.body.split(['=', '&', '%']).nth(1).unwrap().to_owned()
    })
}

#[tokio::test]
async fn variables_choose_a_flow_in_the_documented_order() {
    let emulator = Emulator::start().unwrap();
    let flows = flows(&emulator);
    for (index, (expected, _)) in flows.iter().enumerate() {
        let variables = flows[index..].iter().flat_map(|(_, variables)| variables.clone());
        assert_eq!(
            grant_type(&emulator, Org::builder().env().variables(variables)).await,
            *expected
        );
    }
}

#[tokio::test]
async fn a_named_flow_or_a_given_option_beats_the_order() {
    let emulator = Emulator::start().unwrap();
    let builder = || Org::builder().variables(all_variables(&emulator));
    assert_eq!(grant_type(&emulator, builder().option("AUTH_SOURCE", "JWT")).await, "urn");
    assert_eq!(
        grant_type(&emulator, builder().option("auth_source", "env")).await,
        "refresh_token"
    );
    let password = &emulator.credentials().password;
    assert_eq!(
        grant_type(&emulator, builder().env().option("password", password)).await,
        "password"
    );
    let named =
        [all_variables(&emulator), vec![("SF_AUTH_SOURCE".into(), "client_credentials".into())]]
            .concat();
    assert_eq!(
        grant_type(&emulator, Org::builder().env().variables(named)).await,
        "client_credentials"
    );
}

#[test]
fn variables_are_not_read_unless_asked_for_and_never_allow_writes() {
    let emulator = Emulator::start().unwrap();
    let variables =
        [all_variables(&emulator), vec![("SF_ALLOW_WRITES".into(), "true".into())]].concat();
    let builder = || Org::builder().variables(variables.clone());
    assert!(
        builder().build().is_err()
            && builder().env().option("auth_source", "options").build().is_err()
    );
    assert!(builder().env().build().unwrap().client().require_writes().is_err());
    assert!(builder().env().allow_writes(true).build().unwrap().client().require_writes().is_ok());
}

#[test]
fn a_bad_option_is_named_and_its_value_is_not_repeated() {
    let emulator = Emulator::start().unwrap();
    let names = "auth_source login_url org_id api_version proxy_url connect_timeout_s max_in_flight allow_writes query_mode transport bulk_chunks";
    let malformed = names.split(' ').map(|name| (name, "marker", name));
    let others = [
        ("bulk_chunks", "9", "from 1 to 8"),
        ("refresh_token", " ", "missing option refresh_token (variable SF_REFRESH_TOKEN)"),
        ("refersh_token", "marker", "did you mean refresh_token?"),
        ("auth_source", "sfdx_url", "SF_SFDX_AUTH_URL"),
    ];
    for (name, value, expected) in malformed.chain(others) {
        let builder =
            Org::builder().variables(Pairs::new()).options(emulator.options()).option(name, value);
        let message = builder.build().unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains("marker"), "{message}");
    }
    assert!(emulator.requests().is_empty());
}

#[test]
fn the_connections_own_options_outlast_a_change_of_settings() {
    let emulator = Emulator::start().unwrap();
    let org =
        Org::builder().options(emulator.options()).option("transport", "Bulk").build().unwrap();
    let mut settings = Settings::default();
    [("sf_force_transport", "rest"), ("sf_retry_max", "2")]
        .iter()
        .for_each(|(name, value)| settings.set(name, value).unwrap());
    let org = org.with_settings(settings);
    assert_eq!(
        (org.settings().read.transport, org.client().policy().max_attempts),
        (Transport::Bulk, 2)
    );
}

/// The settings of writes have a table and a page of their own.
fn read_settings() -> impl Iterator<Item = &'static Setting> {
    Setting::ALL.iter().filter(|setting| !setting.name.starts_with("sf_write_"))
}

#[test]
fn each_setting_changes_its_own_member_and_no_other() {
    for setting in read_settings() {
        let (defaults, mut settings) = (Settings::default(), Settings::default());
        assert!(
            setting.set(&mut settings, "nonsense").unwrap_err().to_string().contains(setting.name)
        );
        let others = ["TRUE", "false", "2", "BULK", "queryall", "tooling", "parent", "timestamptz"];
        let changed = others
            .iter()
            .find(|value| setting.set(&mut settings, value).is_ok() && settings != defaults)
            .unwrap();
        assert!(setting.get(&settings).eq_ignore_ascii_case(changed));
        let differing = Setting::ALL.iter().filter(|it| it.get(&settings) != it.get(&defaults));
        assert_eq!(differing.map(|it| it.name).collect::<Vec<_>>(), [setting.name]);
    }
}

#[test]
fn a_number_outside_its_range_acts_as_the_nearer_end() {
    let mut settings = Settings::default();
    for (name, value) in
        [("sf_retry_max", "-5"), ("SF_BULK_CHUNKS", "1000"), ("sf_relationship_depth", "9")]
    {
        settings.set(name, value).unwrap();
    }
    assert_eq!(
        (
            settings.policy.max_attempts,
            settings.read.bulk_chunks,
            settings.read.schema.parent_depth
        ),
        (1, 8, 5)
    );
}

#[test]
fn the_manual_lists_every_option_and_every_default() {
    let page = |name| {
        std::fs::read_to_string(format!("{}/docs/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    for option in ConnectionOption::ALL {
        let variable = option.variable.map_or("none".into(), |name| format!("`{name}`"));
        assert!(
            page("connecting").contains(&format!("| `{}` | {variable} |", option.name)),
            "{}",
            option.name
        );
    }
    for setting in read_settings() {
        let row = format!("| `{}` | `{}` |", setting.name, setting.get(&Settings::default()));
        assert!(page("sql-reference").contains(&row), "{row}");
    }
}
