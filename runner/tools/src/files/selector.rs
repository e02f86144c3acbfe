//! Which lines of a text to show: `7`, `7-9`, `7-`, `7+3`, `raw`, `conflicts`, or several with commas.

use std::fmt::Write;
use std::ops::RangeInclusive;

use crate::error::{Result, failed, refused};
use crate::outcome::counted;

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Selector {
    ranges: Vec<RangeInclusive<usize>>,
    conflicts: bool,
    /// No line numbers, and line ends as they are.
    pub raw: bool,
}

impl Selector {
    pub fn parse(text: &str) -> Result<Self> {
        let mut selector = Self::default();
        for part in text.split([',', ':']).map(str::trim) {
            match part {
                "" | "all" | "*" | "null" => {}
                "raw" => selector.raw = true,
                "conflicts" => selector.conflicts = true,
                _ => selector.ranges.push(range(part).ok_or_else(|| {
                    refused(format!(
                        "{text:?} is no selector. Leave it out to read everything, or give lines counted from 1: 7, \
                         7-9, 7-, 7+3, several with commas, raw or conflicts"
                    ))
                })?),
            }
        }
        // `7:9` is how other tools write a range.
        if let ([first, last], true) = (&selector.ranges[..], text.contains(':') && !text.contains(',')) {
            selector.ranges = vec![*first.start()..=*last.end()];
        }
        Ok(selector)
    }

    pub fn is_everything(&self) -> bool {
        self.ranges.is_empty() && !self.conflicts
    }

    /// The whole text as it is, or the chosen lines with their numbers.
    pub fn apply(&self, text: &str) -> Result<String> {
        if self.is_everything() {
            return Ok(if self.raw { text.to_owned() } else { text.replace("\r\n", "\n") });
        }
        let mut shown = String::new();
        let mut in_conflict = false;
        for (line, number) in text.split_inclusive('\n').zip(1..) {
            in_conflict |= line.starts_with("<<<<<<<");
            if (self.conflicts && in_conflict) || self.ranges.iter().any(|range| range.contains(&number)) {
                let _ = match self.raw {
                    true => write!(shown, "{line}"),
                    false => writeln!(shown, "{number}:{}", line.trim_end_matches(['\r', '\n'])),
                };
            }
            in_conflict &= !line.starts_with(">>>>>>>");
        }
        match shown.is_empty() && !text.is_empty() {
            false => Ok(shown),
            true if self.conflicts => Ok("There are no conflict markers.".into()),
            true => {
                Err(failed(format!("there are only {}; select some of those", counted(text.lines().count(), "line"))))
            }
        }
    }
}

fn range(part: &str) -> Option<RangeInclusive<usize>> {
    let number = |digits: &str| digits.trim().trim_start_matches('L').parse::<usize>().ok();
    let (first, last) = match (part.split_once('-'), part.split_once('+')) {
        (Some((first, "")), _) => (number(first)?, usize::MAX),
        (Some((first, last)), _) => (number(first)?, number(last)?),
        (_, Some((first, count))) => (number(first)?, number(first)?.saturating_add(number(count)?.checked_sub(1)?)),
        _ => (number(part)?, number(part)?),
    };
    (first.max(1) <= last).then_some(first..=last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_picks_its_lines() {
        let text = "a\r\n<<<<<<< ours\r\nb\r\n>>>>>>> theirs\r\nc";
        for (selector, shown) in [
            ("3", "3:b\n"),
            ("5-,1", "1:a\n5:c\n"),
            ("2+2", "2:<<<<<<< ours\n3:b\n"),
            ("3:5", "3:b\n4:>>>>>>> theirs\n5:c\n"),
            ("1-1:raw", "a\r\n"),
            ("conflicts", "2:<<<<<<< ours\n3:b\n4:>>>>>>> theirs\n"),
            ("raw", text),
        ] {
            assert_eq!(Selector::parse(selector).unwrap().apply(text).unwrap(), shown, "{selector}");
        }
        assert!(["0", "9-7", "7+0", "def add"].iter().all(|selector| Selector::parse(selector).is_err()));
        assert!(Selector::parse("6-").unwrap().apply(text).is_err());
    }
}
