//! Where and how to reach one origin, and which of its servers is next.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use pingora::protocols::ALPN;
use pingora::upstreams::peer::HttpPeer;
use pingora::utils::tls::{WrappedX509, parse_x509};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use url::{Position, Url};

use crate::lenient::Leniency;
use crate::{Error, Resolver};

/// Below the five seconds after which Node.js and Apache close, since a POST is never retried.
pub(crate) const POOL_IDLE: Duration = Duration::from_secs(4);
pub(crate) const MAX_ATTEMPTS: usize = 8;
const HTTP2_STREAMS: usize = 32;
/// What one slow reader may hold. All streams together fit the connection's window, so none stalls another.
const HTTP2_STREAM_WINDOW: u32 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Timeouts {
    pub connect: Duration,
    /// The longest silence while reading or writing.
    pub read: Duration,
}

struct Server {
    name: String,
    resolver: Arc<Resolver>,
    passes_checks: AtomicBool,
    /// No connection has failed since its last good check.
    is_reachable: AtomicBool,
}

impl Server {
    fn is_up(&self) -> bool {
        self.passes_checks.load(Relaxed) && self.is_reachable.load(Relaxed)
    }

    fn of(url: &Url) -> Arc<Self> {
        Self::at(url.host_str().unwrap_or_default(), url)
    }

    fn at(host: &str, url: &Url) -> Arc<Self> {
        let port = url.port_or_known_default().unwrap_or(80);
        Arc::new(Self {
            name: format!("{host}:{port}"),
            resolver: Resolver::new(host, port),
            passes_checks: true.into(),
            is_reachable: true.into(),
        })
    }
}

/// Relayed requests and our own share it.
pub struct Origin {
    url: Url,
    /// In order of preference, and never empty.
    servers: Vec<Arc<Server>>,
    /// Picks among the servers while all are down.
    failures: AtomicUsize,
    pub(crate) timeouts: Timeouts,
    /// The only trusted roots, and a key that keeps their connections apart from other sites'.
    roots: Option<(Arc<[WrappedX509]>, u64)>,
    http2: bool,
    leniency: Arc<Leniency>,
}

impl Origin {
    pub fn new(url: &Url, timeouts: Timeouts) -> Self {
        let servers = vec![Server::of(url)];
        Self {
            url: url.clone(),
            servers,
            failures: 0.into(),
            timeouts,
            roots: None,
            http2: false,
            leniency: Arc::default(),
        }
    }

    /// Connects to `address` and no other, while TLS and `Host` still name the URL's host.
    pub fn pinned(url: &Url, address: std::net::IpAddr, timeouts: Timeouts) -> Self {
        let server = Server::at(&address.to_string(), url);
        Self { servers: vec![server], ..Self::new(url, timeouts) }
    }

    /// Connects to the hosts and ports of these URLs instead, if there are any. Host and SNI stay the origin's.
    pub fn at_servers(mut self, urls: &[Url]) -> Self {
        if !urls.is_empty() {
            self.servers = urls.iter().map(Server::of).collect();
        }
        self
    }

    /// HTTP/2 is offered over TLS, and assumed without it.
    pub fn with_http2(self, http2: bool) -> Self {
        Self { http2, ..self }
    }

    /// Trusts the certificates in a PEM file, and no others.
    pub fn trusting(self, pem: &[u8]) -> Result<Self, String> {
        let mut roots = Vec::new();
        for certificate in CertificateDer::pem_slice_iter(pem) {
            let certificate = certificate.map_err(|cause| format!("it is not valid PEM ({cause})"))?;
            // Pingora's own parser panics on what this one refuses.
            rustls::RootCertStore::empty()
                .add(certificate.clone())
                .map_err(|cause| format!("it holds a damaged certificate ({cause})"))?;
            let parsed = std::panic::catch_unwind(|| WrappedX509::new(certificate.to_vec(), parse_x509));
            roots.push(parsed.map_err(|_| "it holds a damaged certificate")?);
        }
        if roots.is_empty() {
            return Err("it holds no certificate in PEM form".to_owned());
        }
        let mut key = DefaultHasher::new();
        pem.hash(&mut key);
        Ok(Self { roots: Some((roots.into(), key.finish())), ..self })
    }

    /// Whether both trust the same certificates.
    pub fn trusts_as(&self, other: &Self) -> bool {
        self.roots.as_ref().map(|(_, key)| key) == other.roots.as_ref().map(|(_, key)| key)
    }

    /// The host and port, as in a `Host` header.
    pub fn authority(&self) -> &str {
        &self.url[Position::BeforeHost..Position::BeforePath]
    }

