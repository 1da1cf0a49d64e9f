//! The platform's trust store, read while the first handshake is on its way.

use std::{
    sync::{Arc, Once, OnceLock},
    thread,
};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, OtherError, SignatureScheme,
    client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
    crypto::{CryptoProvider, aws_lc_rs},
    pki_types::{CertificateDer, ServerName, UnixTime},
};
use rustls_platform_verifier::Verifier;

pub(crate) fn tls() -> Result<ClientConfig, Error> {
    let installed = CryptoProvider::get_default().cloned();
    let provider = installed.unwrap_or_else(|| aws_lc_rs::default_provider().into());
    let store =
        Store { provider: provider.clone(), verifier: Arc::default(), reading: Once::new() };
    let builder =
        ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let mut config = builder?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(store))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".into()];
    Ok(config)
}

/// Leaves every check to the platform's verifier.
#[derive(Debug)]
struct Store {
    provider: Arc<CryptoProvider>,
    verifier: Arc<OnceLock<Result<Verifier, Error>>>,
    reading: Once,
}

impl Store {
    /// A store that cannot be read trusts no certificate, so nothing is tried again.
    fn verifier(&self) -> Result<&Verifier, Error> {
        let verifier = self.verifier.get_or_init(|| Verifier::new(self.provider.clone())).as_ref();
        verifier
            .map_err(|cause| CertificateError::Other(OtherError(Arc::new(cause.clone()))).into())
    }
}

impl ServerCertVerifier for Store {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.verifier()?.verify_server_cert(certificate, intermediates, name, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.verifier()?.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        // This is asked as a handshake begins, and reading takes less than its round trip. Without
        // the thread, the first check does it.
        self.reading.call_once(|| {
            let (verifier, provider) = (self.verifier.clone(), self.provider.clone());
            let read = move || verifier.get_or_init(|| Verifier::new(provider)).is_ok();
            thread::Builder::new().spawn(read).ok();
        });
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
