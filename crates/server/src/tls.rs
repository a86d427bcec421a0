//! The certificates of the TLS listener, chosen by name and replaced while running.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use agentedge_config::Certificate;
use arc_swap::ArcSwap;
use parking_lot::RwLock;
use pingora::listeners::tls::TlsSettings;
use prometheus::{IntGauge, IntGaugeVec};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::server::{ClientHello, ParsedCertificate, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use serde_json::{Value, json};

use crate::error::Error;

pub struct LoadedCertificate {
    pub file: String,
    key: Arc<CertifiedKey>,
    /// In seconds since 1970.
    pub expires: i64,
    pub(crate) starts: i64,
    /// The key and the chain of one that was issued to us, to store and share.
    pub(crate) pem: String,
}

fn fault(path: &Path, cause: String) -> Error {
    Error::File(agentedge_proxy::FileError { path: path.to_owned(), cause })
}

impl LoadedCertificate {
    pub fn all(files: &[Certificate]) -> Result<Vec<Self>, Error> {
        let read = |path: &Path| std::fs::read(path).map_err(|cause| fault(path, cause.to_string()));
        files.iter().map(|it| Self::parse((&it.cert, &read(&it.cert)?), (&it.key, &read(&it.key)?))).collect()
    }

    /// `pem` holds the key and the chain for `name`.
    pub(crate) fn issued(path: &Path, pem: String, name: &str) -> Result<Self, Error> {
        let parsed = Self::parse((path, pem.as_bytes()), (path, pem.as_bytes()))?;
        if parsed.covers(name) {
            Ok(Self { pem, ..parsed })
        } else {
            Err(fault(path, format!("it is not for {name}")))
        }
    }

    fn parse((cert, cert_pem): (&Path, &[u8]), (key, key_pem): (&Path, &[u8])) -> Result<Self, Error> {
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(cert_pem).collect();
        let chain = chain.unwrap_or_default();
        let leaf = chain.first().and_then(|leaf| x509_parser::parse_x509_certificate(leaf).ok());
        let [starts, expires] = leaf
            .map(|(_, leaf)| [leaf.validity().not_before, leaf.validity().not_after].map(|it| it.timestamp()))
            .ok_or_else(|| {
                fault(cert, "it holds no certificate; cert is the PEM file with BEGIN CERTIFICATE".to_owned())
            })?;
        let secret = PrivateKeyDer::from_pem_slice(key_pem).map_err(|_| {
            fault(
                key,
                "it holds no private key; key is the PEM file with BEGIN PRIVATE KEY, unencrypted".to_owned(),
            )
        })?;
        pingora::tls::install_default_crypto_provider();
        let provider =
            CryptoProvider::get_default().ok_or_else(|| fault(key, "TLS is not available".to_owned()))?;
        let key = CertifiedKey::from_der(chain, secret, provider).map_err(|cause| match cause {
            rustls::Error::InconsistentKeys(_) => {
                fault(key, format!("it is not the key of {}", cert.display()))
            }
            other => fault(key, other.to_string()),
        })?;
        Ok(Self { file: cert.display().to_string(), key: Arc::new(key), expires, starts, pem: String::new() })
    }

    pub fn covers(&self, host: &str) -> bool {
        let leaf = self.key.cert.first().and_then(|leaf| ParsedCertificate::try_from(leaf).ok());
        let name = ServerName::try_from(host.trim_matches(['[', ']'])).ok();
        leaf.zip(name).is_some_and(|(leaf, name)| rustls::client::verify_server_name(&leaf, &name).is_ok())
    }
}

/// A name whose certificate is ours to obtain.
#[derive(Default)]
struct Automatic {
    certificate: Option<Arc<LoadedCertificate>>,
    /// Why the latest order failed.
    problem: Option<String>,
}

pub struct Certificates {
    /// The operator's own, which win.
    loaded: ArcSwap<Vec<LoadedCertificate>>,
    automatic: RwLock<BTreeMap<String, Automatic>>,
    expiry: IntGaugeVec,
    failing: IntGauge,
}

// rustls asks for it, and keys must stay out.
impl std::fmt::Debug for Certificates {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("Certificates")
    }
}

