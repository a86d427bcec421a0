//! The dates in sitemaps and feeds.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::Offset;

/// Reads a W3C or RFC 2822 date. Without a zone it is UTC; one that could be read two ways is `None`.
pub(super) fn parse(written: &str) -> Option<Timestamp> {
    let written = written.trim();
    // Templates print the year 1 or the epoch for a date that they do not have.
    w3c(written).or_else(|| rfc_2822(written)).filter(|date| date.as_second() > 86_400)
}

fn w3c(written: &str) -> Option<Timestamp> {
    let complete = match written.len() {
        4 => format!("{written}-01-01"),
        7 => format!("{written}-01"),
        _ => written.trim_end_matches(" UTC").replace('/', "-").replace(" +", "+").replace(" -", "-"),
    };
    complete.parse().ok().or_else(|| Offset::UTC.to_timestamp(complete.parse::<DateTime>().ok()?).ok())
}

fn rfc_2822(written: &str) -> Option<Timestamp> {
    static PARSER: rfc2822::DateTimeParser = rfc2822::DateTimeParser::new().relaxed_weekday(true);
    PARSER.parse_timestamp(written).ok()
}
