//! The relay of a plain GET or HEAD, which is most traffic.
//!
//! Pingora's own relay runs both directions at once, through two channels and with two copies of the body. A request
//! without a body needs none of that, so this calls the same hooks in a straight line, on Pingora's sessions.

use std::cell::Cell;
use std::task::Poll;

use agentedge_fetch::Pool;
use agentedge_fetch::headers::content_length;
use bytes::{Bytes, BytesMut};
use futures_util::FutureExt;
use http::{Method, Version, header};
use pingora::http::{RequestHeader, ResponseHeader};
use pingora::prelude::timeout;
use pingora::protocols::http::HttpTask;
use pingora::protocols::http::v1::client::HttpSession as OriginSession;
use pingora::proxy::{ProxyHttp, Session};
use pingora::upstreams::peer::HttpPeer;
use pingora::{Error, ErrorType, Result};
use tokio::io::AsyncReadExt;

use crate::forwarding::names_no_header;

/// As in Pingora's relay.
const MAX_TRIES: usize = 16;
/// What the origin has ready goes out in one write, up to this size.
const BUFFER_BYTES: usize = 128 << 10;
/// A larger body is sent at once, while it is in the processor's cache.
const SMALL_BYTES: usize = 4096;
/// The forwarding headers.
const ADDED_HEADERS: usize = 4;

/// Whether the request has no body, and nothing that Pingora would have to rewrite, drop or refuse.
pub fn is_plain(request: &RequestHeader) -> bool {
    let is_plain = |(name, value): (&http::HeaderName, &http::HeaderValue)| match name.as_str() {
        "connection" => names_no_header(value),
        "content-length" | "transfer-encoding" | "expect" | "upgrade" | "http2-settings" | "keep-alive"
        | "te" | "trailer" => false,
        other => !other.starts_with("proxy-"),
    };
    request.version == Version::HTTP_11
        && matches!(request.method, Method::GET | Method::HEAD)
        && request.has_case()
        && request.raw_path().starts_with(b"/")
        && request.headers.iter().all(is_plain)
}

pub struct Relay<'a, H: ProxyHttp> {
    pub hooks: &'a H,
    pub pool: &'a Pool,
    pub session: &'a mut Session,
    pub context: &'a mut H::CTX,
}

impl<H: ProxyHttp<CTX: Send + Sync> + Sync> Relay<'_, H> {
    pub async fn run(mut self) -> Result<()> {
        let mut tries = 0;
        loop {
            let peer = self.hooks.upstream_peer(self.session, self.context).await?;
            let error = match self.pool.get(&peer).await {
                Ok((origin, was_reused)) => match self.exchange(origin, &peer).await {
                    Ok(()) => return Ok(()),
                    Err(error) => {
                        self.hooks.error_while_proxy(&peer, self.session, error, self.context, was_reused)
                    }
                },
                Err(error) => self.hooks.fail_to_connect(self.session, &peer, self.context, error.into_up()),
            };
            tries += 1;
            if !error.retry() || tries == MAX_TRIES {
                return Err(error);
            }
        }
    }

    async fn exchange(&mut self, mut origin: OriginSession, peer: &HttpPeer) -> Result<()> {
        let mut request = Box::new(for_origin(self.session.req_header())?);
        self.hooks.upstream_request_filter(self.session, &mut request, self.context).await?;
        origin.write_timeout = peer.options.write_timeout;
        let_others_go_first().await;
        origin.write_request_header(request).await.map_err(Error::into_up)?;
        let length = self.relay_header(&mut origin, peer).await?;
        origin.read_timeout = peer.options.read_timeout;
        loop {
            let first = unless_client_leaves(self.session, origin.read_body_ref()).await?;
            let is_small = length.is_some_and(|length| length <= SMALL_BYTES);
            let mut body = if is_small { Buffer(BytesMut::new()) } else { Buffer::take() };
            let mut read = first.map(|piece| body.0.extend_from_slice(piece.unwrap_or_default()));
            if read.is_ok() && !origin.is_body_done() {
                match length {
                    Some(length) => return Box::pin(self.relay_counted(origin, peer, body, length)).await,
                    None => read = gather(&mut origin, &mut body.0),
                }
            }
            match read {
                Err(error) => return self.send_cut(&mut body, error.into_up()).await,
                Ok(()) if origin.is_body_done() => {
                    self.pool.put(origin, peer).await;
                    if is_small {
                        let_others_go_first().await;
                    }
                    return self.send(&mut body, true).await;
                }
                Ok(()) => self.send(&mut body, false).await?,
            }
        }
    }

    /// A body of known length is read straight from the socket, and so is not copied. `body` holds its start.
    async fn relay_counted(
        &mut self,
        mut origin: OriginSession,
        peer: &HttpPeer,
        mut body: Buffer,
        mut unsent: usize,
    ) -> Result<()> {
        origin.respect_keepalive();
        let (is_reusable, mut socket) = (origin.will_keepalive(), origin.into_inner());
        let limit = peer.options.read_timeout.unwrap_or_default();
        while body.0.len() < unsent {
            let read = if body.0.is_empty() {
                body.0.reserve(BUFFER_BYTES);
                unless_client_leaves(self.session, timeout(limit, socket.read_buf(&mut body.0))).await?
            } else if body.0.len() < body.0.capacity()
                && let Some(read) = socket.read_buf(&mut body.0).now_or_never()
            {
                Ok(read)
            } else {
                unsent -= body.0.len();
                self.send(&mut body, false).await?;
                continue;
            };
            let fault = match read {
                Ok(Ok(1..)) => continue,
                Ok(_) => ErrorType::ConnectionClosed,
                Err(_) => ErrorType::ReadTimedout,
            };
            return self.send_cut(&mut body, Error::new_up(fault)).await;
        }
        if is_reusable && body.0.len() == unsent {
            self.pool.put_socket(socket, peer);
        }
        body.0.truncate(unsent);
        self.send(&mut body, true).await
    }

    /// Relays the final header, and any before it. Gives the body's length, if the header states it.
    async fn relay_header(&mut self, origin: &mut OriginSession, peer: &HttpPeer) -> Result<Option<usize>> {
        loop {
            let mut head = unless_client_leaves(self.session, read_header(origin, peer)).await??;
            let (is_final, headers) = (!head.status.is_informational(), &head.headers);
            let has_body = is_final && !origin.is_body_done();
            let length = content_length(headers).and_then(|length| length.try_into().ok());
            let is_framed = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING]
                .iter()
                .any(|name| headers.contains_key(name));
            if has_body && !is_framed {
                // So that the client's connection need not end with the origin's.
                head.set_version(Version::HTTP_11);
                head.insert_header(header::TRANSFER_ENCODING, "chunked")?;
            }
            self.hooks.response_filter(self.session, &mut head, self.context).await?;
            self.session.downstream_session.write_response_header(head).await.map_err(Error::into_down)?;
            if is_final {
                return Ok(length);
            }
        }
    }

    fn filter(&mut self, body: &mut Buffer, is_last: bool) -> Result<Option<Bytes>> {
        let mut body = (!body.0.is_empty()).then(|| body.0.split().freeze());
        self.hooks.response_body_filter(self.session, &mut body, is_last, self.context)?;
        Ok(body)
    }

    async fn send(&mut self, body: &mut Buffer, is_last: bool) -> Result<()> {
        let body = self.filter(body, is_last)?.unwrap_or_default();
        self.session.downstream_session.write_response_body(body, is_last).await.map_err(Error::into_down)
    }

    /// Sends what came before the fault, and no end.
    async fn send_cut(&mut self, body: &mut Buffer, fault: Box<Error>) -> Result<()> {
        let tasks = vec![HttpTask::Body(self.filter(body, false)?, false), HttpTask::Failed(fault)];
        Box::pin(self.session.downstream_session.response_duplex_vec(tasks)).await.map(drop)
    }
}

