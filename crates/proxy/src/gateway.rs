//! The public listener: Pingora's hooks, in the order in which a request meets them.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use agentedge_config::AccessLog;
use agentedge_fetch::{Error as FetchError, headers};
use async_trait::async_trait;
use bytes::Bytes;
use http::{StatusCode, Version, header};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::modules::http::HttpModules;
use pingora::proxy::{FailToProxy, ProxyHttp, ProxyWarnLogContext, Session};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorSource, ErrorType, Result};

use crate::cache::Key;
use crate::edge::Edge;
use crate::forwarding::Hop;
use crate::metrics::Representation;
use crate::relay::{self, HeadLinks};
use crate::reply::{Failure, Inquiry, Reply};
use crate::route::{Route, route};
use crate::running::Running;
use crate::site::{self, Site, request_host};
use crate::{access_log, agentcheck, bot_gate, files, forwarding, refusal, render};

/// Longer than the 60 seconds for which load balancers commonly keep an idle connection.
pub const KEEPALIVE_SECONDS: u64 = 75;
const ACME_CHALLENGES: &str = "/.well-known/acme-challenge/";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Entrance {
    Plain,
    Tls,
    /// The built-in audit's own listener. Its requests come as from a stranger, and are not counted as visits.
    Audit,
}

pub struct Gateway {
    pub running: Arc<Running>,
    pub entrance: Entrance,
}

pub struct Context {
    edge: Arc<Edge>,
    started: Instant,
    site: Option<Arc<Site>>,
    is_excluded: bool,
    representation: Representation,
    connect_attempts: usize,
    head_links: Option<Box<HeadLinks>>,
    bot: Option<Box<agentedge_bots::Visitor>>,
    /// Why the request ended early, when Pingora's error does not say.
    failure: Option<Failure>,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.edge.metrics.in_flight.dec();
    }
}

impl Context {
    fn site(&self) -> Result<&Arc<Site>> {
        self.site.as_ref().ok_or_else(|| Error::explain(ErrorType::InternalError, "no site was chosen"))
    }

    fn fail(&mut self, failure: Failure) -> Box<Error> {
        self.failure = Some(failure);
        Error::new(ErrorType::Custom("see the context"))
    }
}

fn names_whole_url(request: &RequestHeader) -> bool {
    request.raw_path().get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"http"))
}

/// The path and query, for the requests that have them in the usual form.
fn target(request: &RequestHeader) -> Option<&str> {
    let raw = str::from_utf8(request.raw_path()).ok()?;
    let path = if names_whole_url(request) { request.uri.path_and_query()?.as_str() } else { raw };
    Some(path).filter(|target| target.starts_with('/') && !target.contains('#'))
}

fn peer(session: &Session) -> IpAddr {
    let address = session.client_addr().and_then(|address| address.as_inet());
    address.map_or(Ipv4Addr::UNSPECIFIED.into(), |address| address.ip().to_canonical())
}

/// MCP clients, for one, name an event stream after JSON.
fn may_fall_silent(request: &RequestHeader) -> bool {
    let is_stream = |range| headers::essence(range).eq_ignore_ascii_case("text/event-stream");
    request.headers.contains_key(header::UPGRADE) && relay::is_long_lived(&request.headers)
        || headers::members(&request.headers, header::ACCEPT).any(is_stream)
}

fn set_client_limits(session: &mut Session, site: &Site, timeout: Duration) {
    if session.get_keepalive().is_some() {
        session.set_keepalive(Some(KEEPALIVE_SECONDS));
    }
    session.set_write_timeout(Some(timeout));
    session.set_read_timeout(Some(timeout));
    if may_fall_silent(session.req_header()) {
        session.set_read_timeout(Some(site.scope.site.timeouts.stream_idle));
    }
    session.set_pipelining_enabled(true);
    // HTTP/1.0 has no interim responses.
    let is_http10 = session.req_header().version <= Version::HTTP_10;
    session.set_ignore_info_resp(is_http10);
}

fn warn_of_missing_public_url(request: &RequestHeader) {
    static WARNED: Once = Once::new();
    WARNED.call_once(|| {
        tracing::warn!(
            host = ?request_host(request).unwrap_or_default(),
            "a request came for a public host, but public_url is not set, so generated links name this machine; \
             set public_url (or --public-url)"
        );
    });
}

