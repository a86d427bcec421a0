//! The first page in a real Chromium. No script of ours runs in it: all is read through the DevTools protocol.

mod process;
mod screen;
mod session;
mod snapshot;

use std::path::{Path, PathBuf};
use std::time::Duration;

use url::Url;

pub use self::screen::{Captcha, Screen};
use crate::web::Web;

const TIME_LIMIT: Duration = Duration::from_secs(45);
const NAMES: [&str; 5] = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"];
const MAC_APPS: [&str; 2] = [
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

#[derive(Clone, Debug)]
pub enum Browser {
    At(PathBuf),
    /// No browser is used, for the reason given.
    Off(String),
}

impl Browser {
    /// The named program, or else the first Chromium on PATH.
    pub fn find(named: Option<&Path>) -> Self {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let on_path =
            NAMES.iter().flat_map(|name| std::env::split_paths(&path).map(move |folder| folder.join(name)));
        let found = named
            .map(Path::to_owned)
            .or_else(|| on_path.chain(MAC_APPS.map(PathBuf::from)).find(|file| file.is_file()));
        found.map_or_else(|| Self::Off(format!("No browser was found. {HOW_TO_GET_ONE}")), Self::At)
    }
}

const HOW_TO_GET_ONE: &str = "Install Chromium (on Debian, apt install chromium), or name it with --chromium or with chromium under [site.audit].";

pub enum Rendering {
    Seen(Screen),
    /// No browser was tried, or none would start. That is no fault of the page.
    Skipped(String),
    Failed(String),
}

pub async fn render(web: &Web, url: &Url, browser: &Browser) -> Rendering {
    let program = match browser {
        Browser::At(program) => program,
        Browser::Off(reason) => return Rendering::Skipped(reason.clone()),
    };
    // A site on this machine is on trial, and its audit should tell no one else about it.
    let is_local = web.base.host_str().is_some_and(agentedge_config::is_loopback_host);
    let chromium = match process::Chromium::start(program, is_local).await {
        Ok(chromium) => chromium,
        Err(cause) => {
            return Rendering::Skipped(format!("The browser did not start: {cause}. {HOW_TO_GET_ONE}"));
        }
    };
    match tokio::time::timeout(TIME_LIMIT, session::look(web, url, &chromium.address, !is_local)).await {
        Ok(Ok(screen)) => Rendering::Seen(screen),
        Ok(Err(cause)) => Rendering::Failed(format!("The browser could not show the page: {cause}.")),
        Err(_) => Rendering::Failed(format!(
            "The page kept the browser busy for over {} seconds.",
            TIME_LIMIT.as_secs()
        )),
    }
}
