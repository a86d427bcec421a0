//! Bot access control on the request path: the check, the refusal and the counts.

use std::net::IpAddr;
use std::path::Path;

use agentedge_bots::{Claim, Decision, Gatekeeper, Message, Verification, Visitor};
use agentedge_fetch::headers;
use agentedge_index::Scope;
use http::{HeaderMap, StatusCode, header};
use pingora::http::RequestHeader;
use prometheus::{IntCounterVec, Opts, Registry};

use crate::forwarding::FORWARDED_HOST;
use crate::metrics::{Representation, register};
use crate::reply::{Reply, set};
use crate::site::{Site, request_host, split_port};

/// Every label comes from the list of crawlers or from a fixed list.
pub struct BotMetrics {
    requests: IntCounterVec,
    readings: IntCounterVec,
}

impl BotMetrics {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        let counter = |name: &str, labels: &[&str], help: &str| {
            register(registry, IntCounterVec::new(Opts::new(name, help), labels)?)
        };
        Ok(Self {
            requests: counter(
                "bot_requests_total",
                &["site", "bot", "class", "verification", "decision", "representation"],
                "Requests that claimed to be a bot's.",
            )?,
            readings: counter(
                "bot_proof_reads_total",
                &["site", "kind", "outcome"],
                "Attempts to refresh a list of addresses or a set of keys.",
            )?,
        })
    }

    pub fn answered(&self, site: &str, visitor: &Visitor, representation: Representation) {
        let [name, class, verification] = visitor.labels();
        let labels = [site, name, class, verification, visitor.decision.name(), representation.label()];
        self.requests.with_label_values(&labels).inc();
    }
}

pub fn open(
    scope: &Scope,
    state_dir: &Path,
    metrics: &BotMetrics,
) -> Result<Gatekeeper, agentedge_bots::Error> {
    let (readings, site) = (metrics.readings.clone(), scope.urls.authority().to_owned());
    let observer = move |kind: &str, is_good: bool| {
        readings.with_label_values(&[site.as_str(), kind, if is_good { "ok" } else { "failed" }]).inc();
    };
    Gatekeeper::open(&scope.site.bots, state_dir, Box::new(observer))
}

/// Who sends a request.
pub enum Sender {
    /// With its address, unless a trusted proxy failed to give one.
    Client(Option<IpAddr>),
    /// Our own audit, which borrows crawlers' names to see what they get.
    Audit,
}

pub async fn judge(
    site: &Site,
    request: &RequestHeader,
    target: &str,
    claim: Claim,
    sender: Sender,
) -> Visitor {
    let authority = signed_authority(&site.scope, request);
    let message = Message {
        method: request.method.as_str(),
        scheme: site.scope.urls.public().scheme(),
        authority: &authority,
        target,
        headers: &request.headers,
    };
    match sender {
        Sender::Client(address) => site.bots.judge(claim, &message, address).await,
        Sender::Audit => site.bots.rehearse(claim, &message),
    }
}

/// The name for which a signature must have been made. A lone site answers every Host, so trusting that
/// header would let any site that a bot visits replay its signature here.
fn signed_authority(scope: &Scope, request: &RequestHeader) -> String {
    let is_ours = |authority: &&str| {
        let host = split_port(authority).0;
        scope.site.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(host))
            || (scope.site.public_url.is_none() && agentedge_config::is_loopback_host(host))
    };
    let named = headers::text(&request.headers, FORWARDED_HOST).or_else(|| request_host(request));
    named.filter(is_ours).unwrap_or(scope.urls.authority()).to_ascii_lowercase()
}

/// True if the visitor may go on. Otherwise it is sent its refusal.
pub async fn admit(reply: &mut Reply<'_>, visitor: &Visitor) -> pingora::Result<bool> {
    let (name, mut map) = (&visitor.name, HeaderMap::new());
    let (status, cause) = match visitor.decision {
        Decision::Allow => return Ok(true),
        Decision::Block if visitor.verification == Verification::Failed => (
            StatusCode::FORBIDDEN,
            "this request's address or signature is not that of the bot it names".to_owned(),
        ),
        Decision::Block => {
            (StatusCode::FORBIDDEN, format!("this site does not admit {name}; see /robots.txt"))
        }
        Decision::Limit(wait) => {
            let seconds = wait.as_secs() + 1;
            map.insert(header::RETRY_AFTER, seconds.into());
            (StatusCode::TOO_MANY_REQUESTS, format!("this bot is over its rate; try again in {seconds} s"))
        }
    };
    *reply.representation = Representation::Error;
    set(&mut map, header::CONTENT_TYPE, "text/plain; charset=utf-8");
    // A cache in front must not show the refusal to people.
    set(&mut map, header::CACHE_CONTROL, "no-store");
    set(&mut map, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
    if !reply.session.is_body_empty() {
        reply.session.set_keepalive(None);
    }
    reply.send_exactly(status, map, format!("{status}: {cause}.\n").into()).await?;
    Ok(false)
}
