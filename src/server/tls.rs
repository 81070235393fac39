//! The server's side of TLS.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use tokio_rustls::TlsAcceptor;

use crate::trust::read_certificates;

/// The PEM files of a certificate chain and its private key.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

impl Identity {
    pub(super) fn acceptor(&self) -> Result<TlsAcceptor> {
        let chain =
            read_certificates(&self.certificate).map_err(|why| anyhow!("--tls-cert {why}"))?;
        let key = PrivateKeyDer::from_pem_file(&self.key).map_err(|why| {
            anyhow!("--tls-key {}: {why}; give a key in PEM with no password", self.key.display())
        })?;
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
