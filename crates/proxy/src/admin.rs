//! The admin listener: health, status, metrics and purge.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use agentedge_discovery::twin;
use async_trait::async_trait;
use http::{HeaderValue, Method, Response, StatusCode, header};
use pingora::apps::http_app::ServeHttp;
use pingora::http::RequestHeader;
use pingora::protocols::http::ServerSession;
use serde_json::{Value, json};
use url::Url;

use crate::cache::Key;
use crate::edge::Edge;
use crate::site::Site;

const TEXT: &str = "text/plain; charset=utf-8";
const ROUTES: &str = "GET /metrics, /healthz, /readyz or /status, or POST /purge[?url=]";

pub struct Admin(pub Arc<Edge>);

type Answer = Response<Vec<u8>>;

fn answer(status: StatusCode, media_type: &'static str, body: String) -> Answer {
    let mut response = Response::new(body.into_bytes());
    *response.status_mut() = status;
    let length = response.body().len().into();
    response.headers_mut().extend([
        (header::CONTENT_TYPE, HeaderValue::from_static(media_type)),
        (header::CONTENT_LENGTH, length),
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

fn text(status: StatusCode, line: &str) -> Answer {
    answer(status, TEXT, format!("{line}\n"))
}

fn json(value: &Value) -> Answer {
    answer(StatusCode::OK, "application/json", format!("{value:#}\n"))
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> Answer {
        let request = session.req_header();
        let is_read = matches!(request.method, Method::GET | Method::HEAD);
        let mut response = match request.uri.path() {
            "/purge" if request.method == Method::POST => self.purge(request),
            "/purge" => wrong_method("POST"),
            "/healthz" | "/readyz" | "/status" | "/metrics" if !is_read => wrong_method("GET, HEAD"),
            "/readyz" if self.0.draining.load(Ordering::Relaxed) => {
                text(StatusCode::SERVICE_UNAVAILABLE, "draining")
            }
            "/healthz" | "/readyz" => text(StatusCode::OK, "ok"),
            "/status" => self.status(),
            "/metrics" => self.metrics(),
            _ => text(StatusCode::NOT_FOUND, &format!("This is agentedge's admin listener. Try {ROUTES}.")),
        };
        if request.method == Method::HEAD {
            response.body_mut().clear();
        }
        response
    }
}

fn wrong_method(allowed: &'static str) -> Answer {
    let mut response = text(StatusCode::METHOD_NOT_ALLOWED, &format!("Use {allowed}."));
    response.headers_mut().insert(header::ALLOW, HeaderValue::from_static(allowed));
    response
}

impl Admin {
    fn metrics(&self) -> Answer {
        let metrics = &self.0.metrics;
        metrics.cache_bytes.set(self.0.cache.size().cast_signed());
        for site in self.0.sites.load().iter() {
            site.metrics.observe_index(&site.index.snapshot());
        }
        match metrics.text() {
            Ok(body) => answer(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", body),
            Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
        }
    }

    fn status(&self) -> Answer {
        let describe = |site: &Arc<Site>| {
            let index = site.index.snapshot();
            json!({
                "public_url": site.scope.urls.root(),
                "index": {
                    "state": if index.ready { "ready" } else { "building" },
                    "pages": index.page_count(),
                    "queued": index.queued,
                    "withheld": index.withheld,
                    "problem": index.problem,
                },
                "files": index.sources,
                "doors": index.doors.iter().map(|door| json!({"kind": door.kind, "url": door.url.as_str()})).collect::<Value>(),
            })
        };
        json(
            &json!({"version": env!("CARGO_PKG_VERSION"), "sites": self.0.sites.load().iter().map(describe).collect::<Value>()}),
        )
    }

    fn purge(&self, request: &RequestHeader) -> Answer {
        // Any web page could make an operator's browser post here, but it could not hide where it came from.
        if request.headers.contains_key(header::ORIGIN) {
            return text(
                StatusCode::FORBIDDEN,
                "A web page may not purge. Send the request without an Origin header.",
            );
        }
        let sites = self.0.sites.load();
        let wanted = match request.uri.query().filter(|query| !query.is_empty()).map(named_url) {
            None => None,
            Some(Some(url)) => Some(url),
            Some(None) => {
                return text(
                    StatusCode::BAD_REQUEST,
                    "Name one page as /purge?url=/path, or give no query to purge all.",
                );
            }
        };
        self.0.twins.clear();
        let Some(wanted) = wanted else {
            self.0.cache.clear();
            let refused = sites.iter().filter(|site| !site.index.purge(None)).count();
            return purged(refused == 0, "all".into());
        };

        let url = Url::parse(&wanted).ok();
        let target_on = |site: &Site| match &url {
            Some(url) => site.scope.urls.target_of(url).map(str::to_owned),
            None => wanted
                .starts_with('/')
                .then(|| agentedge_config::target(&site.scope.urls.url(&wanted)).to_owned()),
        };
        let (mut urls, mut accepted) = (Vec::new(), true);
        for (site, target) in sites.iter().filter_map(|site| Some((site, target_on(site)?))) {
            accepted &= self.purge_target(site, &target);
            urls.push(String::from(site.scope.urls.url(&target)));
        }
        if urls.is_empty() {
            return text(
                StatusCode::BAD_REQUEST,
                "url must be a path that starts with a slash, or a URL under a site's public_url.",
            );
        }
        purged(accepted, urls.into())
    }

    /// `target` is a page, a twin or a file.
    fn purge_target(&self, site: &Site, target: &str) -> bool {
        let mut pages = twin::candidates(target);
        for page in pages.iter().map(String::as_str).chain([target]) {
            self.0.cache.remove(&Key::new(site.number, page));
        }
        let index = site.index.snapshot();
        if pages.iter().any(|page| index.is_public(page)) {
            pages.retain(|page| index.is_public(page));
        }
        if pages.is_empty() || index.file(target).is_some() {
            pages = vec![target.to_owned()];
        }
        pages.iter().all(|page| site.index.purge(Some(page)))
    }
}

/// The `url` parameter. A URL that was pasted in unencoded keeps its own query.
fn named_url(query: &str) -> Option<String> {
    let value = query.strip_prefix("url=").filter(|value| !value.is_empty())?;
    if value.contains(['/', '?'])
        && !value.contains("%3F")
        && !value.contains("%3f")
        && !value.contains("%25")
    {
        return Some(value.to_owned());
    }
    url::form_urlencoded::parse(query.as_bytes()).next().map(|(_, value)| value.into_owned())
}

fn purged(accepted: bool, what: Value) -> Answer {
    if accepted {
        json(&json!({"purged": what}))
    } else {
        text(
            StatusCode::SERVICE_UNAVAILABLE,
            "The cache was purged, but the crawler has too much waiting. Try again shortly.",
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_url_may_be_encoded_or_pasted() {
        for query in ["url=%2Fa%3Fb%3D1%26c%3D2", "url=/a%3Fb%3D1%26c%3D2", "url=/a?b=1&c=2"] {
            assert_eq!(named_url(query).as_deref(), Some("/a?b=1&c=2"), "{query}");
        }
        assert_eq!(named_url("ulr=/a"), None);
        assert_eq!(named_url("url="), None);
    }
}
