//! One connector for each runtime. Each holds a copy of the system's root certificates, so sites share it, and its
//! connections work only on the runtime that made them.

use std::cell::RefCell;
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use pingora::connectors::http::Connector;
use pingora::connectors::{ConnectorOptions, TransportConnector};
use tokio::runtime::{Handle, Id};

/// In each pool.
pub const MAX_IDLE_CONNECTIONS: usize = 256;

/// Only for new connections. Its pool is never used, so any runtime may.
pub static TRANSPORT: LazyLock<TransportConnector> = LazyLock::new(|| TransportConnector::new(None));

static IN_USE: Mutex<Vec<(Id, Weak<Connector>)>> = Mutex::new(Vec::new());

thread_local! {
    /// A connector lasts as long as the threads that have used it.
    static KEPT: RefCell<Option<(Id, Arc<Connector>)>> = const { RefCell::new(None) };
}

pub fn of_this_runtime() -> Arc<Connector> {
    let runtime = Handle::current().id();
    KEPT.with_borrow_mut(|kept| match kept {
        Some((id, connector)) if *id == runtime => connector.clone(),
        _ => kept.insert((runtime, find_or_make(runtime))).1.clone(),
    })
}

fn find_or_make(runtime: Id) -> Arc<Connector> {
    let find = |all: &[(Id, Weak<Connector>)]| all.iter().find(|(id, _)| *id == runtime)?.1.upgrade();
    if let Some(connector) = find(&IN_USE.lock()) {
        return connector;
    }
    let made = Arc::new(Connector::new(Some(ConnectorOptions::new(MAX_IDLE_CONNECTIONS))));
    let mut all = IN_USE.lock();
    all.retain(|(_, connector)| connector.strong_count() > 0);
    find(&all).unwrap_or_else(|| {
        all.push((runtime, Arc::downgrade(&made)));
        made
    })
}
