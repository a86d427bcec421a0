//! What the benchmark programs share.

pub mod corpus;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
