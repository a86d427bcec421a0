//! A connection that leaves out the header lines which are not valid HTTP, as browsers do.
//!
//! Pingora refuses a whole answer for one such line, and has no setting for that. It pools no connection that we
//! wrap, so this is used only for an origin that has lately sent one.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use http::{HeaderName, HeaderValue, header};
use pingora::connectors::L4Connect;
use pingora::protocols::l4::socket::SocketAddr;
use pingora::protocols::l4::virt::{VirtualSockOpt, VirtualSocket, VirtualSocketStream};
use pingora::protocols::{ALPN, Stream, l4};
use pingora::upstreams::peer::{HttpPeer, Scheme};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::connector::TRANSPORT;

const LENIENT_FOR: Duration = Duration::from_secs(3600);
const MAX_LINE_BYTES: usize = 1 << 20;

/// When an origin last sent a line that is not valid.
#[derive(Debug, Default)]
pub struct Leniency(arc_swap::ArcSwapOption<Instant>);

impl Leniency {
    pub fn begin(&self) {
        self.0.store(Some(Instant::now().into()));
    }

    /// Makes `peer` connect leniently if that is called for, and says whether it is.
    pub fn apply(self: &Arc<Self>, peer: &mut HttpPeer) -> bool {
        if self.0.load().as_ref().is_none_or(|since| since.elapsed() >= LENIENT_FOR) {
            return false;
        }
        peer.options.alpn = ALPN::H1;
        let connector = Connector { peer: peer.clone(), leniency: self.clone() };
        // The lines are read above TLS, so the connector takes that over.
        (peer.scheme, peer.group_key) = (Scheme::HTTP, peer.group_key.wrapping_add(1));
        peer.options.custom_l4 = Some(Arc::new(connector));
        peer.options.idle_timeout = Some(Duration::ZERO);
        true
    }
}

#[derive(Debug)]
struct Connector {
    peer: HttpPeer,
    leniency: Arc<Leniency>,
}

#[async_trait]
impl L4Connect for Connector {
    async fn connect(&self, _: &SocketAddr) -> pingora::Result<l4::stream::Stream> {
        let inner = TRANSPORT.new_stream(&self.peer).await?;
        let socket = Socket { inner, filter: Filter::default(), leniency: self.leniency.clone() };
        Ok(VirtualSocketStream::new(Box::new(socket)).into())
    }
}

/// Passes one answer on, without its invalid lines.
#[derive(Debug, Default)]
struct Filter {
    line: Vec<u8>,
    output: Vec<u8>,
    /// `None` before the status line, and then whether another header follows this one.
    is_interim: Option<bool>,
    dropped_last: bool,
    has_dropped: bool,
    is_in_body: bool,
}

impl Filter {
    fn push(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            if self.is_in_body {
                self.output.extend_from_slice(piece);
                continue;
            }
            self.line.extend_from_slice(piece);
            // Pingora is left to refuse a line without end.
            self.is_in_body = self.line.len() > MAX_LINE_BYTES;
            if piece.ends_with(b"\n") || self.is_in_body {
                let line = std::mem::take(&mut self.line);
                self.dropped_last = !self.is_in_body && !self.keeps(&line);
                self.has_dropped |= self.dropped_last;
                self.output.extend(line.iter().filter(|_| !self.dropped_last));
            }
        }
    }

    fn keeps(&mut self, line: &[u8]) -> bool {
        let Some(is_interim) = self.is_interim else {
            let status = line.split(|byte| *byte == b' ').nth(1).unwrap_or_default();
            self.is_interim = Some(status.starts_with(b"1") && !status.starts_with(b"101"));
            return true;
        };
        if matches!(line, b"\r\n" | b"\n") {
            (self.is_interim, self.is_in_body) = (None, !is_interim);
            return true;
        } else if line.starts_with(b" ") || line.starts_with(b"\t") {
            return !self.dropped_last;
        }
        let Some(colon) = line.iter().position(|byte| *byte == b':') else { return false };
        // Without a header that frames the body, the answer could be misread.
        HeaderName::from_bytes(line[..colon].trim_ascii_end()).is_ok_and(|name| {
            matches!(name, header::CONTENT_LENGTH | header::TRANSFER_ENCODING)
                || HeaderValue::from_bytes(line[colon + 1..].trim_ascii()).is_ok()
        })
    }
}

#[derive(Debug)]
struct Socket {
    inner: Stream,
    filter: Filter,
    leniency: Arc<Leniency>,
}

impl VirtualSocket for Socket {
    /// The inner connection has had its options set.
    fn set_socket_option(&self, _: VirtualSockOpt) -> io::Result<()> {
        Ok(())
    }
}

impl AsyncRead for Socket {
    fn poll_read(
        self: Pin<&mut Self>,
        task: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { inner, filter, leniency } = self.get_mut();
        while filter.output.is_empty() {
            let before = into.filled().len();
            ready!(Pin::new(&mut *inner).poll_read(task, into))?;
            if filter.is_in_body || into.filled().len() == before {
                return Poll::Ready(Ok(()));
            }
            filter.push(&into.filled()[before..]);
            into.set_filled(before);
            if std::mem::take(&mut filter.has_dropped) {
                leniency.begin();
            }
        }
        into.put_slice(filter.output.drain(..into.remaining().min(filter.output.len())).as_slice());
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, task: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.inner).poll_write(task, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(task)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, task: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_shutdown(task)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_invalid_lines_of_the_header_go_at_any_chunk_size() {
        let parts = [
            ("HTTP/1.1 103 Early Hints\r\n", true),
            ("Bad Name: 1\r\n", false),
            ("\r\nHTTP/1.1 200 OK\r\nA : 1\r\n folded\r\n", true),
            ("Content Length: 3\r\n folded\r\nno colon\r\n: empty\r\nB: \x01\r\n", false),
            ("Content-Length: \x01\n\nBad Name: in the body\r\n", true),
        ];
        let join =
            |all: bool| parts.iter().filter(|(_, kept)| all || *kept).map(|(it, _)| *it).collect::<String>();
        for size in [1, 7, 1000] {
            let mut filter = Filter::default();
            join(true).as_bytes().chunks(size).for_each(|chunk| filter.push(chunk));
            assert_eq!(String::from_utf8(filter.output).unwrap(), join(false));
        }
    }
}
