//! The time that `strftime_now` shows.

use std::str::FromStr;

use chrono::{DateTime, NaiveDate, NaiveDateTime, Utc};

use crate::Error;

/// A date and a time of day, as a clock on the wall shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(pub(crate) NaiveDateTime);

impl Time {
    /// The present, in UTC. The local time zone would take a lock, and make the ids depend on the machine.
    pub fn now() -> Self {
        Self(Utc::now().naive_utc())
    }
}

impl FromStr for Time {
    type Err = Error;

    /// Reads `2031-05-04` or `2031-05-04T13:30:00`, perhaps with an offset, which doesn't change what is shown.
    fn from_str(text: &str) -> Result<Self, Error> {
        let with_offset = DateTime::parse_from_rfc3339(text).map(|time| time.naive_local());
        let time = with_offset.or_else(|_| text.replacen(' ', "T", 1).parse());
        let time = time.or_else(|_| text.parse::<NaiveDate>().map(NaiveDateTime::from));
        time.map(Self).map_err(|_| Error::new(format!("{text:?} is no time such as 2031-05-04T13:30:00")))
    }
}
