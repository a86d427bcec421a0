//! Readers for single values. Each error says what to write instead.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::time::Duration;

use agentedge_discovery::files::{Kind, Section, Security};
use agentedge_markdown::Selector;
use http::{HeaderName, HeaderValue, header};
use ipnet::IpNet;
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use toml::Value;
use url::{Host, Url};

use crate::diagnosis::nearest;

/// Keeps sums of instants and durations far from overflow.
const LONGEST_DURATION: Duration = Duration::from_secs(366 * 24 * 3600);

/// An address to listen on. A bare port leaves the interface open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListenAddress {
    ip: Option<IpAddr>,
    port: u16,
}

impl ListenAddress {
    /// The address, if it names an interface that other machines can reach.
    pub fn beyond_loopback(self) -> Option<SocketAddr> {
        self.ip.filter(|ip| !ip.is_loopback()).map(|ip| SocketAddr::new(ip, self.port))
    }

    pub(crate) fn is_beyond_loopback(self) -> bool {
        self.ip.is_none_or(|ip| !ip.is_loopback())
    }

    pub(crate) fn or_interface(self, ip: Ipv4Addr) -> SocketAddr {
        SocketAddr::new(self.ip.unwrap_or(ip.into()), self.port)
    }
}

impl FromStr for ListenAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let bare = lower.strip_prefix("http://").unwrap_or(&lower).trim_end_matches('/');
        if let Ok(address) = bare.parse::<SocketAddr>() {
            return Ok(Self { ip: Some(address.ip()), port: address.port() });
        }
        let (host, port) = bare.rsplit_once(':').unwrap_or(("", bare));
        let Ok(port) = port.parse() else {
            return Err(format!("{text:?} has no port from 0 to 65535; write it like \"127.0.0.1:8080\""));
        };
        match host {
            "" | "*" => Ok(Self { ip: None, port }),
            "localhost" => Ok(Self { ip: Some(Ipv4Addr::LOCALHOST.into()), port }),
            _ => Err(format!(
                "{host:?} is not an IP address; write \"127.0.0.1:{port}\", or \"0.0.0.0:{port}\" for every interface"
            )),
        }
    }
}

impl<'de> Deserialize<'de> for ListenAddress {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        scalar(input, str::parse)
    }
}

/// Reads the address of a whole site: a scheme, a host and perhaps a port.
pub fn parse_site_url(text: &str) -> Result<Url, String> {
    let text = text.trim();
    if !text.contains("://") {
        return Err(format!("{text:?} has no scheme; write \"http://{text}\" or \"https://{text}\""));
    }
    let url = Url::parse(text).map_err(|cause| {
        format!("{text:?} is not a URL ({cause}); write it like \"http://127.0.0.1:3000\"")
    })?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(format!("the scheme {:?} is not supported; use http or https", url.scheme()));
    }
    let root = url.origin().ascii_serialization();
    if !url.username().is_empty() || url.password().is_some() {
        return Err(format!("the URL must hold no user name or password; write \"{root}\""));
    }
    if !url.path().trim_matches('/').is_empty() || url.query().is_some() || url.fragment().is_some() {
        return Err(format!("agentedge fronts a whole site, so the URL takes no path; write \"{root}\""));
    }
    Url::parse(&root).map_err(|cause| cause.to_string())
}

/// Reads a string or a number as text, so that `4` and `"4"` get the same treatment.
fn scalar<'de, D: Deserializer<'de>, T>(
    input: D,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    let parsed = match Value::deserialize(input)? {
        Value::String(text) => parse(text.trim()),
        Value::Integer(number) => parse(&number.to_string()),
        Value::Float(number) => parse(&number.to_string()),
        other => Err(format!("a single value belongs here, not this {}", other.type_str())),
    };
    parsed.map_err(D::Error::custom)
}

