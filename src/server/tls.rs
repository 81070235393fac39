//! The server's side of TLS.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

/// The PEM files of a certificate chain and its private key.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Identity {
    pub(super) fn acceptor(&self) -> Result<TlsAcceptor> {
        let unreadable =
            |path: &Path, what| format!("{} holds no {what} in PEM form", path.display());
        let chain = CertificateDer::pem_file_iter(&self.certificate)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain = chain.with_context(|| unreadable(&self.certificate, "certificate"))?;
        ensure!(!chain.is_empty(), unreadable(&self.certificate, "certificate"));
        let key = PrivateKeyDer::from_pem_file(&self.key)
            .with_context(|| unreadable(&self.key, "private key"))?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but is light to build")]
        let mut config = rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .context("the TLS key does not go with the certificate")?;
        // tonic's own TLS offers only h2, which would shut out health checks and scrapers.
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok(TlsAcceptor::from(Arc::new(config)))
    }
}
