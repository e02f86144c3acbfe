//! TLS 1.3 that asks every client for a certificate.

use std::path::Path;
use std::sync::Arc;

use jeden_contracts::text::without_bom;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::files::Files;
use super::wire::PROTOCOL;

#[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no CMake or long C build")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn config(files: &Files) -> Result<ServerConfig, String> {
    let provider = Arc::new(provider());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(read::<CertificateDer>(&files.client_ca)?);
    let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build();
    let verifier = verifier.map_err(|error| unusable(&files.client_ca, &error))?;
    let (chain, key) = (read(&files.certificate)?, read::<PrivateKeyDer>(&files.key)?.remove(0));
    let mut config = ServerConfig::builder_with_provider(provider)
        .with_protocol_versions(&[&rustls::version::TLS13])
        .and_then(|builder| builder.with_client_cert_verifier(verifier).with_single_cert(chain, key))
        .map_err(|error| unusable(&files.key, &error))?;
    config.alpn_protocols = vec![PROTOCOL.into()];
    Ok(config)
}

/// At least one item.
fn read<T: PemObject>(path: &Path) -> Result<Vec<T>, String> {
    let text = std::fs::read_to_string(path).map_err(|error| unusable(path, &error))?;
    match T::pem_slice_iter(without_bom(text.as_str()).as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(items) if items.is_empty() => Err(unusable(path, &"it has no PEM block of the right kind")),
        items => items.map_err(|error| unusable(path, &error)),
    }
}

fn unusable(path: &Path, fault: &dyn std::fmt::Display) -> String {
    format!("cannot use {}: {fault}; `jeden headless init DIR` makes a working set", path.display())
}
