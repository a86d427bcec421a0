//! How soon the origin may be asked again. No I/O: time is an argument.

use std::time::{Duration, Instant};

use super::health::Pause;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Short, so that the index catches up soon after an outage.
const LONGEST_OWN_PAUSE: Duration = Duration::from_secs(30);
pub const LONGEST_ASKED_WAIT: Duration = Duration::from_secs(3600);
/// The whole crawl waits this long on one page's word.
const SHORT_WAIT: Duration = Duration::from_secs(10);
/// Slowing counts only past this, so that jitter on a fast origin is not taken for load.
const SLOW_ANSWER: Duration = Duration::from_millis(200);

/// How far a refusal shows that the origin as a whole wants rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// It may concern one page or section.
    Page,
    /// It does, if another page was refused just before.
    StartPage,
    Origin,
}

pub struct Refusal<'a> {
    pub target: &'a str,
    pub reach: Reach,
    pub retry_after: Option<Duration>,
    pub cause: &'a str,
}

pub struct Pacer {
    gap: Duration,
    crawl_delay: Duration,
    last_start: Option<Instant>,
    paused_until: Option<Instant>,
    pause_cause: String,
    page_refused_at: Option<Instant>,
    /// Our own work kept the thread until then, so an earlier request's time says nothing of the origin.
    busy_until: Option<Instant>,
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
            pause_cause: String::new(),
            page_refused_at: None,
            busy_until: None,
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

    pub fn was_busy(&mut self, until: Instant) {
        self.busy_until = Some(until);
    }

    pub fn answered(&mut self, asked: Instant, now: Instant) {
        self.refusals /= 2;
        if Some(asked) < self.busy_until {
            return;
        }
        let seconds = (now - asked).as_secs_f64();
        let (recent, usual) = self.latency.unwrap_or((seconds, seconds));
        self.latency = Some((recent + (seconds - recent) * 0.3, usual + (seconds - usual) * 0.01));
    }

    /// The origin is overloaded or away. False if the wait that it asks for is left to the one target.
    pub fn refused(&mut self, now: Instant, refusal: &Refusal) -> bool {
        let follows_another = self.page_refused_at.is_some_and(|at| now < at + LONGEST_OWN_PAUSE * 2);
        if refusal.reach == Reach::Page {
            self.page_refused_at = Some(now);
        }
        let asked = refusal.retry_after.unwrap_or_default().min(LONGEST_ASKED_WAIT);
        let holds_for_all = asked <= SHORT_WAIT
            || refusal.reach == Reach::Origin
            || (refusal.reach == Reach::StartPage && follows_another);
        let own = (FIRST_PAUSE * (1 << self.refusals.min(8))).min(LONGEST_OWN_PAUSE);
        let until = Some(now + if holds_for_all { own.max(asked) } else { own });
        if until > self.paused_until {
            (self.paused_until, self.pause_cause) = (until, format!("{}: {}", refusal.target, refusal.cause));
        }
        self.refusals = (self.refusals + 1).min(8);
        holds_for_all
    }

    pub fn pause(&self, now: Instant) -> Option<Pause> {
        let until = self.paused_until.filter(|until| *until > now)?;
        Some(Pause { remaining: until - now, cause: self.pause_cause.clone() })
    }

    pub fn end_pause(&mut self) {
        self.paused_until = None;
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

    fn refusal(target: &str, reach: Reach, seconds: Option<u64>) -> Refusal<'_> {
        Refusal { target, reach, retry_after: seconds.map(Duration::from_secs), cause: "503" }
    }

    #[test]
    fn a_long_wait_holds_for_all_only_once_a_start_page_is_refused_too() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        assert!(!pacer.refused(now, &refusal("/shop/a", Reach::Page, Some(600))));
        assert!(!pacer.refused(now, &refusal("/shop/b", Reach::Page, Some(600))));
        assert_eq!(pacer.take_turn(now), Err(millis(2000)));
        assert!(pacer.refused(now, &refusal("/", Reach::StartPage, Some(600))));
        assert_eq!(pacer.take_turn(now), Err(millis(600_000)));
        pacer.end_pause();
        assert_eq!(pacer.take_turn(now), Ok(()));
    }

    #[test]
    fn time_spent_on_our_own_work_is_not_taken_for_the_origins() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        pacer.take_turn(now).unwrap();
        pacer.answered(now, now + millis(5));
        pacer.was_busy(now + millis(4000));
        pacer.answered(now, now + millis(4005));
        assert_eq!(pacer.take_turn(now), Err(millis(10)));
    }

    #[test]
    fn refusals_double_the_pause_and_retry_after_outranks_it() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        for expected in [1000, 2000, 4000] {
            pacer.refused(now, &refusal("/a", Reach::Page, None));
            assert_eq!(pacer.take_turn(now), Err(millis(expected)));
        }
        pacer.refused(now, &refusal("/a", Reach::Origin, Some(90)));
        assert_eq!(pacer.take_turn(now), Err(millis(90_000)));
    }

    #[test]
    fn rising_latency_slows_the_crawl_until_it_falls() {
        let (mut pacer, now) = (Pacer::new(100.0), Instant::now());
        pacer.take_turn(now).unwrap();
        let mut wait_after = |latency: u64, answers: usize| {
            (0..answers).for_each(|_| pacer.answered(now, now + millis(latency)));
            pacer.take_turn(now).unwrap_err()
        };
        assert_eq!(wait_after(20, 50), millis(10));
        assert!(wait_after(800, 5) > millis(1000));
        assert_eq!(wait_after(20, 10), millis(10));
    }
}
