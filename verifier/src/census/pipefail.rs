//! Runs a line so that a failure anywhere in a pipe fails it, though a reader that stops early does not.

use super::rewriting::{edited, quoted};
use crate::listed;
use crate::pinning::shell::{self, Simple, Then};

/// These may close their input before its end, which kills the program that writes it or makes it fail.
const EARLY_READERS: &str = "head grep egrep fgrep rg sed awk read cmp";
const SEARCHERS: &str = "grep egrep fgrep rg";

/// `jeden_relay` passes its input on, and reads what the next stage left, up to a limit that ends an endless writer.
/// `jeden_unless` keeps the last status unless it is the given one.
const FUNCTIONS: &str = r#"jeden_relay() { cat 2>/dev/null; head -c 16777216 >/dev/null; }; jeden_unless() { set -- "$?" "$1"; [ "$1" = "$2" ] || return "$1"; }; "#;
const KILLED_BY_SIGPIPE: i32 = 141;

/// Shell that runs `line`. Debian's `sh` has no `pipefail`, so there bash stands in, under the name `sh`.
pub fn starting(line: &str) -> String {
    let script = quoted(&format!("{FUNCTIONS}{}", guarded(line)));
    format!(
        "if (set -o pipefail) 2>/dev/null; then set -- /bin/sh; else set -- bash --posix -O xpg_echo; fi\n\
         \"$@\" -o pipefail -c {script} sh"
    )
}

fn guarded(line: &str) -> String {
    let commands = shell::commands(line);
    let mut edits = Vec::new();
    for pipeline in commands.chunk_by(|command, _| command.then == Then::Pipe) {
        let is_negated = pipeline[0].keywords().iter().any(|word| word == "!");
        let never_ends = pipeline.iter().any(waits_for_more);
        for (at, stage) in pipeline.iter().enumerate() {
            let later = &pipeline[at + 1..];
            let relay = if at > 0 && stops_early(stage) && !never_ends { "jeden_relay | " } else { "" };
            let span = stage.span_after_keywords(line);
            let text = &line[span.clone()];
            let guarded = match excuse(stage, later, is_negated).filter(|_| stage.stands_alone) {
                Some(excuse) => format!("{relay}{{ {text} || {excuse}; }}"),
                None => format!("{relay}{text}"),
            };
            edits.push((span, guarded));
        }
    }
    edited(line, edits)
}

/// The command that forgives this stage a status which is no failure of the check.
fn excuse(stage: &Simple, later: &[Simple], is_negated: bool) -> Option<String> {
    let next = later.first()?;
    if is_negated {
        // `! writer | grep -q word` would otherwise pass whenever the writer fails, word or no word.
        Some("true".to_owned())
    } else if listed(SEARCHERS, stage.program()) && next.program() == "wc" {
        // No match is a count of zero.
        Some("jeden_unless 1".to_owned())
    } else {
        later.iter().any(stops_early).then(|| format!("jeden_unless {KILLED_BY_SIGPIPE}"))
    }
}

fn stops_early(stage: &Simple) -> bool {
    stage.keywords().is_empty() && listed(EARLY_READERS, stage.program())
}

fn waits_for_more(stage: &Simple) -> bool {
    let follows = stage.words.iter().any(|word| listed("-f -F --follow", word));
    stage.program() == "ping" || (follows && listed("tail journalctl docker kubectl", stage.program()))
}
