//! `--sarif`: refusals, pending approvals and unnoticed changes on their lines, as SARIF 2.1.0.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use jeden_contracts::completion::Completion;
use jeden_contracts::proof::{Proof, Refusal};
use jeden_contracts::rules::{Approval, Place, Rule, RuleOutcome, RuleReport};
use jeden_judging::Judged;
use jeden_secrets::Redactor;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

use super::shell_line;
use super::style::printable;

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

struct Finding {
    rule: Rule,
    level: &'static str,
    message: String,
    /// From the workspace. Code hosts drop a result without one, so a fault of the whole change gets its first file.
    path: PathBuf,
    line: usize,
}

pub fn log(judged: &Judged, redactor: &Redactor) -> std::io::Result<Vec<u8>> {
    let state = &judged.summary.completion;
    let findings = findings(state, judged.changed.first().map_or(Path::new("."), PathBuf::as_path));
    let mut rules: Vec<Rule> = state.rules.iter().map(|report| report.rule).collect();
    for finding in &findings {
        if !rules.contains(&finding.rule) {
            rules.push(finding.rule);
        }
    }
    let describe = |rule: &Rule| json!({"id": rule, "shortDescription": {"text": rule.title()}});
    let rules: Vec<Value> = rules.iter().map(describe).collect();
    let results: Vec<Value> = findings.iter().map(|finding| finding.result(&judged.prefix, redactor)).collect();
    let run = json!({
        "tool": {"driver": {"name": "jeden", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "results": results,
        "properties": {"status": state.status, "grade": state.grade},
    });
    Ok(serde_json::to_vec_pretty(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))?)
}

fn findings(state: &Completion, first_file: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Accepted work has no refusal that stands: the review has struck what failed in its exam.
    for proof in state.requests.iter().filter_map(|request| request.proof.as_ref()).filter(|_| !state.complete) {
        let of_checks = proof.results.iter().filter_map(|result| result.refusal.as_ref());
        findings.extend(proof.refusals.iter().chain(of_checks).map(|refusal| refused(refusal, proof, first_file)));
        findings.extend(state.approvals.iter().map(|approval| awaited(approval, proof, first_file)));
    }
    // Such as a review's veto, or a grade below the required one.
    if let Some(blocker) = state.blocker.as_ref().filter(|_| findings.is_empty()) {
        let message = blocker.message.clone();
        findings.push(Finding { rule: Rule::Checks, level: "error", message, path: first_file.into(), line: 1 });
    }
    findings.extend(state.unnoticed.iter().map(unnoticed));
    findings
}

fn refused(refusal: &Refusal, proof: &Proof, first_file: &Path) -> Finding {
    let (path, line) = refusal.place.as_ref().map_or((first_file, 1), |place| (Path::new(&place.path), place.line));
    let rule = rule_that_says(&refusal.cause, RuleOutcome::Refused, proof);
    Finding { rule, level: "error", message: refusal.cause.clone(), path: path.into(), line }
}

fn awaited(Approval { test, diff }: &Approval, proof: &Proof, first_file: &Path) -> Finding {
    let pins = || proof.changed_pins.iter().map(Path::new);
    let is_named = |pin: &&Path| pin.file_stem().is_some_and(|stem| test.contains(&*stem.to_string_lossy()));
    let path = pins().find(is_named).or_else(|| pins().next()).unwrap_or(first_file);
    let message = format!("This needs a person's approval: {}\n{diff}", shell_line(["--may-change", test]));
    let rule = rule_that_says(test, RuleOutcome::NeedsApproval, proof);
    Finding { rule, level: "warning", message, path: path.into(), line: 1 }
}

fn unnoticed(Place { path, line }: &Place) -> Finding {
    let message = "No check notices this change: they all pass with it undone.".to_owned();
    Finding { rule: Rule::UnnoticedLines, level: "note", message, path: path.into(), line: *line }
}

/// Of the rules with this outcome, the one whose report holds `words`, or else the first.
fn rule_that_says(words: &str, outcome: RuleOutcome, proof: &Proof) -> Rule {
    let reports = || proof.rules.iter().filter(|report| report.outcome == outcome);
    let report: Option<&RuleReport> = reports().find(|report| report.detail.contains(words)).or(reports().next());
    report.map_or(Rule::Checks, |report| report.rule)
}

impl Finding {
    fn result(&self, prefix: &Path, redactor: &Redactor) -> Value {
        let uri = percent_encode(prefix.join(&self.path).as_os_str().as_bytes(), ESCAPED_IN_PATHS).to_string();
        let text = plain_message(&printable(&redactor.redact(&self.message)));
        let location = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": self.line.max(1)}});
        json!({
            "ruleId": self.rule,
            "level": self.level,
            "message": {"text": text},
            "locations": [{"physicalLocation": location}],
        })
    }
}

/// In SARIF, brackets make a link and braces a placeholder.
fn plain_message(text: &str) -> String {
    text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")
}
