//! The shell script around a check: it asks runners for names, switches their caches off, and prints the roll.

use super::hooks::Hook;
use super::rewriting::{edited, quoted};
use super::runners::ALL;
use super::{pipefail, roll, status};
use crate::pinning::shell;

/// A script for `sh -c` that runs `line` and exits as it does. With `pipefail`, a failure anywhere in a pipe counts.
pub fn script(line: &str, pipefail: bool) -> String {
    let line = reworded(line);
    let check = match pipefail && line.contains('|') {
        true => pipefail::starting(&line),
        false => format!("/bin/sh -c {}", quoted(&line)),
    };
    let preludes: Vec<&str> = ALL.iter().map(|runner| runner.prelude()).filter(|text| !text.is_empty()).collect();
    format!(
        r#"{caches}
{preludes}
JEDEN_HOOKS=$(mktemp -d 2>/dev/null) && : >"$JEDEN_HOOKS/roll" || JEDEN_HOOKS=/dev/null
export JEDEN_HOOKS
case $JEDEN_HOOKS in /dev/null | *[:\"\\]*) ;; *)
{hooks}
esac
{check}
jeden_status=$?
printf %s {heading}
[ ! -f "$JEDEN_HOOKS/roll" ] || {{ cat "$JEDEN_HOOKS/roll"; rm -r "$JEDEN_HOOKS"; }}
exit $jeden_status"#,
        caches = status::WITHOUT_CACHES,
        preludes = preludes.join("\n"),
        hooks = installing_hooks(),
        heading = quoted(roll::HEADING),
    )
}

fn installing_hooks() -> String {
    let mut hooks: Vec<&Hook> = Vec::new();
    for hook in ALL.iter().filter_map(|runner| runner.hook()) {
        if !hooks.contains(&hook) {
            hooks.push(hook);
        }
    }
    let installing = |hook: &&Hook| {
        format!("printf %s {} >\"$JEDEN_HOOKS/{}\" && {}\n", quoted(hook.source), hook.file, hook.loading)
    };
    hooks.iter().map(installing).collect()
}

/// `line` with each command as its runner would have it.
fn reworded(line: &str) -> String {
    let mut edits = Vec::new();
    for command in shell::commands(line) {
        let text = &line[command.span.clone()];
        let new_text = ALL.iter().find_map(|runner| runner.reworded(&command, text));
        edits.extend(new_text.map(|new_text| (command.span, new_text)));
    }
    edited(line, edits)
}
