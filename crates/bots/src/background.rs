//! The thread on which lists, keys and DNS answers are fetched, away from requests.

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

/// Dropping it ends the thread and every task on it.
pub struct Background {
    pub tasks: Handle,
    _keep_running: oneshot::Sender<()>,
}

impl Background {
    pub fn start() -> std::io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let tasks = runtime.handle().clone();
        let (_keep_running, dropped) = oneshot::channel();
        std::thread::Builder::new().name("bots".to_owned()).spawn(move || runtime.block_on(dropped))?;
        Ok(Self { tasks, _keep_running })
    }
}
