//! How a check's command is started, and how what it left behind becomes a [`CheckRun`].

use std::path::Path;
use std::time::{Duration, SystemTime};

use jeden_contracts::proof::CheckRun;
use jeden_contracts::terms::FrozenCheck;
use jeden_process::{Command, Ending, Output};
use jeden_verifier::census::{self, Evidence, Reading};
use jeden_workspace::Snapshot;

use crate::files::Files;
use crate::{Error, Prover, reports};

/// The census needs every line, the record only the two ends.
const OUTPUT_READ: usize = 64 << 20;
const HEAD_KEPT: usize = 2000;
const TAIL_KEPT: usize = 8000;

/// The command that runs `line` for `check`. Its output is for [`Prover::read`].
pub fn shell(check: &FrozenCheck, line: &str, timeout: Duration) -> Command {
    Command::shell(census::script(line, check.pipefail)).merge_stderr().keep(OUTPUT_READ).timeout(timeout)
}

impl Prover {
    /// Reports count if they were written under `root` since the run `started`.
    pub(crate) fn read(
        &self,
        check: &FrozenCheck,
        snapshot: &Snapshot,
        output: &Output,
        (root, started): (&Path, SystemTime),
    ) -> Result<CheckRun, Error> {
        if output.ending == Ending::Cancelled {
            return Err(Error::Cancelled);
        }
        let text = anstream::adapter::strip_str(&output.stdout.text()).to_string();
        let tree = Files::new(&self.tracker, snapshot);
        let reach = crate::reach(check, &tree);
        let mut reading = Reading::default();
        if reach.may_run_tests() && !reach.is_inverted {
            let reports = reports::written(root, snapshot, &reach, started);
            reading = census::read(&Evidence { output: &text, reports: &reports, reach: &reach, tree: &tree });
            if output.stdout.omitted > 0 {
                reading
                    .unread
                    .push(format!("the output is longer than {} MiB, so its middle was not read", OUTPUT_READ >> 20));
            }
        }
        let mut shown = ends(&census::without_passes(&text));
        if output.ending == Ending::TimedOut {
            shown += &format!("\n[stopped after {} s]", output.duration.as_secs());
        }
        Ok(CheckRun {
            check: check.id,
            succeeded: output.success(),
            exit_code: output.code(),
            duration_ms: u64::try_from(output.duration.as_millis()).unwrap_or(u64::MAX),
            output: shown,
            census: reading.census,
            unread: reading.unread,
            replayed: census::replayed(&text),
            remembered: false,
        })
    }
}

fn ends(text: &str) -> String {
    if text.len() <= HEAD_KEPT + TAIL_KEPT {
        return text.to_owned();
    }
    let (head, tail) = (text.floor_char_boundary(HEAD_KEPT), text.ceil_char_boundary(text.len() - TAIL_KEPT));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..])
}
