//! The short body of a POST to one of our own pages.

use std::time::Duration;

use http::{Method, header};
use pingora::protocols::http::ServerSession;

const MAX_BYTES: usize = 8192;
const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// `None` if it is too long or too slow, in which case the connection is not used again.
pub async fn read(session: &mut ServerSession) -> Option<Vec<u8>> {
    let mut form = Vec::new();
    if session.req_header().method != Method::POST {
        return Some(form);
    }
    let whole = async {
        if session.req_header().headers.contains_key(header::EXPECT) {
            session.write_continue_response().await.ok()?;
        }
        while let Some(piece) = session.read_request_body().await.ok()? {
            form.extend_from_slice(&piece);
            if form.len() > MAX_BYTES {
                return None;
            }
        }
        Some(form)
    };
    let form = tokio::time::timeout(LONGEST_WAIT, whole).await.ok().flatten();
    if form.is_none() {
        session.set_keepalive(None);
    }
    form
}
