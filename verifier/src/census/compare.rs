//! Whether every test that ran at the baseline still runs.

use std::collections::{BTreeMap, HashSet};

use jeden_contracts::proof::Census;

use super::name::{family, is_same_title, title};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shortfall {
    /// A runner that gave a summary at the baseline gave none.
    NoSummary,
    NothingRan,
    Missing(Vec<String>),
    /// The runner printed too few names to say which.
    Fewer {
        before: usize,
        now: usize,
    },
}

pub fn shortfall(before: Option<&Census>, now: Option<&Census>) -> Option<Shortfall> {
    let Some(now) = now else { return before.map(|_| Shortfall::NoSummary) };
    if now.ran == 0 {
        return Some(Shortfall::NothingRan);
    }
    let before = before?;
    if !before.is_named() || !now.is_named() {
        return (now.ran < before.ran).then_some(Shortfall::Fewer { before: before.ran, now: now.ran });
    }
    let missing = missing(before, now);
    (!missing.is_empty()).then_some(Shortfall::Missing(missing))
}

fn missing(before: &Census, now: &Census) -> Vec<String> {
    let (old, new) = (families(before), families(now));
    let mut arrivals = Arrivals::among(&new, &old);
    let failed: HashSet<&str> = before.failed.iter().map(String::as_str).collect();
    let has_new_skips = now.skips > before.skips;
    let mut missing = Vec::new();
    for (name, members) in &old {
        let kept = new.get(name).map_or(&[][..], Vec::as_slice);
        let lost = members.len().saturating_sub(kept.len());
        let moved = arrivals.claim(title(name), lost);
        if moved == lost || has_subtests(name, &new) {
            continue;
        }
        // Generated parameters may come and go, but not the ones that failed, and not by being skipped.
        let is_generated = members.iter().any(|member| member != name) && kept.len() + moved > 0;
        if !is_generated {
            missing.push((*name).to_owned());
            continue;
        }
        let dodged = |member: &&&str| !kept.contains(member) && (failed.contains(**member) || has_new_skips);
        missing.extend(members.iter().filter(dodged).map(|member| (*member).to_owned()));
    }
    let skips_what_failed = |test: &&String| has_new_skips && failed.contains(test.as_str());
    missing.extend(now.partly_skipped.iter().filter(skips_what_failed).cloned());
    missing
}

type Families<'a> = BTreeMap<&'a str, Vec<&'a str>>;

fn families(census: &Census) -> Families<'_> {
    let mut families = Families::new();
    for name in census.names() {
        families.entry(family(name)).or_default().push(name);
    }
    families
}

/// A test that failed before it came to its subtests is reported as their suite once it does.
fn has_subtests(name: &str, now: &Families<'_>) -> bool {
    let prefix = format!("{name} > ");
    now.range(prefix.as_str()..).next().is_some_and(|(first, _)| first.starts_with(&prefix))
}

/// How many tests appeared under each title. One that appeared under the title of one that vanished is the same test.
struct Arrivals<'a>(BTreeMap<&'a str, usize>);

impl<'a> Arrivals<'a> {
    fn among(new: &Families<'a>, old: &Families<'_>) -> Self {
        let mut arrivals = BTreeMap::new();
        for (name, members) in new {
            let known = old.get(name).map_or(0, Vec::len);
            if members.len() > known {
                *arrivals.entry(title(name)).or_default() += members.len() - known;
            }
        }
        Self(arrivals)
    }

    /// Takes up to `wanted` tests of this title, and says how many there were.
    fn claim(&mut self, title: &str, wanted: usize) -> usize {
        let mut claimed = 0;
        while claimed < wanted {
            let exact = self.0.get_key_value(title).map(|(key, _)| *key);
            let found = exact.or_else(|| self.0.keys().copied().find(|other| is_same_title(title, other)));
            let Some((key, spare)) = found.and_then(|key| self.0.remove_entry(key)) else { break };
            if spare > 1 {
                self.0.insert(key, spare - 1);
            }
            claimed += 1;
        }
        claimed
    }
}
