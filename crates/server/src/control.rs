//! What the signals do: reload, upgrade and stop. Pingora's own handlers would die of SIGHUP, and sleep five
//! minutes after SIGTERM.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use agentedge_config::Config;
use agentedge_proxy::{ProxyState, origin_of};
use sd_notify::NotifyState;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;

use crate::access_log::AccessLog;
use crate::background::Background;
use crate::connection_limit::OpenConnections;
use crate::error::Error;
use crate::history::History;
use crate::listener::{Socket, Sockets};
use crate::tls::{Certificates, LoadedCertificate};
use crate::upgrade::Successor;

/// For the connections that are queued, or halfway through their handshake, when we stop.
const TIME_TO_ACCEPT: Duration = Duration::from_millis(250);
const TIME_FOR_FIRST_REQUEST: Duration = Duration::from_secs(1);
const DRAIN_CHECK: Duration = Duration::from_millis(10);
/// A request's last bytes are flushed just after it is counted out.
const QUIET_BEFORE_EXIT: Duration = Duration::from_millis(50);
/// After an upgrade there is no hurry, and a client with an open connection is told to reconnect.
const QUIET_AFTER_UPGRADE: Duration = Duration::from_secs(2);
const CERTIFICATE_CHECK: Duration = Duration::from_secs(5);

/// Reads the settings again, for a reload.
pub type Reread = Box<dyn Fn() -> Result<Config, String>>;

/// Reads each certificate and authority that the settings name, and gives the former.
pub fn read_files(config: &Config) -> Result<Vec<LoadedCertificate>, Error> {
    config.sites.iter().try_for_each(|site| origin_of(site).map(drop))?;
    if let Some(Err(cause)) = config.acme().map(crate::acme::roots) {
        let path = config.acme().and_then(|acme| acme.ca_file.clone()).unwrap_or_default();
        return Err(agentedge_proxy::FileError { path, cause }.into());
    }
    config.tls.as_ref().map_or(Ok(Vec::new()), |tls| LoadedCertificate::all(&tls.certificates))
}

pub struct Signals {
    hangup: Signal,
    upgrade: Signal,
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    pub fn listen() -> io::Result<Self> {
        // By default, passing a limit on the size of files would end the process. Now the write fails instead.
        drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);
        Ok(Self {
            hangup: signal(SignalKind::hangup())?,
            upgrade: signal(SignalKind::user_defined2())?,
            terminate: signal(SignalKind::terminate())?,
            interrupt: signal(SignalKind::interrupt())?,
        })
    }
}

pub struct Control {
    pub state: Arc<ProxyState>,
    pub access_log: Arc<AccessLog>,
    pub history: Arc<History>,
    pub background: Background,
    pub certificates: Arc<Certificates>,
    pub sockets: Sockets,
    pub visitors: Arc<OpenConnections>,
    pub threads: usize,
    pub stop_accepting: watch::Sender<bool>,
    /// Absent if the settings cannot change, as in the demo.
    pub reread: Option<Reread>,
    /// Noted at start-up, since a replaced file no longer knows its name.
    pub program: PathBuf,
}

impl Control {
    pub async fn run(mut self, mut signals: Signals) {
        let mut certificate_check = tokio::time::interval(CERTIFICATE_CHECK);
        let mut certificate_fault = None;
        let quiet = loop {
            tokio::select! {
                _ = signals.interrupt.recv() => break None,
                _ = signals.terminate.recv() => break Some(QUIET_BEFORE_EXIT),
                _ = signals.hangup.recv() => self.reload().await,
                _ = signals.upgrade.recv() => match self.upgrade().await {
                    Ok(()) => break Some(QUIET_AFTER_UPGRADE),
                    Err(cause) => tracing::error!("the upgrade failed, and this process goes on serving: {cause}"),
                },
                _ = certificate_check.tick() => if let Some(tls) = &self.state.generation.load().config.tls {
                    self.certificates.reread(&tls.certificates, &mut certificate_fault);
                },
            }
        };
        let Self { state, access_log, history, mut background, sockets, stop_accepting, visitors, .. } = self;
        state.draining.store(true, Ordering::Relaxed);
        // After an upgrade the sockets are the successor's too.
        if quiet == Some(QUIET_BEFORE_EXIT) {
            [&sockets.public].into_iter().chain(&sockets.tls).for_each(Socket::ignore_new_connections);
            tokio::time::sleep(TIME_TO_ACCEPT).await;
        }
        stop_accepting.send_replace(true);
        drop(sockets);
        if let Some(quiet) = quiet {
            tokio::select! {
                () = drain(&state, &visitors, quiet) => {}
                _ = signals.interrupt.recv() => {}
            }
        }
        background.stop(state.generation.load_full(), &[]).await;
        agentedge_page::stop_browsers();
        access_log.flush();
        history.flush().await;
    }

