//! Loads one page and asks the browser what it shows.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use chromiumoxide::cdp::browser_protocol::fetch::EventRequestPaused;
use chromiumoxide::cdp::browser_protocol::page::EventJavascriptDialogOpening;
use chromiumoxide::handler::HandlerConfig;
use chromiumoxide::types::MethodId;
use chromiumoxide::{Browser, Command, Method, Page};
use futures_util::StreamExt;
use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use super::screen::{HEIGHT, Screen, WIDTH};
use super::snapshot::{STYLES, Snapshot};
use crate::web::{Ask, Web, is_on_site};

/// A page whose last tracker never answers is still worth looking at.
const LOAD_TIME: Duration = Duration::from_secs(15);
/// Pop-ups and client-side rendering come just after the load.
const SETTLE_TIME: Duration = Duration::from_millis(1200);
const MAX_RESOURCE_BYTES: usize = 16 << 20;
const REQUESTS_AT_ONCE: usize = 16;

/// A DevTools call as plain JSON, so that a field which a newer Chromium adds or drops breaks nothing.
#[derive(Serialize)]
#[serde(transparent)]
struct Call {
    #[serde(skip)]
    method: &'static str,
    params: Value,
}

impl Method for Call {
    fn identifier(&self) -> MethodId {
        self.method.into()
    }
}

impl Command for Call {
    type Response = Value;
}

async fn call(page: &Page, method: &'static str, params: Value) -> Result<Value, String> {
    page.execute(Call { method, params })
        .await
        .map(|response| response.result)
        .map_err(|cause| cause.to_string())
}

pub async fn look(web: &Web, url: &Url, address: &str, loads_other_hosts: bool) -> Result<Screen, String> {
    let config = HandlerConfig {
        request_intercept: true,
        ignore_https_errors: false,
        viewport: None,
        ..HandlerConfig::default()
    };
    let (browser, handler) =
        Browser::connect_with_config(address, config).await.map_err(|cause| cause.to_string())?;
    let work = async {
        let page = browser.new_page("about:blank").await.map_err(|cause| cause.to_string())?;
        let requests =
            page.event_listener::<EventRequestPaused>().await.map_err(|cause| cause.to_string())?;
        let dialogs =
            page.event_listener::<EventJavascriptDialogOpening>().await.map_err(|cause| cause.to_string())?;
        let serve = requests.for_each_concurrent(REQUESTS_AT_ONCE, async |paused| {
            let (method, mut params) = answer(web, &paused, loads_other_hosts).await;
            params["requestId"] = paused.request_id.inner().as_str().into();
            // The page may have given the request up meanwhile.
            let _ = call(&page, method, params).await;
        });
        let dismiss = dialogs.for_each(async |_| {
            drop(call(&page, "Page.handleJavaScriptDialog", json!({"accept": false})).await)
        });
        tokio::select! {
            screen = load(web, &page, url) => screen,
            _ = async { tokio::join!(serve, dismiss) } => Err("it closed the page".to_owned()),
        }
    };
    tokio::select! {
        screen = work => screen,
        () = handler.for_each(async |_| {}) => Err("it ended".to_owned()),
    }
}

async fn load(web: &Web, page: &Page, url: &Url) -> Result<Screen, String> {
    call(
        page,
        "Emulation.setDeviceMetricsOverride",
        json!({"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": false}),
    )
    .await?;
    if let Ok(Err(cause)) = tokio::time::timeout(LOAD_TIME, page.goto(url.as_str())).await {
        return Err(cause.to_string());
    }
    tokio::time::sleep(SETTLE_TIME).await;
    let capture = json!({"computedStyles": STYLES, "includePaintOrder": true});
    let snapshot = Snapshot::read(&call(page, "DOMSnapshot.captureSnapshot", capture).await?);
    if !Url::parse(&snapshot.url).is_ok_and(|shown| is_on_site(&web.base, &shown)) {
        return Err(format!("it ended up at {}", crate::text::line(&snapshot.url, 200)));
    }
    Ok(Screen::of(&snapshot, &call(page, "Accessibility.getFullAXTree", json!({})).await?))
}

/// What to tell the browser about one of its requests.
async fn answer(web: &Web, paused: &EventRequestPaused, loads_other_hosts: bool) -> (&'static str, Value) {
    let (go_on, refuse) = (
        ("Fetch.continueRequest", json!({})),
        ("Fetch.failRequest", json!({"errorReason": "BlockedByClient"})),
    );
    let Ok(url) = Url::parse(&paused.request.url).map(|url| web.transport.public_url(url)) else {
        return refuse;
    };
    if !web.transport.carries_browser() || url.origin() != web.base.origin() {
        return if loads_other_hosts || is_on_site(&web.base, &url) { go_on } else { refuse };
    }
    if paused.request.method != "GET" {
        return refuse;
    }
    let accept = paused.request.headers.inner()["Accept"].as_str().unwrap_or("*/*");
    let ask = Ask {
        headers: &[("accept", accept)],
        most_bytes: MAX_RESOURCE_BYTES,
        post: None,
        follows_redirects: false,
    };
    let Ok(answer) = web.ask(&url, &ask).await else { return refuse };
    // The body has been decoded, so these no longer describe it.
    let kept = answer.headers.iter().filter(|(name, _)| {
        !["content-encoding", "content-length", "transfer-encoding"].contains(&name.as_str())
    });
    let headers: Vec<Value> = kept
        .filter_map(|(name, value)| Some(json!({"name": name.as_str(), "value": value.to_str().ok()?})))
        .collect();
    let body = BASE64_STANDARD.encode(&answer.body);
    (
        "Fetch.fulfillRequest",
        json!({"responseCode": answer.status.as_u16(), "responseHeaders": headers, "body": body}),
    )
}
