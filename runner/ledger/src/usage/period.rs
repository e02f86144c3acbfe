//! How far back calls are counted.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

/// The start of a period that lasts until now. It is read from a length, such as `7d`, or from a day in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Since(pub Timestamp);

impl FromStr for Since {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let day = || Offset::UTC.to_timestamp(text.parse::<Date>().ok()?.into()).ok();
        let length = || humantime::parse_duration(text).ok().filter(|length| !length.is_zero());
        let back = |length| Timestamp::now().checked_sub(length).unwrap_or(Timestamp::MIN).max(Timestamp::UNIX_EPOCH);
        let start = text.parse().ok().or_else(day).or_else(|| length().map(back));
        start.map(Self).ok_or_else(|| "give a period such as 12h, 7d or 4w, or a day such as 2026-03-01".to_owned())
    }
}