/// Requests on one thread pass it on, so that it is still in the processor's cache.
struct Buffer(BytesMut);

thread_local! {
    static SPARE: Cell<BytesMut> = Cell::default();
}

impl Buffer {
    fn take() -> Self {
        let mut bytes = SPARE.take();
        bytes.clear();
        bytes.reserve(BUFFER_BYTES);
        Self(bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.0.try_reclaim(BUFFER_BYTES) {
            SPARE.set(std::mem::take(&mut self.0));
        }
    }
}

/// A copy without `Connection`. A clone would have to grow for our headers, which costs more.
fn for_origin(asked: &RequestHeader) -> Result<RequestHeader> {
    let room = Some(asked.headers.len() + ADDED_HEADERS);
    let mut request = RequestHeader::build(asked.method.clone(), asked.raw_path(), room)?;
    for (name, value) in asked.case_header_iter() {
        if !name.as_slice().eq_ignore_ascii_case(b"connection") {
            request.append_header(name.clone(), value.clone())?;
        }
    }
    Ok(request)
}

/// A write runs enough of the kernel to push our code out of the processor's caches. So the requests that are ready
/// first all do their header work, and then all write. Unlike `yield_now`, this makes no system call.
async fn let_others_go_first() {
    let mut has_yielded = false;
    std::future::poll_fn(|task| {
        if std::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

async fn unless_client_leaves<T>(session: &mut Session, work: impl Future<Output = T>) -> Result<T> {
    tokio::select! {
        biased;
        result = work => Ok(result),
        Err(error) = session.downstream_session.read_body_or_idle(true) => Err(error.into_down()),
    }
}

/// One limit holds for the whole header, since each byte of a dripped one would reset a read's.
async fn read_header(origin: &mut OriginSession, peer: &HttpPeer) -> Result<Box<ResponseHeader>> {
    let limit = peer.options.read_timeout.unwrap_or_default();
    let read = timeout(limit, origin.read_resp_header_parts()).await;
    read.unwrap_or_else(|_| Error::err(ErrorType::ReadTimedout)).map_err(Error::into_up)
}

/// Adds the pieces of a body that need no wait.
fn gather(origin: &mut OriginSession, body: &mut BytesMut) -> Result<()> {
    let limit = origin.read_timeout.take();
    // Pingora reads up to 64 KiB at a time.
    while body.len() <= BUFFER_BYTES - (64 << 10)
        && !origin.is_body_done()
        && let Some(piece) = origin.read_body_ref().now_or_never()
    {
        body.extend_from_slice(piece?.unwrap_or_default());
    }
    origin.read_timeout = limit;
    Ok(())
}