pub(crate) fn list<'de, D: Deserializer<'de>, T>(
    input: D,
    parse: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, D::Error> {
    Vec::<String>::deserialize(input)?
        .iter()
        .map(|item| parse(item.trim()).map_err(D::Error::custom))
        .collect()
}

pub fn site_url<'de, D: Deserializer<'de>>(input: D) -> Result<Url, D::Error> {
    scalar(input, parse_site_url)
}

pub fn some_site_url<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Url>, D::Error> {
    site_url(input).map(Some)
}

pub fn duration<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    scalar(input, |text| match humantime::parse_duration(text) {
        Ok(span) if !span.is_zero() && span <= LONGEST_DURATION => Ok(span),
        Ok(_) => Err(format!("{text:?} must be more than zero and at most a year")),
        Err(_) => {
            Err(format!("{text:?} is not a length of time; give a unit, like \"30s\", \"15m\" or \"1h\""))
        }
    })
}

pub fn size_or_zero<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    scalar(input, |text| {
        let size = text.parse::<bytesize::ByteSize>();
        size.map(|size| size.as_u64())
            .map_err(|_| format!("{text:?} is not a size; write it like \"256KiB\" or \"64MiB\""))
    })
}

pub fn size<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    match size_or_zero(input)? {
        bytes @ 0..1024 => Err(D::Error::custom(format!(
            "{bytes} bytes is too small; give at least \"1KiB\", with its unit"
        ))),
        bytes => Ok(bytes),
    }
}

pub fn count<'de, D: Deserializer<'de>, const MOST: usize>(input: D) -> Result<usize, D::Error> {
    scalar(input, |text| {
        let count = text.parse().ok().filter(|count| (1..=MOST).contains(count));
        count.ok_or_else(|| format!("{text} is not allowed; write a whole number from 1 to {MOST}"))
    })
}

pub fn threads<'de, D: Deserializer<'de>>(input: D) -> Result<Option<usize>, D::Error> {
    count::<_, 1024>(input).map(Some)
}

pub fn rate<'de, D: Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    scalar(input, |text| {
        let rate = text.parse().ok().filter(|rate: &f64| rate.is_finite() && *rate >= 0.001);
        rate.ok_or_else(|| format!("{text} is not a rate; write a number of at least 0.001, like 4 or 0.5"))
    })
}

pub fn networks<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<IpNet>, D::Error> {
    list(input, |text| {
        text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from)).map_err(|_| {
            format!("{text:?} is not an address or a network; write it like \"10.0.0.7\" or \"10.0.0.0/8\"")
        })
    })
}

pub fn host_names<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, |text| match Host::parse(text) {
        Ok(host) if !text.contains('*') => Ok(host.to_string()),
        _ => {
            Err(format!("{text:?} is not a host name; write it like \"example.com\", with no scheme or port"))
        }
    })
}

pub fn harmless_headers<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<HeaderName>, D::Error> {
    list(input, |text| match text.parse::<HeaderName>() {
        Ok(header::COOKIE | header::AUTHORIZATION) => {
            Err(format!("{text} always counts as a credential; take it off this list"))
        }
        Ok(name) => Ok(name),
        Err(_) => Err(format!("{text:?} is not a header name; write it like \"X-Edge-Region\"")),
    })
}

fn parse_selector(text: &str) -> Result<Selector, String> {
    text.parse().map_err(|cause| format!("the CSS selector {text:?} cannot be used: {cause}"))
}

pub fn some_selector<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Selector>, D::Error> {
    scalar(input, parse_selector).map(Some)
}

pub fn selectors<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Selector>, D::Error> {
    list(input, parse_selector)
}

/// Reads a path with an optional query, and encodes it as a link to it would be.
fn parse_target(text: &str) -> Result<String, String> {
    if let Ok(url) = Url::parse(text) {
        return Err(format!("{text:?} is a whole URL; write only its path, \"{}\"", crate::target(&url)));
    }
    match Url::parse(&format!("http://site{text}")) {
        Ok(url) if text.starts_with('/') => Ok(crate::target(&url).to_owned()),
        _ => Err(format!("a path starts with a slash; write \"/{text}\"")),
    }
}

