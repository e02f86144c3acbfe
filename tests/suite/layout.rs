//! What each crate must never know, as its manifest shows it.

use std::fs;

use crate::support::project_root;

/// Each crate's folder, and the crates of this workspace that it may use.
const MAY_USE: &[(&str, &str)] = &[
    ("contracts", ""),
    ("verifier", "contracts"),
    ("runner/process", ""),
    ("runner/secrets", "contracts"),
    ("runner/attest", "contracts"),
    ("runner/config", "contracts secrets"),
    ("runner/ledger", "contracts verifier"),
    ("runner/services", "contracts secrets"),
    ("runner/model", "contracts secrets services"),
    ("runner/workspace", "contracts process"),
    ("runner/proof", "contracts process verifier workspace"),
    ("runner/tools", "config contracts process secrets services workspace"),
    ("runner/home", "config contracts ledger model process secrets tools verifier workspace"),
    ("runner/prompts", "config contracts home model secrets verifier workspace"),
    ("runner/changes", "config contracts home ledger verifier workspace"),
    (
        "runner/engine",
        "attest changes config contracts home ledger model process prompts proof secrets tools verifier workspace",
    ),
    ("runner/isolation", "changes contracts engine home ledger verifier workspace"),
    ("runner/judging", "attest contracts engine home ledger proof tools verifier workspace"),
    ("runner/commands", "changes config contracts home ledger model prompts services tools workspace"),
    ("runner/turns", "commands contracts engine home judging ledger"),
    ("runner/serve", "backlog changes commands config contracts engine home ledger reports secrets tools turns"),
    ("runner/share", "contracts engine home ledger secrets services"),
    ("runner/reports", "attest contracts ledger secrets"),
    ("runner/backlog", "attest config contracts engine home isolation ledger process proof reports secrets workspace"),
    ("runner/launch", "backlog config contracts home ledger secrets tools"),
    ("runner/worker", "backlog changes contracts engine home launch tools"),
    ("runner/update", "attest contracts process"),
    (
        "runner/cli",
        "attest backlog changes commands config contracts engine home isolation judging launch ledger reports secrets \
         serve share tools turns update workspace",
    ),
    ("target-contracts", "attest contracts process secrets"),
    ("tests", ""),
];

#[test]
fn dependencies_point_one_way() {
    for (folder, allowed) in MAY_USE {
        let manifest = fs::read_to_string(project_root().join(folder).join("Cargo.toml")).unwrap();
        let used = manifest.lines().filter_map(|line| line.strip_prefix("jeden-")?.split(['.', ' ']).next());
        let forbidden: Vec<&str> = used.filter(|name| !allowed.split(' ').any(|own| own == *name)).collect();
        assert!(forbidden.is_empty(), "{folder} must not use {forbidden:?}; see docs/architecture.md");
    }
}

#[test]
fn every_runner_crate_has_a_rule() {
    for entry in fs::read_dir(project_root().join("runner")).unwrap() {
        let folder = format!("runner/{}", entry.unwrap().file_name().display());
        assert!(MAY_USE.iter().any(|(own, _)| *own == folder), "{folder} has no rule");
    }
}
