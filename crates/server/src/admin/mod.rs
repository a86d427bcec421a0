//! The admin listener: health, status, metrics, purge, the console and the audit's report.

mod access;
mod answer;
mod console;
mod gate;

use std::sync::Arc;
use std::time::Instant;

use agentedge_fetch::headers;
use agentedge_proxy::site::Site;
use agentedge_proxy::{Generation, ProxyState, agentcheck, form, token};
use async_trait::async_trait;
use http::{Method, StatusCode, header};
use pingora::apps::http_app::ServeHttp;
use pingora::protocols::http::ServerSession;
use serde_json::{Value, json};

use self::answer::{Answer, answer, json, text, wrong_method};
use self::gate::token_needed;
use crate::history::History;
use crate::purge::{self, PurgeError, named_url};
use crate::tls::Certificates;

const ROUTES: &str = "GET /, /traffic, /pages, /search, /metrics, /healthz, /readyz, /status or /_agentcheck, or POST /purge[?url=]";

pub struct Admin {
    pub state: Arc<ProxyState>,
    pub history: Arc<History>,
    pub certificates: Arc<Certificates>,
    pub started: Instant,
}

#[async_trait]
impl ServeHttp for Admin {
    async fn response(&self, session: &mut ServerSession) -> Answer {
        let generation = self.state.generation.load_full();
        let request = session.req_header();
        let is_read = matches!(request.method, Method::GET | Method::HEAD);
        let admin_token = generation.config.admin_token.as_ref();
        let lacks_token = admin_token.is_some_and(|token| !token::is_bearer_of(&request.headers, token));
        // Scrapers and scripts may use any name, and cannot be led here by a web page.
        let is_browser =
            headers::text(&request.headers, header::USER_AGENT).is_some_and(|it| it.starts_with("Mozilla/"));
        let is_local = admin_token.is_none() && !access::lacks_needed_token(&generation.config);
        let is_rebound = is_browser && is_local && !access::names_this_machine(&request.headers);
        let mut response = match request.uri.path() {
            "/healthz" | "/readyz" | "/status" | "/metrics" if !is_read => wrong_method("GET, HEAD"),
            "/readyz" if self.state.is_draining() => text(StatusCode::SERVICE_UNAVAILABLE, "draining"),
            "/readyz" => self.readiness(request.uri.query().unwrap_or_default(), &generation),
            "/healthz" => text(StatusCode::OK, "ok"),
            path if gate::PATHS.contains(&path) => {
                gate::answer(session, &self.state, &generation, &self.history).await
            }
            _ if is_rebound => text(StatusCode::FORBIDDEN, access::FOREIGN_NAME),
            agentcheck::PATH => self.report(session, &generation).await,
            _ if lacks_token => token_needed(),
            "/purge" if request.method == Method::POST => purge(session, &generation).await,
            "/purge" => wrong_method("POST"),
            "/status" => self.status(&generation),
            "/metrics" => metrics(&generation),
            _ => text(StatusCode::NOT_FOUND, &format!("This is agentedge's admin listener. Try {ROUTES}.")),
        };
        let length = response.body().len().into();
        response.headers_mut().insert(header::CONTENT_LENGTH, length);
        if session.req_header().method == Method::HEAD {
            response.body_mut().clear();
        }
        response
    }
}

