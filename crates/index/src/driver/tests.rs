use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use agentedge_fetch::{Fetch, Request, Response};
use bytes::Bytes;
use http::{HeaderValue, StatusCode, header};

use super::*;
use crate::Index;

/// Has a home page that links `/a`, for as long as that is up.
struct Origin(AtomicBool);

#[async_trait::async_trait]
impl Fetch for Origin {
    async fn send(
        &self,
        request: &Request,
        _: Option<Bytes>,
    ) -> std::result::Result<Response, agentedge_fetch::Error> {
        let (status, body) = match request.target.as_str() {
            "/" => (StatusCode::OK, "<title>Home</title><a href=/a>A</a>"),
            "/a" if self.0.load(Relaxed) => (StatusCode::OK, "<title>A</title><p>Text."),
            _ => (StatusCode::NOT_FOUND, ""),
        };
        let headers = [(header::CONTENT_TYPE, HeaderValue::from_static("text/html"))].into_iter().collect();
        Ok(Response { status, headers, body: Box::new(Bytes::from(body)) })
    }
}

/// Panics on the crawler's own thread, and counts the stops.
#[derive(Default)]
struct Faulty(AtomicUsize);

impl Observer for Faulty {
    fn fetched(&self, _: &'static str) {}

    fn outdated(&self, _: &str) {
        assert!(self.0.load(Relaxed) > 0, "a fault");
    }

    fn purged_elsewhere(&self, _: Option<&str>) {}

    fn stopped(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

async fn until(holds: impl Fn() -> bool) {
    while !holds() {
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

#[tokio::test]
async fn a_crawler_that_panics_is_reported_and_restarted_and_the_purge_at_hand_holds() {
    let (folder, origin, observer) =
        (tempfile::tempdir().unwrap(), Arc::new(Origin(true.into())), Arc::new(Faulty::default()));
    let scope = crate::test_scope(|site| site.crawl.requests_per_second = 1e6).into();
    let fetcher = Fetcher { scope, client: origin.clone(), renderer: None, observer: observer.clone() };
    let (index, mut crawler) = Index::open(folder.path(), fetcher, [], || false).unwrap();
    let story = async {
        until(|| index.snapshot().ready).await;
        origin.0.store(false, Relaxed);
        index.purge(vec![Some("/a".to_owned())]).await.unwrap();
        assert!(!index.snapshot().is_public("/a") && index.problem().unwrap().contains("a fault"));
        until(|| index.problem().is_none()).await;
        origin.0.store(true, Relaxed);
        until(|| index.snapshot().is_public("/a")).await;
        assert_eq!(observer.0.load(Relaxed), 1);
    };
    tokio::select! {
        () = crawler.run() => panic!("the crawler ended"),
        ended = tokio::time::timeout(Duration::from_secs(60), story) => ended.unwrap(),
    }
}

#[tokio::test]
async fn a_large_store_is_served_at_once_and_set_aside_when_its_check_finds_damage() {
    let folder = tempfile::tempdir().unwrap();
    let open = || {
        let scope = crate::test_scope(|site| site.crawl.requests_per_second = 1e6).into();
        let (client, observer) = (Arc::new(Origin(true.into())), Arc::new(Faulty(1.into())));
        let fetcher = Fetcher { scope, client, renderer: None, observer };
        Index::open(folder.path(), fetcher, [], || false).unwrap()
    };
    let (index, mut crawler) = open();
    tokio::select! {
        () = crawler.run() => panic!("the crawler ended"),
        () = until(|| index.snapshot().ready) => {}
    }
    let database = crawler.database().unwrap();
    drop((index, crawler));
    let padding = format!("CREATE TABLE padding AS SELECT zeroblob({CHECKED_AT_START_BYTES})");
    rusqlite::Connection::open(&database).unwrap().execute_batch(&padding).unwrap();
    let file = std::fs::File::options().write(true).open(&database).unwrap();
    file.write_all_at(&[0xff; 1 << 16], CHECKED_AT_START_BYTES / 2).unwrap();

    let (index, mut crawler) = open();
    assert!(index.snapshot().is_public("/a") && index.problem().is_none());
    let error = tokio::time::timeout(Duration::from_secs(60), crawler.run_until_failure()).await.unwrap();
    assert!(error.is_damage(), "{error}");
    crawler.recover(error).await;
    assert!(database.metadata().unwrap().len() < CHECKED_AT_START_BYTES && index.problem().is_none());
}
