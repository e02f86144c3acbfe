use jeden_ledger::memory::Job;

use super::scope::{Refusal, Result, Scope, first_word, notice, unquoted};
use super::view::View;

const SHOWN: u32 = 200;

pub(super) fn run(scope: &mut Scope<'_>, arguments: &str) -> Result<View> {
    let mut memory = scope.home.memory(scope.workspace)?;
    let (verb, rest) = first_word(arguments);
    match (verb, unquoted(rest)) {
        ("" | "list", text @ "") | ("search" | "recall", text) => {
            Ok(View::Notes { notes: memory.recall(text, SHOWN)?, total: memory.count()? })
        }
        ("add" | "remember", text) => notice(format!("Kept as note {}.", memory.remember(text)?.id)),
        ("forget", id) => {
            memory.forget(id.parse().map_err(|_| Refusal::Misuse)?)?;
            notice(format!("Note {id} is forgotten."))
        }
        ("enqueue", text) => {
            let job = if text.is_empty() { Job::Reindex } else { Job::Remember { text: text.to_owned() } };
            notice(format!("Queued as job {}; `/memory queue run` runs the oldest job.", memory.enqueue(job)?.id))
        }
        ("queue", action) => {
            let done = match action {
                "" | "list" => Vec::new(),
                "run" => Vec::from_iter(memory.run_next()?),
                "drain" => memory.drain()?,
                _ => return Err(Refusal::Misuse),
            };
            Ok(View::Queue { done, waiting: memory.queue()? })
        }
        ("rebuild", "") => {
            memory.rebuild()?;
            notice(format!(
                "Rebuilt the index of {}. Notes in this workspace: {}.",
                memory.path().display(),
                memory.count()?
            ))
        }
        _ => Err(Refusal::Misuse),
    }
}
