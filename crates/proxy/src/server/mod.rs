//! Start-up: everything that can fail does so here, before the first request.

mod listener;
mod signals;

use std::net::SocketAddr;
use std::sync::Arc;

use agentedge_config::Config;
use agentedge_index::Crawler;
use pingora::server::RunArgs;
use pingora::server::configuration::ServerConf;
use pingora::services::listening::Service;
use tokio::sync::watch;

use self::listener::Socket;
use self::signals::Signals;
use crate::admin::Admin;
use crate::edge::Edge;
use crate::gateway::Gateway;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on {address}: {cause}; choose another address with {setting}")]
    Listen { address: SocketAddr, setting: &'static str, cause: std::io::Error },
    #[error(transparent)]
    Index(#[from] agentedge_index::Error),
    #[error("cannot set up the metrics: {0}")]
    Metrics(#[from] prometheus::Error),
    #[error("cannot start the crawler: {0}")]
    Crawler(std::io::Error),
}

/// A proxy whose sockets are bound and whose stores are open.
pub struct Server {
    edge: Arc<Edge>,
    crawlers: Vec<Crawler>,
    public: Socket,
    admin: Socket,
    threads: usize,
}

impl Server {
    pub fn bind(config: &Config) -> Result<Self, Error> {
        let public = Socket::bind(config.listen, "listen (or --listen)")?;
        let admin = Socket::bind(config.admin_listen, "admin_listen (or --admin-listen)")?;
        let (edge, crawlers) = Edge::open(config, public.address)?;
        Ok(Self { edge: Arc::new(edge), crawlers, public, admin, threads: config.threads })
    }

    pub fn address(&self) -> SocketAddr {
        self.public.address
    }

    pub fn admin_address(&self) -> SocketAddr {
        self.admin.address
    }

    /// Serves until a signal says to stop.
    pub fn run(self) -> Result<(), Error> {
        self.crawlers.into_iter().try_for_each(spawn_crawler).map_err(Error::Crawler)?;

        let conf =
            ServerConf { threads: self.threads, upstream_keepalive_pool_size: 256, ..ServerConf::default() };
        let mut server = pingora::server::Server::new_with_opt_and_conf(None, conf);
        server.bootstrap();

        let (stop_accepting, stopped) = watch::channel(false);
        let gateway = pingora::proxy::http_proxy_service(&server.configuration, Gateway(self.edge.clone()));
        server.add_service(self.public.serve(gateway, self.threads, Some(stopped)));
        // The admin listener stays up while requests drain, so that it can say so.
        server.add_service(self.admin.serve(
            Service::new("admin".to_owned(), Admin(self.edge.clone())),
            1,
            None,
        ));
        server.run(RunArgs { shutdown_signal: Box::new(Signals { edge: self.edge, stop_accepting }) });
        Ok(())
    }
}

/// A thread of its own keeps the crawler's work, and any fault of it, away from requests.
fn spawn_crawler(crawler: Crawler) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    std::thread::Builder::new()
        .name("crawler".to_owned())
        .spawn(move || runtime.block_on(crawler.run()))
        .map(drop)
}
