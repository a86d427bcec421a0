//! What the origin is told about the client, and which headers end at this hop.

use std::net::{IpAddr, SocketAddr};
use std::sync::Once;

use agentedge_config::HostHeader;
use agentedge_fetch::headers;
use http::{HeaderMap, HeaderName, header};
use ipnet::IpNet;
use pingora::http::RequestHeader;

use crate::site::{Site, request_host};

pub const FORWARDED_FOR: HeaderName = HeaderName::from_static("x-forwarded-for");
pub const FORWARDED_HOST: HeaderName = HeaderName::from_static("x-forwarded-host");
pub const FORWARDED_PROTO: HeaderName = HeaderName::from_static("x-forwarded-proto");
const REAL_IP: HeaderName = HeaderName::from_static("x-real-ip");

/// Whether a header states the client's address, or the scheme, host or path that it used.
pub fn describes_connection(name: &str) -> bool {
    matches!(
        name,
        "forwarded"
            | "x-forwarded"
            | "x-forwarded-for"
            | "x-forwarded-host"
            | "x-forwarded-proto"
            | "x-forwarded-protocol"
            | "x-forwarded-port"
            | "x-forwarded-scheme"
            | "x-forwarded-ssl"
            | "x-forwarded-prefix"
            | "x-forwarded-server"
            | "x-original-forwarded-for"
            | "x-scheme"
            | "x-real-ip"
            | "client-ip"
            | "x-client-ip"
            | "x-cluster-client-ip"
            | "true-client-ip"
            | "cf-connecting-ip"
            | "fastly-client-ip"
            | "fly-client-ip"
    )
}

/// CGI reads `X_Real_IP` as `X-Real-IP`, and some frameworks route by the two URL headers.
fn needs_trust(name: &str) -> bool {
    describes_connection(name)
        || matches!(name, "x-original-url" | "x-rewrite-url")
        || (name.contains('_') && needs_trust(&name.replace('_', "-")))
}

/// Turns a client's request header into the one for the origin.
pub fn address_to_origin(
    request: &mut RequestHeader,
    site: &Site,
    peer: IpAddr,
    trusted: &[IpNet],
) -> pingora::Result<()> {
    let is_trusted = |ip: &IpAddr| trusted.iter().any(|network| network.contains(ip));
    if !is_trusted(&peer) {
        warn_of_unlisted_proxy(&request.headers, peer);
        let unbelieved: Vec<HeaderName> =
            request.headers.keys().filter(|name| needs_trust(name.as_str())).cloned().collect();
        unbelieved.iter().for_each(|name| drop(request.remove_header(name)));
    }

    let peer_text = peer.to_string();
    let hops: Vec<&str> =
        headers::members(&request.headers, FORWARDED_FOR).chain([peer_text.as_str()]).collect();
    // Each trusted hop vouches for the one before it, so the client is the last that is not trusted.
    let client =
        hops.iter().rfind(|hop| parse_hop(hop).is_none_or(|ip| !is_trusted(&ip))).unwrap_or(&hops[0]);
    let client = parse_hop(client).map_or_else(|| "unknown".to_owned(), |ip| ip.to_string());
    let (chain, came_direct) = (hops.join(", "), hops.len() == 1);
    request.insert_header(FORWARDED_FOR, chain)?;
    if !(came_direct && request.headers.contains_key(REAL_IP)) {
        request.insert_header(REAL_IP, client)?;
    }

    let urls = &site.scope.urls;
    let host = request_host(request).unwrap_or(urls.authority()).to_owned();
    if !request.headers.contains_key(FORWARDED_HOST) {
        request.insert_header(FORWARDED_HOST, &host)?;
    }
    if !request.headers.contains_key(FORWARDED_PROTO) {
        // TLS may end in front of us, and an origin that is told "http" would redirect for ever.
        request.insert_header(FORWARDED_PROTO, urls.public().scheme())?;
    }
    match site.scope.site.host_header {
        HostHeader::Origin => request.insert_header(header::HOST, site.origin.authority()),
        HostHeader::Preserve => request.insert_header(header::HOST, host),
    }
}

fn parse_hop(hop: &str) -> Option<IpAddr> {
    hop.parse()
        .or_else(|_| hop.parse::<SocketAddr>().map(|address| address.ip()))
        .ok()
        .map(|ip: IpAddr| ip.to_canonical())
}

fn warn_of_unlisted_proxy(request: &HeaderMap, peer: IpAddr) {
    static WARNED: Once = Once::new();
    if request.contains_key(FORWARDED_FOR) {
        WARNED.call_once(|| {
            tracing::warn!(
                %peer,
                "X-Forwarded-For from this peer is not believed, so the origin takes the peer for the visitor; \
                 if it is your proxy, add it to trusted_proxies"
            );
        });
    }
}

/// The headers of a message that concern only its own connection. Framing headers are not among them.
pub fn hop_by_hop(message: &HeaderMap) -> Vec<HeaderName> {
    let is_nominated = |name: &HeaderName| {
        !matches!(*name, header::CONTENT_LENGTH | header::TRANSFER_ENCODING | header::HOST)
            && headers::members(message, header::CONNECTION)
                .any(|token| token.eq_ignore_ascii_case(name.as_str()))
    };
    let nominates = headers::members(message, header::CONNECTION)
        .any(|token| !token.eq_ignore_ascii_case("keep-alive") && !token.eq_ignore_ascii_case("close"));
    let is_standard = |name: &HeaderName| {
        matches!(
            name.as_str(),
            "connection" | "keep-alive" | "proxy-connection" | "proxy-authorization" | "te" | "upgrade"
        )
    };
    message.keys().filter(|name| is_standard(name) || (nominates && is_nominated(name))).cloned().collect()
}
