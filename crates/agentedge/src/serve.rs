//! `agentedge serve`.

use std::path::PathBuf;

use agentedge_config::{Config, HostHeader, ListenAddress, Overrides, Site, SiteUrls, parse_site_url};
use agentedge_proxy::Server;
use anyhow::bail;
use url::Url;

#[derive(clap::Args)]
pub struct Args {
    /// The site to stand in front of, such as http://127.0.0.1:3000
    #[arg(long, env = "AGENTEDGE_ORIGIN", value_name = "URL", value_parser = parse_site_url)]
    origin: Option<Url>,
    /// A settings file, instead of --origin. The other flags outrank it
    #[arg(long, env = "AGENTEDGE_CONFIG", value_name = "FILE", conflicts_with = "origin")]
    config: Option<PathBuf>,
    /// Where visitors connect [default: 127.0.0.1:8080]
    #[arg(long, env = "AGENTEDGE_LISTEN", value_name = "ADDR")]
    listen: Option<ListenAddress>,
    /// The address that visitors type, such as https://www.example.com
    #[arg(long, env = "AGENTEDGE_PUBLIC_URL", value_name = "URL", value_parser = parse_site_url)]
    public_url: Option<Url>,
    /// Where /metrics, /status and /purge are served [default: 127.0.0.1:9480]
    #[arg(long, env = "AGENTEDGE_ADMIN_LISTEN", value_name = "ADDR")]
    admin_listen: Option<ListenAddress>,
    /// Where the index is kept [default: the platform's state folder]
    #[arg(long, env = "AGENTEDGE_STATE_DIR", value_name = "DIR")]
    state_dir: Option<PathBuf>,
    /// The Host that the origin gets: its own, or the visitor's [default: origin]
    #[arg(long, env = "AGENTEDGE_HOST_HEADER", value_name = "origin|preserve")]
    host_header: Option<HostHeader>,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let Args { origin, config, listen, public_url, admin_listen, state_dir, host_header } = args;
    let overrides = Overrides { listen, admin_listen, state_dir, public_url, host_header };
    let config = match (origin, config) {
        (Some(origin), _) => Config::for_site(Site::new(origin), overrides)?,
        (None, Some(path)) => Config::from_file(&path, overrides)?,
        (None, None) => bail!("name the site with --origin URL, or a settings file with --config FILE"),
    };
    let server = Server::bind(&config)?;
    let (address, admin) = (server.address(), server.admin_address());
    tracing::info!(listen = %address, admin_listen = %admin, "agentedge {} is listening", env!("CARGO_PKG_VERSION"));
    for site in &config.sites {
        let urls = SiteUrls::new(site, address);
        tracing::info!("serving {} from {}", urls.root(), site.origin.origin().ascii_serialization());
        if site.public_url.is_none() {
            tracing::info!(
                "only this machine can connect; to go live, set public_url (or --public-url) and listen"
            );
        }
    }
    if !admin.ip().is_loopback() {
        tracing::warn!(
            "anyone who can reach {admin} can read the metrics and purge; keep it off the internet"
        );
    }
    Ok(server.run()?)
}
