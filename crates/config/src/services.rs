//! `[site.mcp]` and `[site.a2a]`: the doors that we serve ourselves.

use agentedge_discovery::doors::Service;
use agentedge_discovery::files::Kind;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::{Site, values};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table, with a line like enabled = false")]
pub struct ServiceSettings {
    pub enabled: bool,
    /// Set only if the operator chose one.
    #[serde(deserialize_with = "some_path")]
    pub path: Option<String>,
    /// For each client.
    #[serde(deserialize_with = "values::rate")]
    pub requests_per_second: f64,
    /// The other sites whose scripts may call the door, or `*`.
    #[serde(deserialize_with = "origins")]
    pub allowed_origins: Vec<String>,
}

impl Default for ServiceSettings {
    fn default() -> Self {
        Self { enabled: true, path: None, requests_per_second: 20.0, allowed_origins: Vec::new() }
    }
}

fn some_path<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    values::path(input).map(Some)
}

fn origins<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    values::list(input, |text| match Url::parse(text) {
        _ if text == "*" => Ok(text.to_owned()),
        Ok(url) if url.has_host() && url.path().len() <= 1 && !text.contains('*') => {
            Ok(format!("{}://{}", url.scheme(), &url[url::Position::BeforeHost..url::Position::AfterPort]))
        }
        _ => Err(format!(
            "{text:?} is not an origin; write it like \"https://app.example.com\", or \"*\" for any"
        )),
    })
}

impl Site {
    pub fn service(&self, service: Service) -> &ServiceSettings {
        match service {
            Service::Mcp => &self.mcp,
            Service::A2a => &self.a2a,
        }
    }

    /// Where we would like to serve a door, unless the settings rule it out.
    pub fn service_path(&self, service: Service) -> Option<&str> {
        let settings = self.service(service);
        let path = settings.path.as_deref().unwrap_or(service.usual_path());
        let is_declared = self.declared_doors.iter().any(|door| door.kind == service.kind());
        let is_wanted =
            settings.enabled && !is_declared && !self.exclude.matches(path) && self.own_file(path).is_none();
        is_wanted.then_some(path)
    }

    pub(crate) fn check_services(&self) -> Result<(), String> {
        for service in Service::ALL.into_iter().filter(|service| self.service(*service).enabled) {
            let Some(path) = self.service(service).path.as_deref() else { continue };
            let is_for = |other: Service| {
                self.service_path(other).is_some_and(|door| {
                    (other != service && door == path)
                        || other.card_paths(door).iter().any(|card| card == path)
                })
            };
            let clash = match path {
                "/" => "is the home page",
                _ if self.exclude.matches(path) => "is in exclude",
                _ if Kind::at(path).is_some() || self.own_file(path).is_some() => "is a file's",
                _ if Service::ALL.into_iter().any(is_for) => "belongs to another door or a card",
                _ => continue,
            };
            return Err(format!(
                "the path {path} in [site.{}] {clash}; choose another",
                service.kind().name()
            ));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn site(settings: &str) -> Result<Site, String> {
        let site: Site = toml::from_str(&format!("origin = 'http://127.0.0.1:3000'\n{settings}"))
            .map_err(|e| e.to_string())?;
        site.check_services().map(|()| site)
    }

    #[test]
    fn a_door_can_be_moved_turned_off_or_replaced() {
        for (settings, path) in [
            ("", Some("/mcp")),
            ("mcp.path = '/agents/mcp'", Some("/agents/mcp")),
            ("mcp.enabled = false", None),
            ("exclude = ['/mcp']", None),
            ("doors = [{ kind = 'mcp', url = '/tools' }]", None),
        ] {
            assert_eq!(site(settings).unwrap().service_path(Service::Mcp), path, "{settings}");
        }
    }

    #[test]
    fn a_path_or_origin_that_cannot_work_is_refused() {
        for (settings, words) in [
            ("a2a.path = '/mcp'", "another door"),
            ("a2a.path = '/mcp/server-card'", "a card"),
            ("mcp.path = '/llms.txt'", "a file's"),
            ("mcp.path = '/x'\nexclude = ['/x']", "in exclude"),
            ("mcp.allowed_origins = ['app.example.com']", "not an origin"),
        ] {
            assert!(site(settings).unwrap_err().contains(words), "{settings}");
        }
    }
}
