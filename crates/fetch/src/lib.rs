//! The HTTP client of agentedge: DNS, timeouts, retries, redirects, decoding and limits.

#[cfg(feature = "pingora")]
mod client;
#[cfg(feature = "pingora")]
mod connector;
mod decode;
mod error;
mod forwarded;
pub mod headers;
#[cfg(feature = "pingora")]
mod lenient;
mod message;
#[cfg(feature = "pingora")]
mod origin;
#[cfg(feature = "pingora")]
mod pool;
mod redirects;
mod resolve;
#[cfg(feature = "pingora")]
mod retry;
mod shared_runtime;

#[cfg(feature = "pingora")]
pub use client::Client;
#[cfg(feature = "pingora")]
pub use connector::MAX_IDLE_CONNECTIONS;
pub use decode::{Coding, Decoder};
pub use error::Error;
pub use forwarded::describes_connection;
pub use message::{Body, Decoded, Fetch, Request, Response};
#[cfg(feature = "pingora")]
pub use origin::{Origin, Timeouts};
#[cfg(feature = "pingora")]
pub use pool::Pool;
pub use redirects::{Hop, Redirects};
pub use resolve::Resolver;
#[cfg(feature = "pingora")]
pub use retry::Attempts;
pub use shared_runtime::{SharedRuntime, start_runtime};