    async fn reload(&mut self) {
        let Some(reread) = &self.reread else { return };
        let outcome = match reread() {
            Ok(config) => self.apply(config).await.map_err(|cause| cause.to_string()),
            Err(cause) => Err(cause),
        };
        let metrics = &self.state.metrics.operation;
        metrics.last_reload_successful.set(outcome.is_ok().into());
        let problem = match outcome {
            Ok(waiting) => {
                metrics.restart_needed.set((!waiting.is_empty()).into());
                tracing::info!("the settings were reloaded");
                (!waiting.is_empty())
                    .then(|| format!("a change to {} needs a restart or an upgrade", waiting.join(", ")))
            }
            Err(cause) => {
                Some(format!("the reload was refused, and the old settings go on serving: {cause}"))
            }
        };
        problem.iter().for_each(|problem| tracing::error!("{problem}"));
        self.state.settings_problem.store(problem.map(Arc::new));
    }

    /// Gives the names of the changed settings that cannot take effect in a running process.
    async fn apply(&mut self, mut config: Config) -> Result<Vec<&'static str>, Error> {
        let old = self.state.generation.load().config.clone();
        let fixed = [
            ("listen", config.listen != self.sockets.public.asked),
            ("admin_listen", config.admin_listen != self.sockets.admin.asked),
            ("tls.listen", config.tls_listen() != self.sockets.tls.as_ref().map(|socket| socket.asked)),
            ("threads", config.threads != self.threads),
        ];
        // What depends on the listeners must go on matching those that are open.
        config.admin_listen = old.admin_listen;
        if config.tls.is_some() != old.tls.is_some() {
            config.tls = old.tls;
        }
        let certificates = read_files(&config)?;
        if let Err(cause) = self.open(config).await {
            self.resume().await;
            return Err(cause);
        }
        self.certificates.replace(certificates);
        Ok(fixed.into_iter().filter_map(|(name, has_changed)| has_changed.then_some(name)).collect())
    }

    /// Meanwhile requests go on being served from what each index last published.
    async fn open(&mut self, config: Config) -> Result<(), Error> {
        let old = self.state.generation.load_full();
        let mut kept = old.unchanged_by(&config);
        kept.retain(|site| self.background.is_crawling(site));
        self.background.stop(old.clone(), &kept).await;
        kept.iter().for_each(|site| site.index.report_robots_changed());
        let open = move || old.reopen(config, &kept);
        let (generation, crawlers) = tokio::task::spawn_blocking(open).await.map_err(io::Error::other)??;
        self.history.adopt(&generation.config);
        self.background.start(&generation, crawlers)?;
        let old = self.state.generation.swap(Arc::new(generation));
        old.cache.clear();
        old.twins.clear();
        Ok(())
    }

    async fn resume(&mut self) {
        let config = self.state.generation.load().config.clone();
        if let Err(cause) = self.open(config).await {
            tracing::error!("the index will not be refreshed until a reload succeeds: {cause}");
        }
    }

    async fn upgrade(&mut self) -> io::Result<()> {
        if self.reread.is_none() {
            return Err(io::Error::other("only `agentedge serve` can be upgraded"));
        }
        let sockets: Vec<_> =
            [&self.sockets.public, &self.sockets.admin].into_iter().chain(&self.sockets.tls).collect();
        let successor = Successor::prepare(&self.program, &sockets).await?;
        self.background.stop(self.state.generation.load_full(), &[]).await;
        match successor.take_over().await {
            Ok(id) => {
                let _ = sd_notify::notify(&[NotifyState::MainPid(id)]);
                tracing::info!(successor = id, "the new process has taken over");
                self.sockets.stop_admin.send_replace(true);
                Ok(())
            }
            Err(cause) => {
                self.resume().await;
                Err(cause)
            }
        }
    }
}

/// Waits until no request has been in flight for `quiet`.
async fn drain(state: &ProxyState, visitors: &OpenConnections, quiet: Duration) {
    tracing::info!("stopping once the requests in flight have ended");
    let (began, in_flight) = (Instant::now(), &state.metrics.in_flight);
    let (longest, mut last_busy) = (state.generation.load().config.limits.drain_time, began);
    while last_busy.elapsed() < quiet {
        tokio::time::sleep(DRAIN_CHECK).await;
        let awaits_request = began.elapsed() < TIME_FOR_FIRST_REQUEST && visitors.has_unused();
        if in_flight.get() == 0 && state.http2_connections.load(Ordering::Relaxed) == 0 && !awaits_request {
            continue;
        }
        last_busy = Instant::now();
        if began.elapsed() >= longest {
            return tracing::warn!(requests = in_flight.get(), "stopping with requests still open");
        }
    }
}
