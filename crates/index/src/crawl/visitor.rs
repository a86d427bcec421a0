//! Our own requests: anonymous, paced, and to the origin only.

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use agentedge_config::HostHeader;
use agentedge_discovery::files::Kind;
use agentedge_fetch::{Fetch, Request, Response, headers};
use http::{HeaderMap, HeaderValue, StatusCode, header};
use url::Url;

use super::health::Health;
use super::pacer::{LONGEST_ASKED_WAIT, Reach, Refusal};
use crate::store::Validators;
use crate::{Observer, Scope};

const USER_AGENT: &str = concat!("agentedge/", env!("CARGO_PKG_VERSION"), " (the site's own indexer)");
/// An address that nobody holds (RFC 7526) and that no library counts as private, as some do the
/// documentation ranges. An origin that trusts its local network thus gives us what it gives anyone.
pub const OUTSIDE_ADDRESS: Ipv4Addr = Ipv4Addr::new(192, 88, 99, 1);
const MAX_REDIRECTS: usize = 5;

pub const HTML: &str = "text/html, application/xhtml+xml;q=0.9, */*;q=0.1";
pub const ANY: &str = "*/*";

/// The headers of a request that we make for ourselves.
pub fn anonymous_headers(scope: &Scope, accept: &'static str) -> HeaderMap {
    let mut map = HeaderMap::new();
    let mut set = |name: &'static str, value: &str| {
        if let Ok(value) = HeaderValue::from_str(value) {
            map.insert(name, value);
        }
    };
    if scope.site.host_header == HostHeader::Preserve {
        set("host", scope.urls.authority());
    }
    set("user-agent", USER_AGENT);
    set("accept", accept);
    set("accept-encoding", "gzip, br, zstd");
    set("x-forwarded-for", &OUTSIDE_ADDRESS.to_string());
    set("x-real-ip", &OUTSIDE_ADDRESS.to_string());
    set("x-forwarded-host", scope.urls.authority());
    set("x-forwarded-proto", scope.urls.public().scheme());
    map
}

/// No definite answer came, so what was known before still stands.
#[derive(Clone, Debug)]
pub struct Trouble {
    pub cause: String,
    /// The origin asked for patience or was away, and the pacer now waits.
    pub backed_off: bool,
    /// A wait that the origin asked for, and that holds for this target alone.
    pub own_wait: Option<Duration>,
}

impl Trouble {
    pub fn new(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), backed_off: false, own_wait: None }
    }
}

#[derive(Clone)]
pub struct Visitor {
    pub scope: Arc<Scope>,
    pub observer: Arc<dyn Observer>,
    client: Arc<dyn Fetch>,
    pub health: Arc<Health>,
    /// Gives turns in the order in which they were asked for.
    line: Arc<tokio::sync::Mutex<()>>,
    paced: bool,
}

impl Visitor {
    pub fn new(scope: Arc<Scope>, client: Arc<dyn Fetch>, observer: Arc<dyn Observer>) -> Self {
        let health = Arc::new(Health::new(scope.site.crawl.requests_per_second));
        Self { scope, observer, client, health, line: Arc::default(), paced: true }
    }

    /// A visitor that does not wait for its turn, for what the operator asks by name.
    pub fn in_a_hurry(&self) -> Self {
        Self { paced: false, ..self.clone() }
    }

    pub fn set_crawl_delay(&self, delay: Option<Duration>) {
        self.health.pacer.lock().set_crawl_delay(delay);
    }

    async fn wait_for_turn(&self) {
        if !self.paced {
            return;
        }
        let _first_in_line = self.line.lock().await;
        loop {
            let Err(wait) = self.health.pacer.lock().take_turn(Instant::now()) else { return };
            let _resumed_or_due = tokio::time::timeout(wait, self.health.resumed.notified()).await;
        }
    }

