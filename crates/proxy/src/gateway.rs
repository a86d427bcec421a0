//! The public listener: Pingora's hooks, in the order in which a request meets them.

use std::net::{IpAddr, Ipv4Addr};
use std::sync::{Arc, Once};
use std::time::{Duration, Instant};

use agentedge_fetch::{Error as FetchError, headers};
use async_trait::async_trait;
use bytes::Bytes;
use http::{StatusCode, Version, header};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::modules::http::HttpModules;
use pingora::proxy::{FailToProxy, ProxyHttp, ProxyWarnLogContext, Session};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorSource, ErrorType, Result};
use prometheus::IntGauge;

use crate::cache::Key;
use crate::edge::Edge;
use crate::metrics::Representation;
use crate::relay::{self, HeadLinks};
use crate::reply::{Failure, Inquiry, Reply};
use crate::route::{Route, route};
use crate::site::{self, Site, request_host};
use crate::{files, forwarding, render};

/// Longer than the 60 seconds for which load balancers commonly keep an idle connection.
const CLIENT_KEEPALIVE_SECONDS: u64 = 75;
const CLIENT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Gateway(pub Arc<Edge>);

pub struct Context {
    started: Instant,
    site: Option<Arc<Site>>,
    is_excluded: bool,
    representation: Representation,
    connect_attempts: usize,
    head_links: Option<Box<HeadLinks>>,
    /// Why the request ended early, when Pingora's error does not say.
    failure: Option<Failure>,
    in_flight: IntGauge,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.in_flight.dec();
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

/// The path and query, for the requests that have them in the usual form.
fn target(request: &RequestHeader) -> Option<&str> {
    str::from_utf8(request.raw_path()).ok().filter(|target| target.starts_with('/') && !target.contains('#'))
}

fn peer(session: &Session) -> IpAddr {
    let address = session.client_addr().and_then(|address| address.as_inet());
    address.map_or(Ipv4Addr::UNSPECIFIED.into(), |address| address.ip().to_canonical())
}

fn set_client_limits(session: &mut Session, site: &Site) {
    if session.get_keepalive().is_some() {
        session.set_keepalive(Some(CLIENT_KEEPALIVE_SECONDS));
    }
    session.set_write_timeout(Some(CLIENT_TIMEOUT));
    if relay::is_long_lived(&session.req_header().headers) {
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
    async fn answer(&self, reply: &mut Reply<'_>, site: &Site, route: Route) -> crate::reply::Result {
        let request = reply.session.req_header();
        let inquiry =
            Inquiry::new(&self.0, site, request, target(request).unwrap_or("/"), peer(reply.session));
        match route {
            Route::Excluded | Route::Relay => Err(Failure::Relay),
            Route::Render(wish) => render::negotiated(reply, &inquiry, wish).await,
            Route::Twin { pages, wish } => render::twin(reply, &inquiry, pages, wish).await,
            Route::File(file) => files::file(reply, &inquiry, &file).await,
            Route::FullText(text) => files::full_text(reply, &inquiry, text).await,
            Route::Preflight => files::preflight(reply).await,
            Route::Robots => files::robots(reply, &inquiry).await,
            Route::OriginSitemap => files::sitemap(reply, &inquiry).await,
        }
    }

    /// RFC 9111: a successful write ends what is cached for its URL, and for the URLs that its answer names.
    fn invalidate_after_write(&self, site: &Site, target: &str, response: &ResponseHeader) {
        self.0.cache.remove(&Key::new(site.number, target));
        for name in [header::LOCATION, header::CONTENT_LOCATION] {
            let url = headers::text(&response.headers, name)
                .and_then(|named| site.scope.urls.resolve(target, named));
            if let Some(named) = url.as_ref().and_then(|url| site.scope.urls.target_of(url)) {
                self.0.cache.remove(&Key::new(site.number, named));
            }
        }
    }
}

#[async_trait]
impl ProxyHttp for Gateway {
    type CTX = Context;

    fn new_ctx(&self) -> Context {
        let in_flight = self.0.metrics.in_flight.clone();
        in_flight.inc();
        Context {
            started: Instant::now(),
            site: None,
            is_excluded: false,
            representation: Representation::Other,
            connect_attempts: 0,
            head_links: None,
            failure: None,
            in_flight,
        }
    }

    /// Leaves out Pingora's compression module, so that relayed bodies are never touched.
    fn init_downstream_modules(&self, _: &mut HttpModules) {}

    async fn request_filter(&self, session: &mut Session, context: &mut Context) -> Result<bool> {
        let Some(site) = site::choose(&self.0.sites.load(), request_host(session.req_header())).cloned()
        else {
            let cause = "no site is set up for this host".to_owned();
            return Err(context.fail(Failure::Refusal(StatusCode::MISDIRECTED_REQUEST, cause)));
        };
        context.site = Some(site.clone());
        set_client_limits(session, &site);
        let request = session.req_header();
        if !site.knows_public_url(request) {
            warn_of_missing_public_url(request);
        }
        let route = target(request).map_or(Route::Excluded, |target| {
            route(&request.method, target, &request.headers, &site.scope.site, &site.index.snapshot())
        });
        context.is_excluded = matches!(route, Route::Excluded);
        if matches!(route, Route::Excluded | Route::Relay) {
            return Ok(false);
        }
        let mut reply = Reply { session, representation: &mut context.representation };
        // Boxed, so that a relayed request does not carry the state of a rendered one.
        match Box::pin(self.answer(&mut reply, &site, route)).await {
            Ok(()) => Ok(true),
            Err(Failure::Relay) => Ok(false),
            Err(failure) => Err(context.fail(failure)),
        }
    }

    async fn upstream_peer(&self, session: &mut Session, context: &mut Context) -> Result<Box<HttpPeer>> {
        let site = context.site()?.clone();
        let mut peer = site.origin.peer().await.map_err(|error| context.fail(error.into()))?;
        if relay::is_long_lived(&session.req_header().headers) {
            peer.options.read_timeout = Some(site.scope.site.timeouts.stream_idle);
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

    async fn upstream_request_filter(
        &self,
        session: &mut Session,
        request: &mut RequestHeader,
        context: &mut Context,
    ) -> Result<()> {
        let site = context.site()?.clone();
        forwarding::address_to_origin(request, &site, peer(session), &self.0.trusted_proxies)?;
        relay::edit_request(request);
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
            self.invalidate_after_write(site, target, response);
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
        let refusal = explain(error, context);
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
        self.0.metrics.answered(site, context.representation, status, context.started.elapsed());
    }
}

/// The status and words for a failed request, or `None` if the client is gone.
fn explain(error: &Error, context: &mut Context) -> Option<(StatusCode, String)> {
    let failure = context.failure.take().unwrap_or_else(|| match (error.esource(), error.etype()) {
        (ErrorSource::Upstream, _) => Failure::Origin(error.into()),
        (ErrorSource::Downstream, ErrorType::InvalidHTTPHeader) => Failure::Origin(FetchError::BadRequest),
        (ErrorSource::Downstream, ErrorType::ReadTimedout) => {
            Failure::Refusal(StatusCode::REQUEST_TIMEOUT, "the request did not arrive in time".into())
        }
        (ErrorSource::Downstream, ErrorType::Custom(_)) => {
            Failure::Refusal(StatusCode::BAD_REQUEST, "the request's body is not valid HTTP".into())
        }
        (ErrorSource::Downstream, _) => Failure::Relay,
        _ => {
            tracing::warn!(cause = ?error.to_string(), "a request could not be relayed");
            Failure::Refusal(StatusCode::BAD_GATEWAY, "the origin's answer could not be relayed".into())
        }
    });
    match failure {
        Failure::Origin(cause @ FetchError::BadRequest) => Some((StatusCode::BAD_REQUEST, cause.to_string())),
        Failure::Origin(cause) => {
            if let Some(site) = &context.site {
                site.metrics.origin_failed(&cause);
                tracing::warn!(site = site.metrics.site, "{cause}");
            }
            let status =
                if cause.is_timeout() { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
            Some((status, cause.to_string()))
        }
        Failure::Refusal(status, cause) => Some((status, cause)),
        Failure::Client(error) => {
            tracing::debug!(%error, "the client left");
            None
        }
        Failure::Relay => None,
    }
}
