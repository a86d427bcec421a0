//! A crowd of agents on a slow origin, beside slow downloads of llms-full.txt; then more than the limits allow.
//!
//! `AGENTEDGE_BINARY=$PWD/target/dist/agentedge cargo bench --profile dev --bench load`
#![allow(clippy::unwrap_used, reason = "like a test, it fails by panicking")]

#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::io::Read;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use support::*;

const AGENTS: usize = 1000;
const TOO_MANY_AGENTS: usize = 5000;
const SLOW_READERS: usize = 128;
const PAGE_BYTES: usize = 100_000;
const DELAY: Duration = Duration::from_secs(2);

fn origin() -> Origin {
    let origin = Origin::start();
    let targets: Vec<String> = (0..100).map(|number| format!("/listed/{number}")).collect();
    origin.link_pages(&targets.iter().map(String::as_str).collect::<Vec<_>>());
    targets.iter().for_each(|target| origin.set(target, Reply::page(target, &long_text(PAGE_BYTES))));
    let page = html("Slow", &long_text(PAGE_BYTES));
    let head =
        format!("HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n", page.len());
    let whole = head.clone() + &page;
    // Where the origin stops, and for how long.
    for (target, at, delay) in [
        ("/before-its-header", 0, DELAY),
        ("/after-its-header", head.len(), DELAY),
        ("/in-the-middle", whole.len() / 2, DELAY),
        ("/for-long", head.len(), 5 * DELAY),
    ] {
        let whole = whole.clone();
        origin.set(
            target,
            Reply::raw(move |wire| {
                wire.send(&whole.as_bytes()[..at])?;
                std::thread::sleep(delay);
                wire.send(&whole.as_bytes()[at..])
            }),
        );
    }
    origin
}

/// Each agent's answer, and how long it took.
fn crowd(proxy: &Proxy, count: usize, path: &str) -> Vec<(Message, Duration)> {
    std::thread::scope(|threads| {
        let ask = |number| {
            // The listener's backlog should not be what is measured.
            std::thread::sleep(Duration::from_micros(300));
            threads.spawn(move || {
                let began = Instant::now();
                (
                    proxy.get(&format!("{path}?page={number}"), &[MD, ("Accept-Encoding", "gzip, br, zstd")]),
                    began.elapsed(),
                )
            })
        };
        (0..count).map(ask).collect::<Vec<_>>().into_iter().map(|agent| agent.join().unwrap()).collect()
    })
}

fn peak_mib(proxy: &Proxy) -> u64 {
    proxy.process_status("VmHWM") as u64 / 1024
}

/// Runs `work` while clients take 10 KB of llms-full.txt a second each.
fn beside_slow_readers<T>(proxy: &Proxy, work: impl FnOnce() -> T) -> T {
    let is_done = AtomicBool::new(false);
    let mut readers: Vec<_> = (0..SLOW_READERS).map(|_| connect(proxy.address)).collect();
    for reader in &mut readers {
        send(reader, "GET /llms-full.txt", &[], b"");
        assert_eq!(Message::read_head(reader).unwrap().status, 200);
    }
    std::thread::scope(|threads| {
        threads.spawn(|| {
            while !is_done.load(Relaxed) {
                readers.iter_mut().for_each(|reader| reader.read_exact(&mut [0; 1000]).unwrap());
                std::thread::sleep(Duration::from_millis(100));
            }
        });
        let result = work();
        is_done.store(true, Relaxed);
        result
    })
}

fn main() {
    allow_more_descriptors();
    let origin = origin();
    let is_whole =
        |answer: &Message| answer.is_markdown() && answer.complete && answer.text().contains("The very end.");

    println!("the origin stops      agents  Markdown  slowest s  peak MiB");
    for path in ["/before-its-header", "/after-its-header", "/in-the-middle"] {
        let proxy = Proxy::ready(&origin, "");
        let answers = beside_slow_readers(&proxy, || crowd(&proxy, AGENTS, path));
        let (whole, slowest) =
            (answers.iter().filter(|(it, _)| is_whole(it)).count(), answers.iter().map(|it| it.1).max());
        println!(
            "{path:20}  {AGENTS:6}  {whole:8}  {:9.1}  {:8}",
            slowest.unwrap().as_secs_f64(),
            peak_mib(&proxy)
        );
    }

    let proxy = Proxy::ready(&origin, "");
    let answers = crowd(&proxy, TOO_MANY_AGENTS, "/for-long.md");
    let mut refusals: Vec<_> =
        answers.iter().filter(|(it, _)| it.status == 503).map(|(_, took)| *took).collect();
    let whole = answers.iter().filter(|(it, _)| is_whole(it)).count();
    refusals.sort_unstable();
    println!(
        "\n{TOO_MANY_AGENTS} agents on twins: {whole} got Markdown, {} a 503 (median {:.1?}, slowest {:.1?}); peak {} MiB",
        refusals.len(),
        refusals.get(refusals.len() / 2).unwrap_or(&Duration::ZERO),
        refusals.last().unwrap_or(&Duration::ZERO),
        peak_mib(&proxy)
    );
    assert_eq!(whole + refusals.len(), TOO_MANY_AGENTS, "every answer is whole or a refusal");
}
