//! The admin listener: health, status, metrics and purge.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use async_trait::async_trait;
use http::{HeaderValue, Method, Response, StatusCode, header};
use pingora::apps::http_app::ServeHttp;
use pingora::http::RequestHeader;
use pingora::protocols::http::ServerSession;
use serde_json::{Value, json};

use crate::edge::Edge;
use crate::purge::{self, Refusal, named_url};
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
                    "problem": site.index.problem(),
                    "paused": site.index.pause().map(|pause| json!({"seconds": pause.remaining.as_secs(), "cause": pause.cause})),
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
        match purge::purge(&self.0, wanted.as_deref()) {
            Ok(report) => json(&report),
            Err(refusal @ Refusal::NotOurs) => text(StatusCode::BAD_REQUEST, &refusal.to_string()),
            Err(refusal @ Refusal::CrawlerBusy) => {
                text(StatusCode::SERVICE_UNAVAILABLE, &refusal.to_string())
            }
        }
    }
}