impl Certificates {
    pub fn new(expiry: IntGaugeVec, failing: IntGauge) -> Arc<Self> {
        Arc::new(Self { loaded: ArcSwap::default(), automatic: RwLock::default(), expiry, failing })
    }

    pub fn is_given(&self, name: &str) -> bool {
        self.loaded.load().iter().any(|it| it.covers(name))
    }

    pub fn issued(&self, name: &str) -> Option<Arc<LoadedCertificate>> {
        self.automatic.read().get(name)?.certificate.clone()
    }

    /// Drops the certificates for other names, and those from another authority's folder.
    pub fn keep_issued(&self, names: &[String], folder: &Path) {
        let kept = |name: &String| self.issued(name).filter(|it| Path::new(&it.file).starts_with(folder));
        let automatic = names
            .iter()
            .map(|name| (name.clone(), Automatic { certificate: kept(name), problem: None }))
            .collect();
        *self.automatic.write() = automatic;
        self.measure();
    }

    /// Uses it, unless the one in use lasts as long.
    pub fn offer(&self, name: &str, certificate: LoadedCertificate) {
        if self.issued(name).is_none_or(|old| old.expires < certificate.expires) {
            self.automatic.write().insert(
                name.to_owned(),
                Automatic { certificate: Some(Arc::new(certificate)), problem: None },
            );
            self.measure();
        }
    }

    pub fn set_problem(&self, name: &str, problem: Option<String>) {
        self.automatic.write().entry(name.to_owned()).or_default().problem = problem;
        self.measure();
    }

    pub fn status(&self) -> Value {
        let expires_at = |it: &Automatic| {
            Some(jiff::Timestamp::from_second(it.certificate.as_ref()?.expires).ok()?.to_string())
        };
        self.automatic
            .read()
            .iter()
            .map(|(name, it)| json!({"name": name, "expires_at": expires_at(it), "problem": it.problem}))
            .collect()
    }

    fn measure(&self) {
        let (loaded, automatic) = (self.loaded.load(), self.automatic.read());
        self.expiry.reset();
        for it in loaded.iter().chain(automatic.values().filter_map(|it| it.certificate.as_deref())) {
            self.expiry.with_label_values(&[&it.file]).set(it.expires);
        }
        self.failing.set(automatic.values().filter(|it| it.problem.is_some()).count() as i64);
    }

    /// Says whether anything has changed.
    pub fn replace(&self, loaded: Vec<LoadedCertificate>) -> bool {
        let old = self.loaded.load();
        if loaded.iter().map(|it| (&it.file, &it.key.cert)).eq(old.iter().map(|it| (&it.file, &it.key.cert)))
        {
            return false;
        }
        self.loaded.store(Arc::new(loaded));
        self.measure();
        true
    }

    /// A renewal writes two files, so a pair that does not match is reported once and tried again.
    pub fn reread(&self, files: &[Certificate], last_fault: &mut Option<String>) {
        let renewed = LoadedCertificate::all(files).map(|loaded| self.replace(loaded));
        let renewed = renewed.map_err(|cause| cause.to_string());
        match &renewed {
            Ok(true) => tracing::info!("the changed certificates are now in use"),
            Err(cause) if last_fault.as_ref() != Some(cause) => {
                tracing::warn!("the old certificates stay in use: {cause}")
            }
            _ => {}
        }
        *last_fault = renewed.err();
    }

    pub fn settings(self: &Arc<Self>) -> std::io::Result<TlsSettings> {
        let mut settings = TlsSettings::intermediate("", "").map_err(std::io::Error::other)?;
        settings.set_cert_resolver(self.clone());
        settings.enable_h2();
        Ok(settings)
    }
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let loaded = self.loaded.load();
        let named = hello.server_name().and_then(|name| loaded.iter().find(|it| it.covers(name)));
        let automatic = self.automatic.read();
        let issued = || automatic.get(hello.server_name()?)?.certificate.as_deref();
        let any = || loaded.first().or_else(|| automatic.values().find_map(|it| it.certificate.as_deref()));
        named.or_else(issued).or_else(any).map(|it| it.key.clone())
    }
}