    pub async fn get(
        &self,
        target: &str,
        accept: &'static str,
        held: &Validators,
    ) -> Result<Response, Trouble> {
        let mut headers = anonymous_headers(&self.scope, accept);
        for (name, value) in
            [(header::IF_NONE_MATCH, &held.etag), (header::IF_MODIFIED_SINCE, &held.last_modified)]
        {
            if let Some(Ok(value)) = value.as_deref().map(HeaderValue::from_str) {
                headers.insert(name, value);
            }
        }
        self.wait_for_turn().await;
        let started = Instant::now();
        let answer = self.client.get(&Request { target: target.to_owned(), headers }).await;
        self.observer.fetched(outcome(answer.as_ref().ok()));

        let mut pacer = self.health.pacer.lock();
        let (cause, status, retry_after) = match answer {
            Ok(response) if !is_passing_trouble(response.status) => {
                pacer.answered(started, Instant::now());
                return Ok(response);
            }
            Ok(Response { status, headers, .. }) => {
                let cause = format!("the origin answered {status}");
                if !matches!(status.as_u16(), 429 | 503) {
                    return Err(Trouble::new(cause));
                }
                (cause, Some(status), retry_after(&headers))
            }
            Err(error) if error.is_outage() => (error.to_string(), None, None),
            Err(error) => return Err(Trouble::new(error)),
        };
        let reach = self.reach(target, status);
        let backed_off =
            pacer.refused(Instant::now(), &Refusal { target, reach, retry_after, cause: &cause });
        let own_wait = retry_after.filter(|_| !backed_off).map(|wait| wait.min(LONGEST_ASKED_WAIT));
        Err(Trouble { cause, backed_off, own_wait })
    }

    fn reach(&self, target: &str, status: Option<StatusCode>) -> Reach {
        // A 429 is about the client, and a robots.txt that fails bars crawlers from the whole site.
        if status == Some(StatusCode::TOO_MANY_REQUESTS) || target == Kind::Robots.main_path() {
            Reach::Origin
        } else if self.scope.site.crawl.start.iter().any(|start| start == target) {
            Reach::StartPage
        } else {
            Reach::Page
        }
    }

    /// Posts a JSON-RPC call that changes nothing. Any status is an answer, since many servers give a POST 501.
    pub async fn ping(&self, target: &str) -> Result<Response, Trouble> {
        let mut headers = anonymous_headers(&self.scope, "application/json, text/event-stream");
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let call = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
        self.wait_for_turn().await;
        let answer =
            self.client.send(&Request { target: target.to_owned(), headers }, Some(call.into())).await;
        self.observer.fetched(outcome(answer.as_ref().ok()));
        match answer.map_err(Trouble::new)? {
            busy if matches!(busy.status.as_u16(), 429 | 502..=504) => {
                Err(Trouble::new(format!("the origin answered {}", busy.status)))
            }
            answer => Ok(answer),
        }
    }

    /// Gets a file, following redirects within the site. Gives the last answer and its target.
    pub async fn follow(&self, target: &str, accept: &'static str) -> Result<(Response, String), Trouble> {
        let mut visited = vec![target.to_owned()];
        loop {
            let target = visited[visited.len() - 1].clone();
            let response = self.get(&target, accept, &Validators::default()).await?;
            let next = response.redirect().and_then(|location| self.scope.urls.resolve(&target, location));
            match next.as_ref().and_then(|url| self.scope.urls.target_of(url)).map(str::to_owned) {
                Some(next)
                    if visited.len() <= MAX_REDIRECTS
                        && !visited.contains(&next)
                        && !self.scope.site.exclude.matches(&next) =>
                {
                    response.discard().await;
                    visited.push(next);
                }
                _ => return Ok((response, target)),
            }
        }
    }
}

/// Words for a redirect that cannot be followed, because it loops or leaves the site, with the likely fix.
pub fn explain_dead_end(scope: &Scope, location: &Url) -> String {
    match (scope.urls.target_of(location), scope.site.host_header) {
        (None, _) => {
            format!("redirects to {location}; if that is this site, name it in public_url or aliases")
        }
        (Some(_), HostHeader::Origin) => format!(
            "redirects in a loop to {location}; the origin seems to expect its public name, \
             so set host_header = \"preserve\" (or --host-header preserve)"
        ),
        (Some(_), HostHeader::Preserve) => format!(
            "redirects in a loop to {location}; check that public_url is the address that the origin has for itself, \
             and that the origin believes X-Forwarded-Proto"
        ),
    }
}

fn is_passing_trouble(status: StatusCode) -> bool {
    status.is_server_error() || matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
}

pub const FETCH_OUTCOMES: [&str; 8] =
    ["ok", "not_modified", "redirect", "missing", "refused", "throttled", "server_error", "unreachable"];

fn outcome(response: Option<&Response>) -> &'static str {
    match response.map(|response| response.status.as_u16()) {
        Some(..300) => "ok",
        Some(304) => "not_modified",
        Some(300..400) => "redirect",
        Some(404 | 410) => "missing",
        Some(429 | 503) => "throttled",
        Some(400..500) => "refused",
        Some(_) => "server_error",
        None => "unreachable",
    }
}

fn retry_after(response: &HeaderMap) -> Option<Duration> {
    let value = headers::text(response, header::RETRY_AFTER)?;
    let until_date = || httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).ok();
    value.parse().map(Duration::from_secs).ok().or_else(until_date)
}
