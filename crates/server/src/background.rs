//! The work that runs beside requests: crawlers, health checks and audits.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use agentedge_proxy::site::Site;
use agentedge_proxy::{Crawler, Generation};
use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinSet, LocalSet};

use crate::health;

/// Up to this many sites, each has its own. Beyond, one that is busy with a large index delays the others on it.
const MAX_CRAWLER_THREADS: usize = 8;
/// Signals wait meanwhile. A crawler stops between two steps, and the longest takes a few seconds.
const LONGEST_STOP: Duration = Duration::from_secs(60);

struct Job {
    crawler: Crawler,
    stopped: oneshot::Receiver<()>,
    /// Dropped once the store is closed.
    ended: oneshot::Sender<()>,
}

struct Running {
    thread: usize,
    /// Dropping it ends the crawler.
    keep_going: oneshot::Sender<()>,
    ended: oneshot::Receiver<()>,
}

#[derive(Default)]
pub struct Background {
    threads: Vec<mpsc::UnboundedSender<Job>>,
    /// By the site's number.
    crawlers: HashMap<usize, Running>,
    health_checks: JoinSet<()>,
}

impl Background {
    pub fn start(&mut self, generation: &Generation, crawlers: Vec<Crawler>) -> io::Result<()> {
        for crawler in crawlers {
            let (thread, site) = (self.least_busy_thread()?, crawler.site);
            let ((keep_going, stopped), (on_end, ended)) = (oneshot::channel(), oneshot::channel());
            let job = Job { crawler, stopped, ended: on_end };
            self.threads[thread].send(job).map_err(|_| io::Error::other("a crawler's thread has ended"))?;
            self.crawlers.insert(site, Running { thread, keep_going, ended });
        }
        self.health_checks = health::start(generation);
        Ok(())
    }

    pub fn is_crawling(&self, site: &Site) -> bool {
        self.crawlers.contains_key(&site.number)
    }

    fn least_busy_thread(&mut self) -> io::Result<usize> {
        let load = |thread: usize| (self.crawlers.values().filter(|it| it.thread == thread).count(), thread);
        match (0..self.threads.len()).map(load).min() {
            Some((sites, thread)) if sites == 0 || self.threads.len() == MAX_CRAWLER_THREADS => Ok(thread),
            _ => {
                self.threads.push(start_thread()?);
                Ok(self.threads.len() - 1)
            }
        }
    }

    /// Stops all but the crawlers of the `kept`. Returns once the stores are closed, so that they can be opened again.
    pub async fn stop(&mut self, generation: Arc<Generation>, kept: &[Arc<Site>]) {
        self.health_checks.abort_all();
        let stopping = self.crawlers.extract_if(|number, _| kept.iter().all(|site| site.number != *number));
        let (keep_going, ended): (Vec<_>, Vec<_>) = stopping.map(|(_, it)| (it.keep_going, it.ended)).unzip();
        drop(keep_going);
        let stop_audits = move || generation.sites.iter().for_each(|site| site.audits.stop());
        let _ = tokio::task::spawn_blocking(stop_audits).await;
        if tokio::time::timeout(LONGEST_STOP, futures_util::future::join_all(ended)).await.is_err() {
            tracing::error!(
                "a crawler has not stopped, and still holds its store; check the disk of state_dir"
            );
        }
        agentedge_fleet::leases_released().await;
    }
}

/// Threads of their own keep the crawlers' work, and any fault of it, away from requests.
fn start_thread() -> io::Result<mpsc::UnboundedSender<Job>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (jobs, mut waiting) = mpsc::unbounded_channel();
    let run = |Job { crawler, stopped, ended }| async move {
        tokio::select! {
            biased;
            _ = stopped => {}
            () = crawler.run() => {}
        }
        drop(ended);
    };
    std::thread::Builder::new().name("crawler".to_owned()).spawn(move || {
        LocalSet::new().block_on(&runtime, async {
            while let Some(job) = waiting.recv().await {
                tokio::task::spawn_local(run(job));
            }
        });
        runtime.shutdown_background();
    })?;
    Ok(jobs)
}
