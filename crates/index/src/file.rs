//! A file that we serve: generated, or the operator's own.

use agentedge_discovery::files::Kind;
use bytes::Bytes;

#[derive(Clone, Debug)]
pub struct File {
    pub media_type: String,
    pub body: Bytes,
    /// A value for the `Link` header.
    pub link: Option<String>,
    pub hash: u64,
    /// Absent for a card and for the operator's own.
    pub(crate) kind: Option<Kind>,
}

impl File {
    pub fn new(media_type: &str, body: impl Into<Bytes>, link: Option<String>) -> Self {
        let body = body.into();
        Self {
            media_type: media_type.to_owned(),
            hash: xxhash_rust::xxh3::xxh3_64(&body),
            body,
            link,
            kind: None,
        }
    }
}
