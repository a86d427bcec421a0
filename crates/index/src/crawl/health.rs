//! What holds the crawler up just now, which a published snapshot cannot say.

use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::pacer::Pacer;

/// A wait that the origin asked for, or that its failures caused.
pub struct Pause {
    pub remaining: Duration,
    pub cause: String,
}

pub struct Health {
    pub pacer: Mutex<Pacer>,
    pub resumed: Notify,
    /// Why the crawler has stopped.
    pub fault: Mutex<Option<String>>,
}

impl Health {
    pub fn new(requests_per_second: f64) -> Self {
        Self {
            pacer: Mutex::new(Pacer::new(requests_per_second)),
            resumed: Notify::new(),
            fault: Mutex::default(),
        }
    }

    pub fn pause(&self) -> Option<Pause> {
        self.pacer.lock().pause(Instant::now())
    }

    pub fn end_pause(&self) {
        self.pacer.lock().end_pause();
        self.resumed.notify_one();
    }
}