    /// Each server as an origin of its own, which shares its state with this one.
    pub fn each_server(&self) -> impl Iterator<Item = Self> {
        self.servers.iter().map(|server| Self {
            url: self.url.clone(),
            servers: vec![server.clone()],
            failures: 0.into(),
            roots: self.roots.clone(),
            leniency: self.leniency.clone(),
            ..*self
        })
    }

    /// The host and port of the preferred server.
    pub fn server_name(&self) -> &str {
        &self.servers[0].name
    }

    pub fn is_up(&self) -> bool {
        self.servers.iter().any(|server| server.is_up())
    }

    /// Records the verdict of a health check.
    pub fn set_up(&self, is_up: bool) {
        for server in &self.servers {
            server.passes_checks.store(is_up, Relaxed);
            server.is_reachable.store(is_up, Relaxed);
        }
    }

    /// Takes over what is known of the servers that `earlier` has too.
    pub fn inherit_health(&self, earlier: &Self) {
        for old in &earlier.servers {
            let same = self.servers.iter().filter(|server| server.name == old.name);
            same.for_each(|server| server.passes_checks.store(old.is_up(), Relaxed));
        }
    }

    /// Another server that is up, for one request that `peer` dropped. The request itself may have been the cause.
    pub(crate) fn other_than(&self, peer: &HttpPeer) -> Option<HttpPeer> {
        let dropped = peer._address.as_inet()?;
        let mut others =
            self.servers.iter().filter(|server| server.is_up()).map(|server| server.resolver.addresses());
        others
            .find(|addresses| !addresses.is_empty() && !addresses.contains(dropped))
            .map(|addresses| self.peer_at(addresses[0]))
    }

    /// The first server that is up. If none is, each gets its turn, since a check may be wrong.
    pub(crate) async fn peer(&self) -> Result<HttpPeer, Error> {
        for _ in &self.servers {
            let up = self.servers.iter().find(|server| server.is_up());
            let server =
                up.unwrap_or_else(|| &self.servers[self.failures.load(Relaxed) % self.servers.len()]);
            match server.resolver.address().await {
                Ok(address) => return Ok(self.peer_at(address)),
                Err(_) => self.pass_over(server),
            }
        }
        Err(Error::Dns)
    }

    fn peer_at(&self, address: std::net::SocketAddr) -> HttpPeer {
        let tls = self.url.scheme() == "https";
        let name = self.url.host_str().filter(|_| tls).unwrap_or_default().trim_matches(['[', ']']);
        let mut peer = HttpPeer::new(address, tls, name.to_owned());
        peer.options.total_connection_timeout = Some(self.timeouts.connect);
        peer.options.read_timeout = Some(self.timeouts.read);
        peer.options.write_timeout = Some(self.timeouts.read);
        peer.options.idle_timeout = Some(POOL_IDLE);
        if let Some((roots, key)) = &self.roots {
            (peer.options.ca, peer.group_key) = (Some(roots.clone()), *key);
        }
        if self.http2 {
            peer.options.alpn = if tls { ALPN::H2H1 } else { ALPN::H2 };
            peer.options.max_h2_streams = HTTP2_STREAMS;
            peer.options.h2_stream_window_size = Some(HTTP2_STREAM_WINDOW);
            peer.options.h2_connection_window_size = Some(HTTP2_STREAM_WINDOW * HTTP2_STREAMS as u32);
        }
        peer
    }

    /// Fits a peer to one request: a pool of its own, or else leniency if the origin has called for that.
    /// True in the latter case.
    pub(crate) fn prepare(&self, peer: &mut HttpPeer, private_pool: Option<u64>) -> bool {
        let Some(key) = private_pool else { return self.leniency.apply(peer) };
        // HTTP/2 would carry other requests on the same connection.
        (peer.options.alpn, peer.group_key) = (ALPN::H1, peer.group_key ^ key);
        false
    }

    /// Notes an answer that Pingora refused. True if a lenient connection may do better.
    pub(crate) fn answered_badly(&self, error: &pingora::Error) -> bool {
        let is_header = *error.etype() == pingora::ErrorType::InvalidHTTPHeader;
        is_header.then(|| self.leniency.begin()).is_some()
    }

    fn pass_over(&self, server: &Server) {
        if self.servers.len() > 1 {
            server.is_reachable.store(false, Relaxed);
            self.failures.fetch_add(1, Relaxed);
        }
    }

    /// Notes that a connection failed on this attempt, counted from 1. True if another address is worth a try.
    pub(crate) fn connect_failed(&self, peer: &HttpPeer, attempt: usize) -> bool {
        let Some(address) = peer._address.as_inet() else { return false };
        let mut known = 0;
        for server in &self.servers {
            let addresses = server.resolver.addresses();
            known += addresses.len().max(1);
            if addresses.contains(address) {
                server.resolver.failed(*address);
                self.pass_over(server);
            }
        }
        attempt < known.min(MAX_ATTEMPTS)
    }
}
