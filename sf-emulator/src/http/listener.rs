//! Accepts connections, with or without TLS.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use axum::{extract::connect_info::Connected, serve::IncomingStream};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::TcpListener,
    task::JoinSet,
};
use tokio_rustls::{
    TlsAcceptor,
    rustls::{ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer},
};

use crate::state::State;

/// A server certificate for loopback from a new authority, and that authority's certificate as PEM.
pub(crate) fn new_tls() -> Result<(TlsAcceptor, String), Box<dyn std::error::Error + Send + Sync>> {
    let mut authority = CertificateParams::default();
    authority.distinguished_name.push(DnType::CommonName, "sf-emulator authority");
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

    let mut server = CertificateParams::new(["127.0.0.1".to_owned(), "localhost".to_owned()])?;
    server.use_authority_key_identifier_extension = true;
    server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    let key = KeyPair::generate()?;
    let chain = vec![server.signed_by(&key, &authority)?.der().clone()];
    let config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, PrivateKeyDer::Pkcs8(key.serialize_der().into()))?;
    Ok((Arc::new(config).into(), authority.pem()))
}

pub(super) trait Socket: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Socket for T {}

/// Lives as long as one connection does.
pub(super) struct Connection {
    state: Arc<State>,
    used: AtomicBool,
}

impl Connection {
    /// True for the connection's first request only.
    pub(super) fn is_new(&self) -> bool {
        !self.used.swap(true, Relaxed)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.state.open_connections.fetch_sub(1, Relaxed);
    }
}

#[derive(Clone)]
pub(super) struct Peer(pub(super) Arc<Connection>);

impl std::fmt::Debug for Peer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Peer")
    }
}

impl Connected<IncomingStream<'_, Listener>> for Peer {
    fn connect_info(stream: IncomingStream<'_, Listener>) -> Self {
        stream.remote_addr().clone()
    }
}

pub(super) struct Listener {
    pub(super) state: Arc<State>,
    pub(super) tcp: TcpListener,
    pub(super) tls: Option<TlsAcceptor>,
    pub(super) handshakes: JoinSet<io::Result<Box<dyn Socket>>>,
}

impl axum::serve::Listener for Listener {
    type Io = Box<dyn Socket>;
    type Addr = Peer;

    async fn accept(&mut self) -> (Self::Io, Peer) {
        let socket: Self::Io = loop {
            tokio::select! {
                (tcp, _) = axum::serve::Listener::accept(&mut self.tcp) => {
                    let _ = tcp.set_nodelay(true);
                    let Some(tls) = self.tls.clone() else { break Box::new(tcp) };
                    self.handshakes.spawn(async move { Ok(Box::new(tls.accept(tcp).await?) as _) });
                }
                Some(handshake) = self.handshakes.join_next() => {
                    if let Ok(Ok(socket)) = handshake {
                        break socket;
                    }
                }
            }
        };
        self.state.open_connections.fetch_add(1, Relaxed);
        let connection = Connection { state: Arc::clone(&self.state), used: false.into() };
        (socket, Peer(Arc::new(connection)))
    }

    fn local_addr(&self) -> io::Result<Peer> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