impl Gateway {
    fn hop(&self, session: &Session, edge: &Edge) -> Hop {
        match self.entrance {
            Entrance::Audit => Hop { peer: agentedge_index::OUTSIDE_ADDRESS.into(), scheme: None },
            Entrance::Tls => Hop { peer: peer(session), scheme: Some("https") },
            Entrance::Plain => Hop { peer: peer(session), scheme: edge.config.tls.as_ref().map(|_| "http") },
        }
    }

    /// Where a request to the plain listener is sent instead, if the operator wants that.
    fn secure_url(&self, request: &RequestHeader, edge: &Edge, site: &Site) -> Option<String> {
        edge.config.tls.as_ref().filter(|tls| tls.redirect_http && self.entrance == Entrance::Plain)?;
        let (target, urls) = (target(request).unwrap_or("/"), &site.scope.urls);
        // Whoever says so, a request that came by HTTPS already would be sent round for ever.
        let came_secure = headers::text(&request.headers, forwarding::FORWARDED_PROTO) == Some("https");
        (urls.public().scheme() == "https" && !came_secure && !target.starts_with(ACME_CHALLENGES))
            .then(|| urls.url(target).into())
    }

    /// False if the request was refused, and so has its answer.
    async fn admit_bot(
        &self,
        session: &mut Session,
        context: &mut Context,
        site: &Site,
        claim: agentedge_bots::Claim,
    ) -> Result<bool> {
        let request = session.req_header();
        let (target, trusted) = (target(request).unwrap_or("*"), &context.edge.config.trusted_proxies);
        let sender = match self.entrance {
            Entrance::Audit => bot_gate::Sender::Audit,
            _ => {
                bot_gate::Sender::Client(forwarding::client_address(&request.headers, peer(session), trusted))
            }
        };
        let visitor =
            context.bot.insert(Box::new(bot_gate::judge(site, request, target, claim, sender).await));
        bot_gate::admit(&mut Reply { session, representation: &mut context.representation }, visitor).await
    }

    async fn answer(
        &self,
        reply: &mut Reply<'_>,
        edge: &Edge,
        site: &Arc<Site>,
        route: Route,
    ) -> crate::reply::Result {
        let (request, hop) = (reply.session.req_header(), self.hop(reply.session, edge));
        let inquiry = Inquiry::new(edge, site, request, target(request).unwrap_or("/"), hop);
        match route {
            Route::Report if self.entrance == Entrance::Audit => Err(Failure::Relay),
            Route::Report => agentcheck::public(reply, &self.running, site, hop.peer).await,
            Route::Excluded | Route::Relay => Err(Failure::Relay),
            Route::Render(wish) => render::negotiated(reply, &inquiry, wish).await,
            Route::Twin { pages, wish } => render::twin(reply, &inquiry, pages, wish).await,
            Route::File(file) => files::file(reply, &inquiry, &file).await,
            Route::FullText(text) => files::full_text(reply, &inquiry, text).await,
            Route::Door(service) => crate::doors::answer(reply, &inquiry, service).await,
            Route::Preflight => files::preflight(reply).await,
            Route::Robots => files::robots(reply, &inquiry).await,
            Route::OriginSitemap => files::sitemap(reply, &inquiry).await,
        }
    }

    /// RFC 9111: a successful write ends what is cached for its URL, and for the URLs that its answer names.
    fn invalidate_after_write(edge: &Edge, site: &Site, target: &str, response: &ResponseHeader) {
        edge.cache.remove(&Key::new(site.number, target));
        for name in [header::LOCATION, header::CONTENT_LOCATION] {
            let url = headers::text(&response.headers, name)
                .and_then(|named| site.scope.urls.resolve(target, named));
            if let Some(named) = url.as_ref().and_then(|url| site.scope.urls.target_of(url)) {
                edge.cache.remove(&Key::new(site.number, named));
            }
        }
    }
}

