//! The address of the Redis that a fleet shares.

use std::fmt;
use std::str::FromStr;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use url::Url;

/// It shows itself without its user and password.
#[derive(Clone, PartialEq, Eq)]
pub struct RedisUrl(Url);

impl RedisUrl {
    pub fn expose(&self) -> &str {
        self.0.as_str()
    }
}

impl fmt::Display for RedisUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.0.scheme(), &self.0[url::Position::BeforeHost..])
    }
}

impl fmt::Debug for RedisUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for RedisUrl {
    /// Never quotes the text, which may hold a password.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // An unencoded `/`, `?` or `#` in a password would push the rest of it into parts that are shown.
        let is_plain = |url: &Url| {
            let database = url.path().strip_prefix('/').unwrap_or(url.path());
            matches!(url.scheme(), "redis" | "rediss" | "valkey" | "valkeys")
                && url.host_str().is_some_and(|host| !host.is_empty())
                && (database.is_empty() || database.parse::<u16>().is_ok())
                && url.query().is_none()
                && url.fragment().is_none()
        };
        Url::parse(text.trim()).ok().filter(is_plain).map(Self).ok_or(
            "write the Redis URL as redis://[USER:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS, \
             and percent-encode any / ? # or @ in the password",
        )
    }
}

impl<'de> Deserialize<'de> for RedisUrl {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        String::deserialize(input)?.parse().map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_password_is_never_shown() {
        let url: RedisUrl = "rediss://edge:s%2Fcret@cache.example:6380/2\n".parse().unwrap();
        assert_eq!(format!("{url} {url:?}"), "rediss://cache.example:6380/2 rediss://cache.example:6380/2");
        assert_eq!(url.expose(), "rediss://edge:s%2Fcret@cache.example:6380/2");
        for bad in
            ["cache:6379", "http://cache", "redis://", "redis://u:12/cret@cache", "redis://u:1#x@cache"]
        {
            assert!(bad.parse::<RedisUrl>().is_err(), "{bad}");
        }
    }
}
