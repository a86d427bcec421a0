//! Runtimes on threads of their own, which end with the process.

use std::io;
use std::sync::{Mutex, PoisonError};

use tokio::runtime::{Builder, Handle};

/// Runs `builder`'s runtime on a new thread. Each of the runtime's threads first calls `prepare`.
pub fn start_runtime(mut builder: Builder, name: &str, prepare: fn()) -> io::Result<Handle> {
    let runtime = builder.thread_name(name).on_thread_start(prepare).enable_all().build()?;
    let handle = runtime.handle().clone();
    std::thread::Builder::new().name(name.to_owned()).spawn(move || {
        prepare();
        runtime.block_on(std::future::pending::<()>());
    })?;
    Ok(handle)
}

/// A thread for the background traffic of all sites, started when the first needs it.
pub struct SharedRuntime {
    name: &'static str,
    handle: Mutex<Option<Handle>>,
}

impl SharedRuntime {
    pub const fn new(name: &'static str) -> Self {
        Self { name, handle: Mutex::new(None) }
    }

    pub fn handle(&self) -> io::Result<Handle> {
        let mut known = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(handle) = &*known {
            return Ok(handle.clone());
        }
        Ok(known.insert(start_runtime(Builder::new_current_thread(), self.name, || ())?).clone())
    }
}
