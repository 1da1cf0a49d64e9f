//! Starting an emulator, and logging in to it.

use std::{io, net::Ipv4Addr, path::PathBuf, sync::Arc};

use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::{Credentials, Org, Result, Switches, api, http, state::State};

/// The options of an [`Emulator`] that cannot change once it runs.
#[derive(Default)]
pub struct Builder {
    org: Option<Org>,
    org_id: Option<String>,
    mixed_rows: Option<u64>,
    switches: Switches,
    port: u16,
    tls: bool,
}

impl Builder {
    /// Serves this org in place of [`Org::demo`].
    pub fn org(self, org: Org) -> Self {
        Self { org: Some(org), ..self }
    }

    /// Sets the 18-character Id of the org.
    pub fn org_id(self, id: &str) -> Self {
        Self { org_id: Some(id.to_owned()), ..self }
    }

    /// Sets the size of the demo org's `Mixed__c`.
    pub fn mixed_rows(self, rows: u64) -> Self {
        Self { mixed_rows: Some(rows), ..self }
    }

    /// Changes switches from the start.
    pub fn configure(mut self, change: impl FnOnce(&mut Switches)) -> Self {
        change(&mut self.switches);
        self
    }

    /// Listens on this port in place of a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// Serves HTTPS, with a certificate from the authority in [`Emulator::certificate`].
    pub fn tls(self) -> Self {
        Self { tls: true, ..self }
    }

    /// Starts serving on `127.0.0.1`.
    pub fn start(self) -> io::Result<Emulator> {
        let mut org = self.org.map_or_else(Org::demo, Ok).map_err(io::Error::other)?;
        if let Some(rows) = self.mixed_rows {
            org.generate("Mixed__c", crate::Generated::rows(rows)).map_err(io::Error::other)?;
        }
        org.switches = Arc::new(self.switches);
        let (tls, certificate) =
            self.tls.then(http::new_tls).transpose().map_err(io::Error::other)?.unzip();
        let socket = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, self.port))?;
        socket.set_nonblocking(true)?;
        let url = format!("{}://{}", if self.tls { "https" } else { "http" }, socket.local_addr()?);
        let credentials = Credentials::new(self.org_id.as_deref().unwrap_or("00D000000000001EAA"));
        let state = Arc::new(State::new(url, credentials, org));
        let folder = tempfile::Builder::new().prefix("sf-emulator").tempdir()?;

        let runtime = tokio::runtime::Builder::new_multi_thread()
            .thread_name("sf-emulator")
            .enable_all()
            .build()?;
        let socket = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(socket)?
        };
        runtime.spawn(http::serve(Arc::clone(&state), socket, tls));
        Ok(Emulator {
            controls: crate::Controls { state },
            certificate,
            folder,
            runtime: Some(runtime),
        })
    }
}

/// A Salesforce org on loopback. It has its own threads, so it serves blocking and async code
/// alike, and it stops when dropped.
pub struct Emulator {
    controls: crate::Controls,
    certificate: Option<String>,
    folder: TempDir,
    runtime: Option<Runtime>,
}

impl Emulator {
    /// Serves the demo org on a free port.
    pub fn start() -> io::Result<Self> {
        Self::builder().start()
    }

    /// Options for a new emulator.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The login URL, which is the instance URL too.
    pub fn url(&self) -> &str {
        &self.state.url
    }

    /// What the org accepts at login.
    pub fn credentials(&self) -> &Credentials {
        &self.state.credentials
    }

    /// Client options for the refresh-token flow, with a token file that goes with the emulator.
    pub fn options(&self) -> Vec<(&'static str, String)> {
        let credentials = self.credentials();
        vec![
            ("login_url", self.url().to_owned()),
            ("client_id", credentials.client_id.clone()),
            ("client_secret", credentials.client_secret.clone()),
            ("refresh_token", credentials.refresh_token.clone()),
            ("token_file", self.token_file().display().to_string()),
        ]
    }

    /// The same as `SF_*` variables.
    pub fn env(&self) -> Vec<(String, String)> {
        self.options()
            .into_iter()
            .map(|(name, value)| (format!("SF_{}", name.to_uppercase()), value))
            .collect()
    }

    /// A path for a client's token store, in a folder that is removed with the emulator.
    pub fn token_file(&self) -> PathBuf {
        self.folder.path().join("tokens.json")
    }

    /// The credentials as an sfdx auth URL.
    pub fn auth_url(&self) -> String {
        let Credentials { client_id, client_secret, refresh_token, .. } = self.credentials();
        format!(
            "force://{client_id}:{client_secret}:{refresh_token}@{}",
            self.url().trim_start_matches("https://")
        )
    }

    /// Opens a session without a login request.
    pub fn access_token(&self) -> String {
        self.state.sessions.lock().open(self.credentials(), self.state.now())
    }

    /// The RSA key that the JWT flow accepts, as PKCS#8 PEM.
    pub fn jwt_private_key(&self) -> Result<String> {
        Ok(api::jwt_key()?.serialize_pem())
    }

    /// Every secret that the org accepts or has issued.
    pub fn secrets(&self) -> Vec<String> {
        let Credentials { client_secret, password, security_token, .. } =
            self.credentials().clone();
        [self.state.sessions.lock().issued.clone(), vec![client_secret, password, security_token]]
            .concat()
    }

    /// With TLS, the PEM certificate that a client must trust.
    pub fn certificate(&self) -> Option<&str> {
        self.certificate.as_deref()
    }
}

impl std::ops::Deref for Emulator {
    type Target = crate::Controls;

    fn deref(&self) -> &Self::Target {
        &self.controls
    }
}

impl Drop for Emulator {
    fn drop(&mut self) {
        // Waiting for the threads would panic inside a test's own runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