#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Context;

    fn new_ctx(&self) -> Context {
        crate::server::connections::header_arrived();
        self.running.metrics.in_flight.inc();
        Context {
            edge: self.running.edge.load_full(),
            started: Instant::now(),
            site: None,
            is_excluded: false,
            representation: Representation::Other,
            connect_attempts: 0,
            head_links: None,
            bot: None,
            failure: None,
        }
    }

    /// Leaves out Pingora's compression module, so that relayed bodies are never touched.
    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, context: &mut Context) -> Result<bool> {
        let Some(site) = site::choose(&context.edge.sites, request_host(session.req_header())).cloned()
        else {
            let cause = "no site is set up for this host".to_owned();
            return Err(context.fail(Failure::Refusal(StatusCode::MISDIRECTED_REQUEST, cause)));
        };
        context.site = Some(site.clone());
        set_client_limits(session, &site, context.edge.config.limits.client_timeout);
        if self.running.is_draining() {
            session.set_keepalive(None);
        }
        let request = session.req_header();
        if let Some(location) = self.secure_url(request, &context.edge, &site) {
            let mut reply = Reply { session, representation: &mut context.representation };
            return Box::pin(reply.redirect(&location)).await.map(|()| true);
        }
        if !site.knows_public_url(request) {
            warn_of_missing_public_url(request);
        }
        let route = target(request).map_or(Route::Excluded, |target| {
            route(&request.method, target, &request.headers, &site.scope.site, &site.index.snapshot())
        });
        context.is_excluded = matches!(route, Route::Excluded);
        if let Some(claim) = site.bots.claim(&request.headers)
            && !Box::pin(self.admit_bot(session, context, &site, claim)).await?
        {
            return Ok(true);
        }
        if matches!(route, Route::Excluded | Route::Relay) {
            return Ok(false);
        }
        let mut reply = Reply { session, representation: &mut context.representation };
        // Boxed, so that a relayed request does not carry the state of a rendered one.
        match Box::pin(self.answer(&mut reply, &context.edge, &site, route)).await {
            Ok(()) => Ok(true),
            Err(Failure::Relay) => Ok(false),
            Err(failure) => Err(context.fail(failure)),
        }
    }

    async fn upstream_peer(&self, session: &mut Session, context: &mut Context) -> Result<Box<HttpPeer>> {
        let site = context.site()?.clone();
        let mut peer = site.origin.peer().await.map_err(|error| context.fail(error.into()))?;
        if may_fall_silent(session.req_header()) {
            peer.options.read_timeout = Some(site.scope.site.timeouts.stream_idle);
        }
        if session.is_upgrade_req() && relay::is_long_lived(&session.req_header().headers) {
            relay::websocket::prepare(&mut peer);
        }
        Ok(Box::new(peer))
    }

    fn fail_to_connect(
        &self,
        _: &mut Session,
        peer: &HttpPeer,
        context: &mut Context,
        mut error: Box<Error>,
    ) -> Box<Error> {
        context.connect_attempts += 1;
        // Nothing has been sent, so any method may try the name's next address.
        error.set_retry(
            context
                .site
                .as_ref()
                .is_some_and(|site| site.origin.connect_failed(peer, context.connect_attempts)),
        );
        error
    }

    fn error_while_proxy(
        &self,
        peer: &HttpPeer,
        session: &mut Session,
        mut error: Box<Error>,
        context: &mut Context,
        was_reused: bool,
    ) -> Box<Error> {
        let method = &session.req_header().method;
        if !method.is_idempotent() || session.retry_buffer_truncated() || session.response_written().is_some()
        {
            error.set_retry(false);
        } else if was_reused || !method.is_safe() || *error.esource() != ErrorSource::Upstream {
            error.retry.decide_reuse(was_reused);
        } else {
            // A server that is going down may still accept a connection, and then drop it.
            context.connect_attempts += 1;
            let has_another = |site: &Arc<Site>| site.origin.connect_failed(peer, context.connect_attempts);
            error.set_retry(
                FetchError::from(&*error) == FetchError::Cut
                    && context.site.as_ref().is_some_and(has_another),
            );
        }
        error
    }

    async fn upstream_request_filter(
        &self,
        session: &mut Session,
        request: &mut RequestHeader,
        context: &mut Context,
    ) -> Result<()> {
        let site = context.site()?.clone();
        forwarding::address_to_origin(
            request,
            &site,
            self.hop(session, &context.edge),
            &context.edge.config.trusted_proxies,
        )?;
        relay::edit_request(request);
        if names_whole_url(request) {
            // The host in it would outrank the Host that we have set.
            request.set_uri(request.uri.clone());
        }
        let asked = session.req_header();
        if let Some(target) = target(asked).filter(|_| !context.is_excluded)
            && let Some(mut edit) = HeadLinks::plan(&site, asked, target)
        {
            edit.edit_request(request, site.index.snapshot().is_public(target))?;
            context.head_links = Some(Box::new(edit));
        }
        Ok(())
    }

    async fn response_filter(
        &self,
        session: &mut Session,
        response: &mut ResponseHeader,
        context: &mut Context,
    ) -> Result<()> {
        if response.status.is_informational() {
            return Ok(());
        }
        let (site, request) = (context.site()?, session.req_header());
        let target = target(request).filter(|_| !context.is_excluded);
        if let Some(target) = target.filter(|_| !request.method.is_safe() && response.status.as_u16() < 400) {
            Self::invalidate_after_write(&context.edge, site, target, response);
        }
        relay::edit_response(site, request, target, response)?;
        if let Some(edit) = &mut context.head_links {
            edit.edit_response(request, response)?;
        }
        context.representation =
            if headers::is_html(&response.headers) { Representation::Html } else { Representation::Other };
        Ok(())
    }

    fn response_body_filter(
        &self,
        _: &mut Session,
        chunk: &mut Option<Bytes>,
        is_last: bool,
        context: &mut Context,
    ) -> Result<Option<Duration>> {
        if let Some(edit) = &mut context.head_links {
            edit.edit_body(chunk, is_last)?;
        }
        Ok(None)
    }

    async fn fail_to_proxy(
        &self,
        session: &mut Session,
        error: &Error,
        context: &mut Context,
    ) -> FailToProxy {
        let refusal = refusal::explain(error, context.failure.take(), context.site.as_deref());
        let has_answered = session
            .response_written()
            .is_some_and(|head| !head.status.is_informational() || session.was_upgraded());
        let error_code = refusal.as_ref().map_or(0, |(status, _)| status.as_u16());
        // Once a header has gone out, closing the connection is the only way left to say that something is wrong.
        if let Some((status, cause)) = refusal.filter(|_| !has_answered) {
            session.set_keepalive(None);
            let mut reply = Reply { session, representation: &mut context.representation };
            if let Err(error) = reply.refuse(status, &cause).await {
                tracing::debug!(%error, "an error page could not be sent");
            }
        }
        FailToProxy { error_code, can_reuse_downstream: false }
    }

    /// Pingora's own lines quote the whole URL, whose query may hold a token.
    fn suppress_error_log(&self, _: &Session, _: &Context, _: &Error) -> bool {
        true
    }

    fn suppress_proxy_warn_log(&self, _: &Session, _: &Context, _: &Error, _: ProxyWarnLogContext) -> bool {
        true
    }

    async fn logging(&self, session: &mut Session, _: Option<&Error>, context: &mut Context) {
        let site = context.site.as_ref().map_or("", |site| &site.metrics.site);
        let status = session.response_written().map(|head| head.status);
        if self.entrance == Entrance::Audit {
            return;
        }
        let (config, took) = (&context.edge.config, context.started.elapsed());
        self.running.metrics.answered(site, context.representation, status, took);
        if let Some(visitor) = &context.bot {
            self.running.metrics.bots.answered(site, visitor, context.representation);
        }
        if config.access_log != AccessLog::Off {
            let request = session.req_header();
            let entry = access_log::Entry {
                client: forwarding::client_address(&request.headers, peer(session), &config.trusted_proxies),
                site,
                method: request.method.as_str(),
                target: Some(target(request).unwrap_or("?")).filter(|_| !context.is_excluded),
                status: status.map_or(499, |status| status.as_u16()),
                bytes: session.body_bytes_sent(),
                took,
                representation: context.representation.label(),
                user_agent: headers::text(&request.headers, header::USER_AGENT).unwrap_or_default(),
                bot: context.bot.as_ref().map(|visitor| visitor.labels()),
            };
            self.running.access_log.write(&entry, config.access_log);
        }
    }
}