fn metrics(generation: &Generation) -> Answer {
    generation.metrics.cache_bytes.set(generation.cache.size().cast_signed());
    generation.metrics.conversion_bytes.set(generation.budget.used().cast_signed());
    for site in &generation.sites {
        site.metrics.observe_index(&site.index.snapshot());
        site.metrics.observe_role(site.fleet_status().map(|fleet| fleet.role));
    }
    match generation.metrics.text() {
        Ok(body) => answer(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", body),
        Err(error) => text(StatusCode::INTERNAL_SERVER_ERROR, &error.to_string()),
    }
}

impl Admin {
    /// With `wait`, a process younger than that is ready only once its indexes are.
    fn readiness(&self, query: &str, generation: &Generation) -> Answer {
        let wait = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == "wait");
        match wait.map(|(_, time)| humantime::parse_duration(&time)) {
            Some(Err(_)) => text(StatusCode::BAD_REQUEST, "wait is a length of time, like 60s."),
            Some(Ok(wait))
                if self.started.elapsed() < wait
                    && generation.sites.iter().any(|site| !site.index.snapshot().ready) =>
            {
                text(StatusCode::SERVICE_UNAVAILABLE, "building the index")
            }
            _ => text(StatusCode::OK, "ok"),
        }
    }

    async fn report(&self, session: &mut ServerSession, generation: &Generation) -> Answer {
        let query = session.req_header().uri.query().unwrap_or_default().as_bytes();
        let host = url::form_urlencoded::parse(query).find(|(name, _)| name == "site").map(|(_, host)| host);
        let Some(site) = gate::named_site(generation, host.as_deref()) else { return gate::unknown_site() };
        agentcheck::answer(session, &self.state, site, &agentcheck::Access::admin(site, &generation.config))
            .await
    }

    fn status(&self, generation: &Generation) -> Answer {
        let describe = |site: &Arc<Site>| {
            let index = site.index.snapshot();
            let semantic = site.index.searcher.semantic_status();
            json!({
                "public_url": site.scope.urls.own_url("/").as_str().trim_end_matches('/'),
                "index": {
                    "state": if index.ready { "ready" } else { "building" },
                    "pages": index.page_count(),
                    "queued": index.queued,
                    "withheld": index.withheld,
                    "problem": site.index.problem(),
                    "paused": site.index.pause().map(|pause| json!({"seconds": pause.remaining.as_secs(), "cause": pause.cause})),
                },
                "search": {"semantic": semantic.state.name(), "reason": semantic.reason},
                "fleet": site.fleet_status().map(|fleet| json!({"role": fleet.role.name(), "connected": fleet.connected})),
                "cache_bypassed_by": site.cache_bypasses.frequent().iter().map(|(name, count)| json!({"header": name.as_str(), "requests": count})).collect::<Value>(),
                "api": {"problem": site.doors.api.problem()},
                "files": index.sources,
                "doors": index.doors.iter().map(|door| json!({"kind": door.kind, "url": door.url.as_str()})).collect::<Value>(),
            })
        };
        json(
            &json!({"version": env!("CARGO_PKG_VERSION"), "acme": self.certificates.status(), "settings_problem": self.state.settings_problem.load().as_deref(), "sites": generation.sites.iter().map(describe).collect::<Value>()}),
        )
    }
}

async fn purge(session: &mut ServerSession, generation: &Generation) -> Answer {
    if access::lacks_needed_token(&generation.config) {
        return text(
            StatusCode::FORBIDDEN,
            "This listener is not on loopback, so purge needs a token. Set admin_token.",
        );
    }
    // Any web page could make an operator's browser post here, but it could not hide where it came from.
    if session.req_header().headers.contains_key(header::ORIGIN) {
        return text(
            StatusCode::FORBIDDEN,
            "A web page may not purge. Send the request without an Origin header.",
        );
    }
    let query = session.req_header().uri.query().unwrap_or_default().to_owned();
    // A form that names a page must not pass for a purge of everything. A webhook's own body means nothing here.
    let body = form::read(session).await.unwrap_or_default();
    let names_page = |form: &&str| form.starts_with("url=") || form.contains("form-data; name=\"url\"");
    let in_form = str::from_utf8(&body).ok().filter(names_page);
    let wanted = match Some(query.as_str()).filter(|query| !query.is_empty()).or(in_form).map(named_url) {
        Some(None) => {
            return text(
                StatusCode::BAD_REQUEST,
                "Name one page as /purge?url=/path, or give no query to purge all.",
            );
        }
        wanted => wanted.flatten(),
    };
    match purge::purge(generation, wanted.as_deref()).await {
        Ok(report) => json(&report),
        Err(error @ PurgeError::NotOurs) => text(StatusCode::BAD_REQUEST, &error.to_string()),
        Err(error @ (PurgeError::NotStored(_) | PurgeError::CutOff)) => {
            text(StatusCode::SERVICE_UNAVAILABLE, &error.to_string())
        }
    }
}
