//! The HTTP client of agentedge: DNS, timeouts, decoding and limits.

#[cfg(feature = "pingora")]
mod client;
mod decode;
mod error;
pub mod headers;
mod message;
mod resolve;

#[cfg(feature = "pingora")]
pub use client::{Client, Origin, Timeouts};
pub use decode::{Coding, Decoder};
pub use error::Error;
pub use message::{Body, Decoded, Fetch, Request, Response};
pub use resolve::Resolver;
