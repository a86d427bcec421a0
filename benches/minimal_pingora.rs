//! The least that a Pingora proxy can be, as a peer for `proxy.sh`: `minimal-pingora LISTEN ORIGIN`.

use std::net::SocketAddr;

use pingora::prelude::{HttpPeer, ProxyHttp, Server, Session, http_proxy_service};

/// The same as agentedge's, so that the comparison shows only what agentedge's own code costs.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

struct Relay(SocketAddr);

#[async_trait::async_trait]
impl ProxyHttp for Relay {
    type CTX = ();

    fn new_ctx(&self) {}

    async fn upstream_peer(&self, _: &mut Session, (): &mut ()) -> pingora::Result<Box<HttpPeer>> {
        Ok(Box::new(HttpPeer::new(self.0, false, String::new())))
    }
}

fn main() -> anyhow::Result<()> {
    let [_, listen, origin] = &std::env::args().collect::<Vec<_>>()[..] else {
        anyhow::bail!("usage: minimal-pingora LISTEN ORIGIN");
    };
    let mut server = Server::new(None)?;
    server.bootstrap();
    let mut service = http_proxy_service(&server.configuration, Relay(origin.parse()?));
    service.add_tcp(listen);
    server.add_service(service);
    server.run_forever()
}
