//! Start-up: everything that can fail does so here, before the first request.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use agentedge_config::Config;
use agentedge_page::Scheduler;
use agentedge_proxy::metrics::Metrics;
use agentedge_proxy::{Addresses, Crawler, Gateway, Generation, Listener, ProxyState, priority};
use arc_swap::ArcSwap;
use rustix::process::{Resource, Rlimit};
use sd_notify::NotifyState;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::watch;

use crate::access_log::AccessLog;
use crate::acme;
use crate::admin::Admin;
use crate::background::Background;
use crate::connections::Connections;
use crate::control::{Control, Reread, Signals, read_files};
use crate::error::Error;
use crate::history::History;
use crate::listener::{Socket, Sockets};
use crate::proxy_protocol::BeforeTls;
use crate::tls::Certificates;
use crate::upgrade::Predecessor;

/// A proxy whose sockets are bound and whose stores are open.
pub struct Server {
    control: Control,
    crawlers: Vec<Crawler>,
    audit: Socket,
    predecessor: Option<Predecessor>,
    signals: Signals,
    /// Runs signals, health checks and the admin listener, which thus answers however busy the rest is.
    runtime: Runtime,
}

impl Server {
    pub fn bind(config: &Config) -> Result<Self, Error> {
        allow_more_descriptors();
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let in_runtime = runtime.enter();
        let signals = Signals::listen()?;
        let loaded = read_files(config)?;
        let (mut predecessor, inherited) = Predecessor::find()?.unzip();
        let mut inherited = inherited.unwrap_or_default();
        let mut bind = |address, setting| Socket::bind(address, setting, &mut inherited);
        let sockets = Sockets {
            public: bind(config.listen, "listen")?,
            admin: bind(config.admin_listen, "admin_listen")?,
            tls: config.tls_listen().map(|address| bind(address, "tls.listen")).transpose()?,
            stop_admin: watch::Sender::new(false),
        };
        let audit = bind((Ipv4Addr::LOCALHOST, 0).into(), "the audit's own listener")?;
        predecessor.as_mut().map(Predecessor::wait_for_stores).transpose()?;

        let metrics = Arc::new(Metrics::new()?);
        let certificates = Certificates::new(
            metrics.operation.certificate_expiry.clone(),
            metrics.operation.acme_failing.clone(),
        );
        certificates.replace(loaded);
        acme::load(config, &certificates);
        let converters = start_threads("converter", config.threads, priority::give_way_to_requests)?;
        let converters = Arc::new(Scheduler::new(converters, config.threads));
        let (generation, crawlers) = Generation::open(
            config.clone(),
            Addresses { public: sockets.public.address, internal: audit.address },
            metrics.clone(),
            converters,
        )?;
        let access_log = Arc::new(AccessLog::start(metrics.operation.access_log_dropped.clone())?);
        let history = Arc::new(History::start(config)?);
        let state = Arc::new(ProxyState {
            generation: ArcSwap::from_pointee(generation),
            sinks: vec![metrics.clone(), access_log.clone(), history.clone()],
            metrics,
            audit_address: audit.address,
            settings_problem: Default::default(),
            acme_challenge: Default::default(),
            draining: false.into(),
            http2_connections: Arc::default(),
        });
        let control = Control {
            state,
            access_log,
            history,
            background: Background::default(),
            certificates,
            sockets,
            visitors: Arc::default(),
            threads: config.threads,
            stop_accepting: watch::Sender::new(false),
            reread: None,
            program: own_program(),
        };
        drop(in_runtime);
        Ok(Self { control, crawlers, audit, predecessor, signals, runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.control.sockets.public.address
    }

    pub fn tls_address(&self) -> Option<SocketAddr> {
        self.control.sockets.tls.as_ref().map(|socket| socket.address)
    }

    pub fn admin_address(&self) -> SocketAddr {
        self.control.sockets.admin.address
    }

    /// Serves until a signal says to stop.
    pub fn run(self, reread: Option<Reread>) -> Result<(), Error> {
        let Self { mut control, crawlers, audit, predecessor, signals, runtime } = self;
        control.reread = reread;
        let (state, sockets) = (&control.state, &control.sockets);
        let workers = start_threads("worker", control.threads, || ())?;
        let gateway = |listener| {
            let open = if listener == Listener::Audit { Arc::default() } else { control.visitors.clone() };
            Connections::new(Gateway::new(state.clone(), listener), open)
        };
        let stop = || control.stop_accepting.subscribe();
        workers.spawn(sockets.public.serve(gateway(Listener::Plain), None, stop())?);
        if let Some(socket) = &sockets.tls {
            workers.spawn(socket.serve(
                gateway(Listener::Tls),
                Some((control.certificates.settings()?, Arc::new(BeforeTls(state.clone())))),
                stop(),
            )?);
        }
        // An audit that a draining request waits for still needs its listener.
        let until_exit = watch::Sender::new(false);
        workers.spawn(audit.serve(gateway(Listener::Audit), None, until_exit.subscribe())?);
        runtime.spawn(sockets.admin.serve(
            Admin {
                state: state.clone(),
                history: control.history.clone(),
                certificates: control.certificates.clone(),
                started: Instant::now(),
            },
            None,
            sockets.stop_admin.subscribe(),
        )?);
        // These listeners end with the process, and Pingora would log a dropped sender as an error.
        std::mem::forget((until_exit, sockets.stop_admin.clone(), control.stop_accepting.clone()));

        let (state, certificates) = (state.clone(), control.certificates.clone());
        let outcome = runtime.block_on(async {
            control.background.start(&control.state.generation.load(), crawlers)?;
            predecessor.map(Predecessor::dismiss).transpose()?;
            let _ = sd_notify::notify(&[NotifyState::Ready]);
            tokio::select! {
                () = async { acme::run(state, certificates).await; std::future::pending().await } => {}
                () = control.run(signals) => {}
            }
            Ok(())
        });
        runtime.shutdown_background();
        outcome
    }
}

fn start_threads(name: &str, count: usize, prepare: fn()) -> std::io::Result<Handle> {
    // A lone thread has no one to share work with, and is cheaper without the means to.
    let mut builder = if count == 1 { Builder::new_current_thread() } else { Builder::new_multi_thread() };
    builder.worker_threads(count);
    agentedge_fetch::start_runtime(builder, name, prepare)
}

/// The name that we were started by, so that an upgrade follows a link that now leads to a new release.
fn own_program() -> PathBuf {
    std::env::args_os().next().map(PathBuf::from).or_else(|| std::env::current_exe().ok()).unwrap_or_default()
}

/// The usual soft limit of 1,024 would be spent on some 500 visitors.
fn allow_more_descriptors() {
    let Rlimit { maximum, .. } = rustix::process::getrlimit(Resource::Nofile);
    let _ = rustix::process::setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}
