//! Idle HTTP/1 connections for the relay.
//!
//! Pingora's pool starts a task for each connection that it is given, and makes a system call for each that it lends.
//! Here one task closes the stale ones, and only while there are any.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use parking_lot::Mutex;
use pingora::protocols::Stream;
use pingora::protocols::http::v1::client::HttpSession;
use pingora::upstreams::peer::{HttpPeer, Peer};
use tokio::io::AsyncReadExt;

use crate::connector::{MAX_IDLE_CONNECTIONS, TRANSPORT};

const SWEEP_GAP: Duration = Duration::from_millis(500);

struct Idle {
    stream: Stream,
    until: Instant,
}

impl Idle {
    /// The runtime knows whether there is anything to read, so this costs no system call unless there is.
    fn is_usable(&mut self, now: Instant) -> bool {
        now < self.until && tokio::task::unconstrained(self.stream.read(&mut [0])).now_or_never().is_none()
    }
}

#[derive(Default)]
struct State {
    /// By the peer's hash, the most recently used last.
    idle: HashMap<u64, Vec<Idle>>,
    count: usize,
    is_swept: bool,
}

/// Use it on one runtime only.
#[derive(Default)]
pub struct Pool {
    state: Arc<Mutex<State>>,
}

impl Pool {
    /// Also says whether the connection has been used before.
    pub async fn get(&self, peer: &HttpPeer) -> pingora::Result<(HttpSession, bool)> {
        while let Some(mut idle) = self.take(peer.reuse_hash()) {
            if idle.is_usable(Instant::now()) {
                return Ok((HttpSession::new_with_options(idle.stream, peer), true));
            }
        }
        Ok((HttpSession::new_with_options(Box::pin(TRANSPORT.new_stream(peer)).await?, peer), false))
    }

    fn take(&self, key: u64) -> Option<Idle> {
        let mut state = self.state.lock();
        let idle = state.idle.get_mut(&key)?.pop()?;
        state.count -= 1;
        Some(idle)
    }

    /// Keeps the connection if its answer was read whole, and both ends allow that.
    pub async fn put(&self, mut session: HttpSession, peer: &HttpPeer) {
        session.respect_keepalive();
        if let Some(stream) = session.reuse().await {
            self.put_socket(stream, peer);
        }
    }

    /// For a caller that has made sure of that itself.
    pub fn put_socket(&self, stream: Stream, peer: &HttpPeer) {
        let Some(limit) = peer.idle_timeout().filter(|limit| !limit.is_zero()) else { return };
        let mut state = self.state.lock();
        if state.count < MAX_IDLE_CONNECTIONS {
            state.count += 1;
            state
                .idle
                .entry(peer.reuse_hash())
                .or_default()
                .push(Idle { stream, until: Instant::now() + limit });
            if !std::mem::replace(&mut state.is_swept, true) {
                tokio::spawn(sweep(self.state.clone()));
            }
        }
    }
}

async fn sweep(state: Arc<Mutex<State>>) {
    loop {
        tokio::time::sleep(SWEEP_GAP).await;
        let (mut state, now) = (state.lock(), Instant::now());
        state.idle.retain(|_, all| {
            all.retain_mut(|idle| idle.is_usable(now));
            !all.is_empty()
        });
        state.count = state.idle.values().map(Vec::len).sum();
        state.is_swept = state.count > 0;
        if !state.is_swept {
            return;
        }
    }
}
