//! Whether every test that ran at the baseline still runs.

use std::collections::{BTreeMap, HashMap, HashSet};

use jeden_contracts::proof::Census;

use super::name::{family, title};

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
    // A family that appeared under the title of one that vanished is the same test, moved.
    let mut arrivals: HashMap<String, usize> = HashMap::new();
    for (name, members) in &new {
        let known = old.get(name).map_or(0, Vec::len);
        *arrivals.entry(undigited(title(name))).or_default() += members.len().saturating_sub(known);
    }
    let failed: HashSet<&str> = before.failed.iter().map(String::as_str).collect();
    let mut missing = Vec::new();
    for (name, members) in &old {
        let kept = new.get(name).map_or(&[][..], Vec::as_slice);
        let lost = members.len().saturating_sub(kept.len());
        let spare = arrivals.entry(undigited(title(name))).or_default();
        let moved = lost.min(*spare);
        *spare -= moved;
        if moved == lost {
            continue;
        }
        // Generated parameters may come and go, but not the ones that failed, and not by being skipped.
        let is_generated = members.iter().any(|member| member != name) && kept.len() + moved > 0;
        if !is_generated {
            missing.push((*name).to_owned());
            continue;
        }
        let dodged = |member: &&&str| !kept.contains(member) && (failed.contains(**member) || now.skips > before.skips);
        missing.extend(members.iter().filter(dodged).map(|member| (*member).to_owned()));
    }
    missing
}

fn families(census: &Census) -> BTreeMap<&str, Vec<&str>> {
    let mut families: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for name in census.names() {
        families.entry(family(name)).or_default().push(name);
    }
    families
}

/// Free-text titles may hold ports, seeds and times; identifiers mean their digits.
fn undigited(title: &str) -> String {
    title.chars().filter(|c| !c.is_ascii_digit() || !title.contains(' ')).collect()
}
