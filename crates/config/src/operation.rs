//! The settings for running in production: TLS, the way to the origin, logs, tokens and the audit.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::{ListenAddress, values};

/// A shared secret, which no log or error ever shows.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(…)")
    }
}

impl FromStr for Token {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // A token read from a file or a secret store often ends in a line break.
        let text = text.trim();
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err("a token is ASCII text with no spaces; `openssl rand -hex 24` makes one");
        }
        Ok(Self(text.to_owned()))
    }
}

impl<'de> Deserialize<'de> for Token {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(D::Error::custom)
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum AccessLog {
    #[default]
    Off,
    Text,
    Json,
}

impl FromStr for AccessLog {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "off" => Ok(Self::Off),
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            _ => Err("write off, text or json"),
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a [tls] table")]
pub struct Tls {
    pub listen: ListenAddress,
    /// Sends the plain listener's visitors to their site's `public_url`.
    #[serde(default)]
    pub redirect_http: bool,
    /// Chosen by the name that a client asks for. The first is for every other name.
    pub certificates: Vec<Certificate>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with cert and key")]
pub struct Certificate {
    pub cert: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [site.upstream] table")]
pub struct Upstream {
    /// Where to connect, in order of preference, instead of the origin's own host and port.
    #[serde(deserialize_with = "addresses")]
    pub addresses: Vec<Address>,
    pub ca_file: Option<PathBuf>,
    pub http2: bool,
    #[serde(deserialize_with = "some_path")]
    health_path: Option<String>,
    #[serde(deserialize_with = "some_duration")]
    health_interval: Option<Duration>,
}

impl Upstream {
    /// The path to ask for and how often, if anything calls for health checks.
    pub fn health_check(&self) -> Option<(&str, Duration)> {
        let is_wanted =
            self.addresses.len() > 1 || self.health_path.is_some() || self.health_interval.is_some();
        let path = self.health_path.as_deref().unwrap_or("/");
        is_wanted.then_some((path, self.health_interval.unwrap_or(Duration::from_secs(5))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    /// Absent if it is the origin's.
    pub port: Option<u16>,
}

impl Address {
    /// The origin's URL with this host and port.
    pub fn on(&self, origin: &Url) -> Url {
        let mut url = origin.clone();
        // Neither can fail on an HTTP URL with a host that was parsed before.
        let _ = url.set_host(Some(&self.host));
        let _ = url.set_port(self.port.or(origin.port()));
        url
    }
}

fn addresses<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Address>, D::Error> {
    values::list(input, |text| {
        let bare = text.split_once("://").map_or(text, |(_, rest)| rest).trim_end_matches('/');
        // A scheme with no default port keeps a written 80 or 443.
        let url = Url::parse(&format!("tcp://{bare}")).ok().filter(|_| !bare.contains(['/', '@', '?', '#']));
        let address = url.and_then(|url| {
            Some(Address { host: url::Host::parse(url.host_str()?).ok()?.to_string(), port: url.port() })
        });
        address.ok_or_else(|| format!("{text:?} is not an address; write it like \"10.0.0.7:3000\""))
    })
}

fn some_path<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    values::path(input).map(Some)
}

fn some_duration<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Duration>, D::Error> {
    values::duration(input).map(Some)
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a [site.audit] table")]
pub struct Audit {
    /// Whether the public listener serves `/_agentcheck`. The admin listener always does.
    pub public: bool,
    /// Whether the owner's runs use Chromium.
    pub browser: bool,
    pub chromium: Option<PathBuf>,
    pub token: Option<Token>,
}

impl Default for Audit {
    fn default() -> Self {
        Self { public: true, browser: true, chromium: None, token: None }
    }
}
