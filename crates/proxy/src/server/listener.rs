//! Sockets that we bind ourselves and hand to Pingora, which would retry a busy port in silence and then panic.

use std::net::{SocketAddr, TcpListener};
use std::os::fd::IntoRawFd;

use async_trait::async_trait;
use pingora::apps::ServerApp;
use pingora::server::{ListenFds, ShutdownWatch};
use pingora::services::{Service, listening};

use super::Error;

pub struct Socket {
    listener: TcpListener,
    /// The address that was bound, with the real port if 0 was asked for.
    pub address: SocketAddr,
}

impl Socket {
    pub fn bind(address: SocketAddr, setting: &'static str) -> Result<Self, Error> {
        let bind = || {
            let listener = TcpListener::bind(address)?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener })
        };
        bind().map_err(|cause| Error::Listen { address, setting, cause })
    }

    /// `stop` closes the listener ahead of the server's own shutdown.
    pub fn serve<A>(
        self,
        mut service: listening::Service<A>,
        threads: usize,
        stop: Option<ShutdownWatch>,
    ) -> Bound<A> {
        service.add_tcp(&self.address.to_string());
        Bound { service, socket: Some(self), threads, stop }
    }
}

pub struct Bound<A> {
    service: listening::Service<A>,
    socket: Option<Socket>,
    threads: usize,
    stop: Option<ShutdownWatch>,
}

#[async_trait]
impl<A: ServerApp + Send + Sync + 'static> Service for Bound<A> {
    async fn start_service(
        &mut self,
        fds: Option<ListenFds>,
        shutdown: ShutdownWatch,
        listeners_per_fd: usize,
    ) {
        // Pingora takes over any socket that it finds in this table under the listener's address.
        if let (Some(table), Some(socket)) = (&fds, self.socket.take()) {
            table.lock().add(socket.address.to_string(), socket.listener.into_raw_fd());
        }
        self.service.start_service(fds, self.stop.take().unwrap_or(shutdown), listeners_per_fd).await;
    }

    fn name(&self) -> &str {
        self.service.name()
    }

    fn threads(&self) -> Option<usize> {
        Some(self.threads)
    }
}
