//! Allowed-signers files, as ssh-keygen(1) describes them.

use std::fs;
use std::path::Path;

use globset::Glob;
use jeden_contracts::text::without_bom;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use ssh_key::PublicKey;

use crate::{Error, NAMESPACE, Signer};

/// The keys that a file trusts for jeden's namespace.
#[derive(Debug)]
pub struct AllowedSigners(pub(crate) Vec<(String, Signer)>);

impl AllowedSigners {
    /// Leaves out keys that are limited to other namespaces, not valid now, or only a certificate authority.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let text = fs::read_to_string(path).map_err(Error::io("read the allowed signers", path))?;
        let now = Timestamp::now();
        let mut trusted = Vec::new();
        for (index, line) in without_bom(&text).lines().map(str::trim).enumerate() {
            if !line.is_empty() && !line.starts_with('#') {
                let refuse = |cause| Error::AllowedSigners { path: path.to_owned(), line: index + 1, cause };
                trusted.extend(parse_line(line, now).map_err(refuse)?);
            }
        }
        Ok(Self(trusted))
    }

    /// The name that the file gives `signer`, or `None` if it does not trust them.
    pub fn principal_of(&self, signer: &Signer) -> Option<&str> {
        self.0.iter().find(|(_, trusted)| trusted == signer).map(|(principal, _)| principal.as_str())
    }
}

fn parse_line(line: &str, now: Timestamp) -> Result<Option<(String, Signer)>, String> {
    let fields: Vec<&str> = split_unquoted(line, char::is_whitespace).collect();
    let key_at = |index: usize| PublicKey::from_openssh(&fields.get(index..index + 2)?.join(" ")).ok();
    let (options, key) = match (key_at(1), key_at(2)) {
        (Some(key), _) => ("", key),
        (None, Some(key)) => (fields[1], key),
        (None, None) => return Err("no public key follows the principal".to_owned()),
    };
    let mut applies = true;
    for option in split_unquoted(options, |c| c == ',') {
        applies &= option_allows(option, now)?;
    }
    Ok(applies.then(|| (fields[0].trim_matches('"').to_owned(), Signer(key.key_data().clone().into()))))
}

fn option_allows(option: &str, now: Timestamp) -> Result<bool, String> {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let value = value.trim_matches('"');
    match name.to_ascii_lowercase().as_str() {
        "cert-authority" => Ok(false),
        "namespaces" => Ok(covers_namespace(value)),
        "valid-after" => Ok(parse_time(value)? <= now),
        "valid-before" => Ok(now <= parse_time(value)?),
        _ => Err(format!("`{name}` is not a known option")),
    }
}

fn covers_namespace(patterns: &str) -> bool {
    let matches = |pattern: &str| Glob::new(pattern).is_ok_and(|glob| glob.compile_matcher().is_match(NAMESPACE));
    let patterns = || patterns.split(',');
    patterns().any(matches) && !patterns().filter_map(|pattern| pattern.strip_prefix('!')).any(matches)
}

/// `YYYYMMDD[HHMM[SS]][Z]`, always read as UTC so that every machine reaches the same verdict.
fn parse_time(text: &str) -> Result<Timestamp, String> {
    let digits = text.trim_end_matches('Z');
    DateTime::strptime("%Y%m%d%H%M%S", format!("{digits:0<14}"))
        .and_then(|time| Offset::UTC.to_timestamp(time))
        .ok()
        .filter(|_| matches!(digits.len(), 8 | 12 | 14))
        .ok_or_else(|| format!("`{text}` is not a time of the form YYYYMMDD[HHMM[SS]]"))
}

fn split_unquoted(text: &str, is_separator: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let splits = move |c: char| {
        quoted ^= c == '"';
        !quoted && is_separator(c)
    };
    text.split(splits).filter(|field| !field.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILM+rvN+ot98qgEN796jTiQfZfG1KaT0PtFDJ/XFSqti";

    fn principal(before_key: &str) -> Result<Option<String>, String> {
        let now = "2026-06-01T12:00:00Z".parse().unwrap();
        Ok(parse_line(&format!("{before_key} {KEY} a comment"), now)?.map(|(principal, _)| principal))
    }

    #[test]
    fn options_decide_whether_a_key_is_trusted() {
        let cases = [
            ("", true),
            (r#"namespaces="git,jeden""#, true),
            (r#"namespaces="j*",valid-after="20260601",valid-before="202606011300Z""#, true),
            (r#"namespaces="git""#, false),
            (r#"namespaces="*,!jeden""#, false),
            (r#"valid-before="20260601""#, false),
            (r#"valid-after="20260602""#, false),
            ("cert-authority", false),
        ];
        for (options, trusted) in cases {
            let expected = trusted.then(|| "the ci".to_owned());
            assert_eq!(principal(&format!("\"the ci\"\t{options}")), Ok(expected), "{options}");
        }
    }

    #[test]
    fn a_line_that_cannot_be_understood_is_refused() {
        for before_key in ["", "ci expires", r#"ci valid-before="soon""#, r#"ci valid-before="2026061""#] {
            assert!(principal(before_key).is_err(), "{before_key}");
        }
    }
}
