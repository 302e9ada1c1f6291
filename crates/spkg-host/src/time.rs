//! Times as people read and write them, in the local time zone.

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

/// The present time, in seconds since 1970.
pub fn now() -> f64 {
    let elapsed = std::time::UNIX_EPOCH.elapsed();
    elapsed.unwrap_or_default().as_secs_f64()
}

/// Seconds since 1970 as `2026-06-30 14:05:09`.
pub fn format_time(seconds: f64) -> String {
    let time = Timestamp::from_second(seconds as i64).unwrap_or_default();
    time.to_zoned_datetime(TimeZone::system())
        .strftime("%Y-%m-%d %H:%M:%S")
        .to_string()
}

/// Today's date, as `2026-06-30`.
pub fn today() -> String {
    let now = Timestamp::now().to_zoned_datetime(TimeZone::system());
    now.strftime("%Y-%m-%d").to_string()
}

/// Reads `2026-06-30 14:05:09`, any start of that down to the year, `yesterday` or `3 weeks ago`.
/// Both the result and `now` are seconds since 1970.
pub fn parse_time(text: &str, now: f64) -> Option<f64> {
    const DAY: f64 = 86_400.0;
    let words: Vec<&str> = text.split_whitespace().collect();
    match words[..] {
        ["yesterday"] => Some(now - DAY),
        [count, unit, "ago"] => {
            let count = if count == "a" {
                1
            } else {
                count.parse::<u32>().ok()?
            };
            let seconds = match unit.trim_end_matches('s') {
                "year" => 365.0 * DAY,
                "month" => 30.0 * DAY,
                "week" => 7.0 * DAY,
                "day" => DAY,
                "hour" => 3600.0,
                "minute" => 60.0,
                "second" => 1.0,
                _ => return None,
            };
            Some(now - f64::from(count) * seconds)
        }
        _ => {
            let completed = text.to_owned() + "0000-01-01 00:00:00".get(text.len()..)?;
            let time: civil::DateTime = completed.parse().ok().filter(|_| text.len() >= 4)?;
            Some(
                time.to_zoned_datetime(TimeZone::system())
                    .ok()?
                    .timestamp()
                    .as_second() as f64,
            )
        }
    }
}
