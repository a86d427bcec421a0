//! What the benchmark programs share.

pub mod converters;
pub mod corpus;
pub mod fitting;
pub mod scoring;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
