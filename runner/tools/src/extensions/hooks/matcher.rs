//! Which calls a hook concerns.

use std::path::Path;

use globset::Glob;
use regex::Regex;

use super::likeness::Likeness;

pub(super) enum Matcher {
    /// Our names may match anywhere. The other agent's must match whole, or `Write` would take in `TodoWrite`.
    Pattern {
        anywhere: Regex,
        whole: Regex,
    },
    Invalid(String),
    All,
}

impl Matcher {
    pub fn new(pattern: &str) -> Self {
        if ["", "*"].contains(&pattern.trim()) {
            return Self::All;
        }
        // The other agent also takes a list of names with commas.
        let is_list = pattern.chars().all(|letter| letter.is_alphanumeric() || "_,| ".contains(letter));
        let choices = if is_list { pattern.replace(',', "|").replace(' ', "") } else { pattern.to_owned() };
        match (Regex::new(pattern), Regex::new(&format!("^(?:{choices})$"))) {
            (Ok(anywhere), Ok(whole)) => Self::Pattern { anywhere, whole },
            (Err(fault), _) | (_, Err(fault)) => Self::Invalid(fault.to_string()),
        }
    }

    /// For one of our tools, or a session's source. An event without a subject always matches.
    pub fn takes(&self, subject: &str) -> bool {
        // A guard on a tool also covers the front door that leads to it.
        let behind = match subject {
            "read" => "read_file",
            "write" => "write_file",
            other => other,
        };
        match self {
            Self::Pattern { anywhere, .. } => {
                subject.is_empty() || anywhere.is_match(subject) || anywhere.is_match(behind)
            }
            Self::Invalid(_) | Self::All => true,
        }
    }

    /// The name under which the other agent's hook would have met this call.
    pub fn foreign_name(&self, likeness: &Likeness) -> Option<&'static str> {
        likeness.names.iter().copied().find(|name| match self {
            Self::Pattern { whole, .. } => whole.is_match(name),
            Self::Invalid(_) | Self::All => true,
        })
    }
}

/// Whether a hook's `if`, such as `Bash(git push *)` or `Edit(*.rs)`, may apply. In doubt it does, and the hook decides.
pub(super) fn meets_condition(condition: &str, likeness: &Likeness, workspace: &Path) -> bool {
    let Some((tool, pattern)) = condition.trim().strip_suffix(')').and_then(|rule| rule.split_once('(')) else {
        return true;
    };
    let text = |name| likeness.field(name).and_then(|value| value.as_str());
    match (tool, text("command"), text("file_path")) {
        ("Bash", Some(line), _) => pattern.trim_end_matches(":*").split('*').all(|part| line.contains(part.trim())),
        ("Read" | "Edit" | "Write", _, Some(file)) => {
            let file = Path::new(file).strip_prefix(workspace).unwrap_or(Path::new(file));
            let anywhere = format!("**/{}", pattern.trim_start_matches("./").trim_start_matches('/'));
            let is_kin = (tool == "Read") == likeness.names.contains(&"Read");
            is_kin && Glob::new(&anywhere).ok().is_none_or(|glob| glob.compile_matcher().is_match(file))
        }
        ("Bash" | "Read" | "Edit" | "Write", ..) => false,
        _ => true,
    }
}