pub fn targets<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    list(input, parse_target)
}

pub fn path<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    scalar(input, |text| match parse_target(text)? {
        target if target.contains('?') => Err(format!("{text:?} has a query; write only the path")),
        target => Ok(target),
    })
}

pub fn link<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    scalar(input, |text| match Url::parse(text) {
        Ok(url) if matches!(url.scheme(), "http" | "https") && url.password().is_none() => Ok(url.into()),
        Err(_) if text.starts_with('/') => parse_target(text),
        _ => Err(format!("{text:?} is not a link; write a path like \"/mcp\", or an http or https URL")),
    })
}

pub fn some_link<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    link(input).map(Some)
}

pub fn media_type<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    scalar(input, |text| {
        if text.contains('/') && text.is_ascii() && HeaderValue::from_str(text).is_ok() {
            Ok(text.to_owned())
        } else {
            Err(format!("{text:?} is not a media type; write it like \"application/json\""))
        }
    })
}

pub fn file_kinds<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Kind>, D::Error> {
    list(input, |text| {
        let named = |kind: &Kind| {
            kind.name() == text || kind.paths().iter().any(|path| path[1..] == *text.trim_start_matches('/'))
        };
        Kind::ALL.iter().copied().find(named).ok_or_else(|| {
            let names: Vec<&str> = Kind::ALL.iter().map(|kind| kind.name()).collect();
            match nearest(text, &names) {
                Some(name) => format!("no generated file is called {text:?}; did you mean {name:?}?"),
                None => format!("no generated file is called {text:?}; the names are {}", names.join(", ")),
            }
        })
    })
}

pub fn sections<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Section>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a table with name and paths")]
    struct Table {
        name: String,
        #[serde(deserialize_with = "targets")]
        paths: Vec<String>,
    }
    let prefix = |path: String| path.trim_end_matches('*').to_owned();
    let section =
        |table: Table| Section { name: table.name, paths: table.paths.into_iter().map(prefix).collect() };
    Ok(Vec::<Table>::deserialize(input)?.into_iter().map(section).collect())
}

pub fn security<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Security>, D::Error> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, expecting = "a [site.security] table")]
    struct Table {
        #[serde(deserialize_with = "contacts")]
        contact: Vec<String>,
        #[serde(default, deserialize_with = "some_uri")]
        policy: Option<String>,
        #[serde(default, deserialize_with = "some_uri")]
        encryption: Option<String>,
        #[serde(default)]
        preferred_languages: Vec<String>,
    }
    let Table { contact, policy, encryption, preferred_languages } = Table::deserialize(input)?;
    Ok(Some(Security { contact, policy, encryption, preferred_languages }))
}

/// RFC 9116 wants URIs, and HTTPS for those on the web.
fn parse_security_uri(text: &str) -> Result<String, String> {
    match Url::parse(text) {
        Ok(url) if url.scheme() == "http" => Err(format!("security.txt does not allow {text:?}; use https")),
        Ok(url) => Ok(url.into()),
        Err(_) if text.contains('@') && !text.contains(char::is_whitespace) => Ok(format!("mailto:{text}")),
        Err(_) => Err(format!("{text:?} is not a URI; write an email address, an https URL or \"tel:+…\"")),
    }
}

fn some_uri<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    scalar(input, parse_security_uri).map(Some)
}

fn contacts<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let values = match Value::deserialize(input)? {
        Value::Array(values) if values.is_empty() => {
            return Err(D::Error::custom("give at least one contact"));
        }
        Value::Array(values) => values,
        single => vec![single],
    };
    let read =
        |value: Value| scalar(value, parse_security_uri).map_err(|cause| D::Error::custom(cause.message()));
    values.into_iter().map(read).collect()
}
