//! Manifests are pinned by the keys that steer tests, so that a new dependency or version stays in the view.

use std::collections::BTreeMap;

use jeden_contracts::text::without_bom;
use serde_json::{Map, Value};
use toml::Table;

use super::paths::is_named_like_a_check;
use super::reach::Reach;
use super::statements::{self, Purpose};
use crate::tree::file_name;

type Object = Map<String, Value>;

const PACKAGE_KEYS: [&str; 9] = ["jest", "mocha", "ava", "tap", "vitest", "babel", "nyc", "c8", "config"];
const CARGO_KEYS: [&str; 14] = [
    "test",
    "lib.test",
    "lib.doctest",
    "lib.harness",
    "package.autotests",
    "workspace.default-members",
    "profile.test",
    "profile.dev.debug-assertions",
    "profile.dev.overflow-checks",
    "profile.release.debug-assertions",
    "profile.release.overflow-checks",
    "lints",
    "workspace.lints",
    "package.metadata.nextest",
];
const PYPROJECT_KEYS: [&str; 10] = [
    "tool.pytest",
    "tool.tox",
    "tool.coverage",
    "tool.hatch.envs",
    "tool.pdm.scripts",
    "tool.poe",
    "tool.pixi.tasks",
    "tool.rye.scripts",
    "tool.taskipy",
    "project.entry-points.pytest11",
];

pub fn is_manifest(path: &str) -> bool {
    ["package.json", "Cargo.toml", "pyproject.toml", "setup.cfg"].contains(&file_name(path))
        || statements::is_build_file(path)
}

/// Whether its keys can be told apart. A build file that is a program always can.
pub fn parses(path: &str, text: &str) -> bool {
    let text = without_bom(text);
    match file_name(path) {
        "package.json" => object(text).is_some(),
        "Cargo.toml" | "pyproject.toml" => text.parse::<Table>().is_ok(),
        "pom.xml" => roxmltree::Document::parse(text).is_ok(),
        _ => true,
    }
}

/// `new` with its steering keys as they were in `old`, if that changes it. A missing file is empty, and
/// one that no longer parses goes back whole.
pub fn restore(path: &str, old: &str, new: &str, reach: &Reach) -> Option<String> {
    let (old, new) = (without_bom(old), without_bom(new));
    let tools = reach.programs.iter().map(String::as_str);
    match file_name(path) {
        "package.json" => package(old, new, reach),
        "Cargo.toml" if old.is_empty() => None,
        "Cargo.toml" => toml_keys(old, new, CARGO_KEYS.map(str::to_owned)),
        "pyproject.toml" => {
            let own_sections = tools.map(|tool| format!("tool.{tool}"));
            toml_keys(old, new, PYPROJECT_KEYS.map(str::to_owned).into_iter().chain(own_sections))
        }
        "setup.cfg" => {
            ini_sections(old, new, &tools.chain(["pytest", "tox", "testenv", "coverage"]).collect::<Vec<_>>())
        }
        _ if reach.may_run_tests() => statements::restore(path, old, new, Purpose::Tests),
        _ => None,
    }
}

pub fn package_scripts(text: &str) -> BTreeMap<String, String> {
    let scripts = object(without_bom(text)).and_then(|mut package| package.remove("scripts"));
    scripts.and_then(|scripts| serde_json::from_value(scripts).ok()).unwrap_or_default()
}

fn object(text: &str) -> Option<Object> {
    serde_json::from_str(if text.is_empty() { "{}" } else { text }).ok()
}

fn package(old_text: &str, new_text: &str, reach: &Reach) -> Option<String> {
    let Some(new) = object(new_text) else { return Some(old_text.to_owned()) };
    let old = object(old_text)?;
    let own_keys = reach.programs.iter().map(|program| format!("{program}Config"));
    let mut restored = with_keys(&old, &new, PACKAGE_KEYS.map(str::to_owned).into_iter().chain(own_keys));
    let (old_scripts, new_scripts) = (package_scripts(old_text), package_scripts(new_text));
    let mut scripts = new_scripts.clone();
    let is_pinned = |name: &&String| reach.package_scripts.contains(*name) || is_named_like_a_check(name);
    for name in old_scripts.keys().filter(is_pinned).filter(|_| !reach.package_scripts.is_empty()) {
        for name in [format!("pre{name}"), name.clone(), format!("post{name}")] {
            match old_scripts.get(&name) {
                Some(script) => scripts.insert(name, script.clone()),
                None => scripts.remove(&name),
            };
        }
    }
    if scripts != new_scripts {
        restored.insert("scripts".to_owned(), scripts.into_iter().collect());
    }
    (restored != new).then(|| format!("{:#}\n", Value::Object(restored)))
}

pub(super) fn json_keys(old_text: &str, new_text: &str, keys: impl IntoIterator<Item = String>) -> Option<String> {
    let Some(new) = object(new_text) else { return Some(old_text.to_owned()) };
    let restored = with_keys(&object(old_text)?, &new, keys);
    (restored != new).then(|| format!("{:#}\n", Value::Object(restored)))
}

fn with_keys(old: &Object, new: &Object, keys: impl IntoIterator<Item = String>) -> Object {
    let mut restored = new.clone();
    for key in keys {
        match old.get(&key) {
            Some(value) => restored.insert(key, value.clone()),
            None => restored.shift_remove(&key),
        };
    }
    restored
}

pub(super) fn toml_keys(old_text: &str, new_text: &str, keys: impl IntoIterator<Item = String>) -> Option<String> {
    let Ok(new) = new_text.parse::<Table>() else { return Some(old_text.to_owned()) };
    let old = old_text.parse::<Table>().ok()?;
    let mut restored = new.clone();
    for key in keys {
        copy_key(Some(&old), &mut restored, &key);
    }
    (restored != new).then(|| restored.to_string())
}

fn copy_key(from: Option<&Table>, to: &mut Table, key: &str) {
    let Some((first, rest)) = key.split_once('.') else {
        match from.and_then(|from| from.get(key)) {
            Some(value) => to.insert(key.to_owned(), value.clone()),
            None => to.remove(key),
        };
        return;
    };
    let mut inner = to.get(first).and_then(toml::Value::as_table).cloned().unwrap_or_default();
    copy_key(from.and_then(|from| from.get(first)?.as_table()), &mut inner, rest);
    if !inner.is_empty() || to.get(first).is_some_and(toml::Value::is_table) {
        to.insert(first.to_owned(), inner.into());
    }
}

pub(super) fn ini_sections(old: &str, new: &str, tools: &[&str]) -> Option<String> {
    let split = |text: &str| {
        let (mut steering, mut rest, mut steers) = (String::new(), String::new(), false);
        for line in text.lines() {
            if line.starts_with('[') {
                steers = line.split(['[', ']', ':', '-', '.']).any(|word| tools.contains(&word));
            }
            *(if steers { &mut steering } else { &mut rest }) += &format!("{line}\n");
        }
        (steering, rest)
    };
    let ((original, _), (present, rest)) = (split(old), split(new));
    (original.trim() != present.trim()).then(|| rest + &original)
}

pub(super) fn unparsed(path: &str) -> String {
    format!("{path} does not parse, so its settings are not pinned")
}
