//! Who is asking, and what they may do.
//!
//! [`Gatekeeper::claim`] looks at every request, and is cheap. Only a request that claims to be a bot's
//! goes on to [`Gatekeeper::judge`].

mod addresses;
mod background;
mod directories;
mod dns;
mod download;
mod feed;
mod gatekeeper;
mod guard;
mod keys;
mod limiter;
mod signature;
#[cfg(test)]
mod test_support;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use agentedge_discovery::crawlers::Class;
use url::Url;

pub use feed::Observer;
pub use gatekeeper::{Claim, Gatekeeper};
pub use signature::Message;

/// The longest that a request waits for DNS, or for keys, that it is the first to need.
const PATIENCE: Duration = Duration::from_secs(1);

/// What came of checking a claim. Where checks disagree, the greatest stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verification {
    /// No check applies, or none could be finished.
    Unverifiable,
    Failed,
    Verified,
}

impl Verification {
    pub fn name(self) -> &'static str {
        ["unverifiable", "failed", "verified"][self as usize]
    }

    fn of(holds: bool) -> Self {
        if holds { Self::Verified } else { Self::Failed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Allow,
    Block,
    /// Over its rate for this much longer.
    Limit(Duration),
}

impl Decision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allowed",
            Self::Block => "blocked",
            Self::Limit(_) => "limited",
        }
    }
}

/// The bot behind one request.
#[derive(Clone, Debug)]
pub struct Visitor {
    /// A token from the list of crawlers, or `unlisted` for a signer that is not on it.
    pub name: Arc<str>,
    pub class: Class,
    pub verification: Verification,
    /// Where the keys are that signed the request, if its signature holds.
    pub signer: Option<Url>,
    pub decision: Decision,
}

impl Visitor {
    /// Its name, class and verification, as logs and metrics write them.
    pub fn labels(&self) -> [&str; 3] {
        [&self.name, self.class.name(), self.verification.name()]
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {} from [[site.bots.crawlers]]: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    #[error("cannot set up DNS for verifying bots: {0}; set resolver under [site.bots.verify]")]
    Dns(String),
    #[error("cannot start the thread that verifies bots: {0}")]
    Thread(#[from] std::io::Error),
}
