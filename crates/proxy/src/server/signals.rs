//! Stopping. Pingora's own graceful shutdown sleeps five minutes even when idle.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use pingora::server::{ShutdownSignal, ShutdownSignalWatch};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use crate::edge::Edge;

const LONGEST_DRAIN: Duration = Duration::from_secs(25);
const DRAIN_CHECK: Duration = Duration::from_millis(20);

pub struct Signals {
    pub edge: Arc<Edge>,
    pub stop_accepting: watch::Sender<bool>,
}

async fn received(kind: SignalKind) {
    match signal(kind) {
        Ok(mut stream) => drop(stream.recv().await),
        // The signal keeps its default action, which is to end the process.
        Err(_) => std::future::pending().await,
    }
}

impl Signals {
    async fn drain(&self) {
        tracing::info!("stopping once the requests in flight have ended");
        self.edge.draining.store(true, Ordering::Relaxed);
        self.stop_accepting.send_replace(true);
        let mut was_idle = false;
        // Twice in a row, since a request's last bytes are flushed just after it is counted out.
        while !std::mem::replace(&mut was_idle, self.edge.metrics.in_flight.get() == 0) || !was_idle {
            tokio::time::sleep(DRAIN_CHECK).await;
        }
    }
}

#[async_trait]
impl ShutdownSignalWatch for Signals {
    async fn recv(&self) -> ShutdownSignal {
        let terminate = async {
            received(SignalKind::terminate()).await;
            if tokio::time::timeout(LONGEST_DRAIN, self.drain()).await.is_err() {
                tracing::warn!(
                    requests = self.edge.metrics.in_flight.get(),
                    "stopping with requests still open"
                );
            }
        };
        tokio::select! {
            () = terminate => {}
            () = received(SignalKind::interrupt()) => {}
        }
        ShutdownSignal::FastShutdown
    }
}
