//! What lasts as long as the process, around the `Edge` that each reload replaces.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use arc_swap::{ArcSwap, ArcSwapOption};

use crate::access_log::AccessLog;
use crate::edge::Edge;
use crate::metrics::Metrics;

pub struct Running {
    /// A request keeps the one that it began with.
    pub edge: ArcSwap<Edge>,
    pub metrics: Arc<Metrics>,
    pub access_log: AccessLog,
    /// The loopback listener through which the audit sees the site as a stranger does.
    pub audit_address: SocketAddr,
    /// Why the settings in force are not those of the file.
    pub settings_problem: ArcSwapOption<String>,
    pub draining: AtomicBool,
    pub http2_connections: Arc<AtomicUsize>,
}

impl Running {
    pub fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }
}
