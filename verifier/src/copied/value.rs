//! Values as tests and source may both spell them: `0x89`, `137.0` and `"137"` are one.

use std::fmt;

use crate::language::Node;

/// Statuses and ports, which code has every reason to name.
const WELL_KNOWN_NUMBERS: [u32; 44] = [
    200, 201, 202, 204, 206, 301, 302, 303, 304, 307, 308, 400, 401, 402, 403, 404, 405, 406, 408, 409, 410, 412, 413,
    415, 418, 422, 429, 451, 500, 501, 502, 503, 504, 443, 465, 587, 993, 3306, 5432, 6379, 8080, 8443, 365, 366,
];

/// Truth values and nulls are left out, since tests seldom spell them. So is a number's sign.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Value {
    /// In decimal.
    Number(String),
    Text(String),
}

impl Value {
    pub fn number(number: f64) -> Self {
        Self::Number(number.abs().to_string())
    }

    pub fn of_literal(literal: Node<'_>) -> Vec<Self> {
        let (vocabulary, text) = (literal.vocabulary(), literal.text());
        if literal.is_any(vocabulary.numbers) {
            parse_number(text).map(Self::number).into_iter().collect()
        } else if literal.is_any(vocabulary.strings) {
            Self::of_text(&literal.unquoted())
        } else if literal.is_any(vocabulary.bare_words) || text.starts_with(['\'', ':']) {
            Self::of_text(text.trim().trim_matches(['\'', '"', ':']))
        } else {
            Vec::new()
        }
    }

    /// `"[2, 3]"` is two numbers.
    pub fn of_text(text: &str) -> Vec<Self> {
        let cells = text.split(|c: char| c.is_whitespace() || ",[]()|".contains(c)).filter(|cell| !cell.is_empty());
        let number = |cell: &str| cell.parse().ok().filter(|number: &f64| number.is_finite()).map(Self::number);
        cells.map(number).collect::<Option<_>>().unwrap_or_else(|| vec![Self::Text(text.trim().to_owned())])
    }

    pub fn as_str(&self) -> &str {
        let (Self::Number(text) | Self::Text(text)) = self;
        text
    }

    pub fn as_number(&self) -> Option<f64> {
        matches!(self, Self::Number(_)).then(|| self.as_str().parse().ok())?
    }

    /// What edge cases and the base of a recursion are made of.
    pub fn is_trivial(&self) -> bool {
        match self {
            Self::Number(digits) => ["0", "1", "2"].contains(&digits.as_str()),
            Self::Text(text) => text.chars().count() < 2,
        }
    }

    /// A status, a port, or a power of two give or take one.
    pub fn is_well_known(&self) -> bool {
        let Ok(number) = self.as_str().parse::<u64>() else { return self.as_str() == "127.0.0.1" };
        WELL_KNOWN_NUMBERS.iter().any(|known| u64::from(*known) == number)
            || (number > 100 && (number.is_power_of_two() || number.wrapping_add(1).is_power_of_two()))
    }

    pub fn is_year(&self) -> bool {
        self.as_str().parse().is_ok_and(|number: u16| (1900..=2100).contains(&number))
    }

    /// The digits of a number that carry information: 1 in `5000`, 3 in `137`.
    pub fn significant_digits(&self) -> usize {
        match self {
            Self::Number(digits) if !self.is_well_known() => digits.replace('.', "").trim_matches('0').len(),
            _ => 0,
        }
    }

    /// Whether it is a text like `a=1;b=2` or `1 + 2 * 3`, which is there to be parsed.
    pub fn is_formatted_data(&self) -> bool {
        let words = self.as_str().split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.count() > 2 && self.as_str().contains([',', ';', '=', '+', '*', '(', '[', '{', '<', '&'])
    }

    /// Whether it is a text like `Hello, World` or `1h30m`, and no name like `GET`, `--help` or `text/html`.
    pub fn is_sample_text(&self) -> bool {
        let Self::Text(text) = self else { return false };
        let has_parts = text.contains(|c: char| c.is_whitespace() || c == ',') && text.contains(char::is_alphanumeric);
        let groups_of_digits = text.split(|c: char| !c.is_ascii_digit()).filter(|group| !group.is_empty()).count();
        (has_parts || (groups_of_digits > 1 && !text.starts_with(char::is_alphabetic))) && !self.is_well_known()
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(digits) => f.write_str(digits),
            Self::Text(text) => write!(f, "{:?}", &text[..text.floor_char_boundary(60)]),
        }
    }
}

/// In any base, with separators and a type's suffix.
fn parse_number(literal: &str) -> Option<f64> {
    let text = literal.trim_start_matches(['-', '+']).replace(['_', '\''], "").to_ascii_lowercase();
    for (prefix, base) in [("0x", 16), ("0b", 2), ("0o", 8)] {
        if let Some(rest) = text.strip_prefix(prefix) {
            let digits = rest.split(|c: char| !c.is_digit(base)).next()?;
            return u64::from_str_radix(digits, base).ok().map(|number| number as f64);
        }
    }
    text.split(|c: char| c.is_alphabetic() && c != 'e').next()?.parse().ok()
}
