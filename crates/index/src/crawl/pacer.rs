//! How soon the origin may be asked again. No I/O: time is an argument.

use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Short, so that the index catches up soon after an outage.
const LONGEST_OWN_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(3600);
/// Slowing counts only past this, so that jitter on a fast origin is not taken for load.
const SLOW_ANSWER: Duration = Duration::from_millis(200);

pub struct Pacer {
    gap: Duration,
    crawl_delay: Duration,
    last_start: Option<Instant>,
    paused_until: Option<Instant>,
    refusals: u32,
    /// Seconds to the response header: over the last few answers, and over many.
    latency: Option<(f64, f64)>,
}

impl Pacer {
    pub fn new(requests_per_second: f64) -> Self {
        let gap = Duration::from_secs_f64(1.0 / requests_per_second);
        Self {
            gap,
            crawl_delay: Duration::ZERO,
            last_start: None,
            paused_until: None,
            refusals: 0,
            latency: None,
        }
    }

    pub fn set_crawl_delay(&mut self, delay: Option<Duration>) {
        self.crawl_delay = delay.unwrap_or_default().min(LONGEST_ASKED_WAIT);
    }

    /// Takes the turn, or says how long to wait for it.
    pub fn take_turn(&mut self, now: Instant) -> Result<(), Duration> {
        let gap = self.gap.max(self.crawl_delay).max(self.gap_for_load());
        match self.last_start.map(|start| start + gap).max(self.paused_until) {
            Some(next) if next > now => Err(next - now),
            _ => {
                self.last_start = Some(now);
                Ok(())
            }
        }
    }

    /// While answers take twice as long as usual, the origin gets as much rest as work.
    fn gap_for_load(&self) -> Duration {
        match self.latency {
            Some((recent, usual)) if recent > usual * 2.0 && recent > SLOW_ANSWER.as_secs_f64() => {
                Duration::from_secs_f64(recent * 2.0).min(LONGEST_OWN_PAUSE)
            }
            _ => Duration::ZERO,
        }
    }

    pub fn answered(&mut self, after: Duration) {
        self.refusals /= 2;
        let seconds = after.as_secs_f64();
        let (recent, usual) = self.latency.unwrap_or((seconds, seconds));
        self.latency = Some((recent + (seconds - recent) * 0.3, usual + (seconds - usual) * 0.01));
    }

    /// The origin is overloaded or away.
    pub fn refused(&mut self, now: Instant, retry_after: Option<Duration>) {
        let own = (FIRST_PAUSE * (1 << self.refusals.min(8))).min(LONGEST_OWN_PAUSE);
        let pause = own.max(retry_after.unwrap_or_default().min(LONGEST_ASKED_WAIT));
        self.paused_until = self.paused_until.max(Some(now + pause));
        self.refusals = (self.refusals + 1).min(8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn millis(count: u64) -> Duration {
        Duration::from_millis(count)
    }

    #[test]
    fn the_slower_of_the_rate_and_the_crawl_delay_holds() {
        let (mut pacer, now) = (Pacer::new(4.0), Instant::now());
        assert_eq!(pacer.take_turn(now), Ok(()));
        assert_eq!(pacer.take_turn(now + millis(50)), Err(millis(200)));
        pacer.set_crawl_delay(Some(millis(2000)));
        assert_eq!(pacer.take_turn(now + millis(500)), Err(millis(1500)));
    }

    #[test]
    fn refusals_double_the_pause_and_retry_after_outranks_it() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        for expected in [1000, 2000, 4000] {
            pacer.refused(now, None);
            assert_eq!(pacer.take_turn(now), Err(millis(expected)));
        }
        pacer.refused(now, Some(millis(90_000)));
        assert_eq!(pacer.take_turn(now), Err(millis(90_000)));
    }

    #[test]
    fn rising_latency_slows_the_crawl_until_it_falls() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        pacer.take_turn(now).unwrap();
        let mut wait_after = |latency: u64, answers: usize| {
            (0..answers).for_each(|_| pacer.answered(millis(latency)));
            pacer.take_turn(now).unwrap_err()
        };
        assert_eq!(wait_after(20, 50), millis(10));
        assert!(wait_after(800, 5) > millis(1000));
        assert_eq!(wait_after(20, 10), millis(10));
    }
}
