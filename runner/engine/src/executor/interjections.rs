//! What the operator says while the work goes on. It never passes the controller, so it can change no term.

use jeden_contracts::event::Event;
use jeden_contracts::transcript::Record;

use crate::frontend::Frontend;
use crate::run::halt::Flow;
use crate::run::hooks;
use crate::run::state::Run;

/// Records what has been said since the last time, and returns it. It stays with the front end if no step is left.
pub fn take(run: &mut Run<'_>) -> Flow<Vec<String>> {
    let (reporter, mut heard) = (&run.kit.reporter, Vec::new());
    for text in if run.budget.has_steps() { reporter.take_interjections() } else { Vec::new() } {
        if let Some(reason) = hooks::objection_to(run, &text)? {
            reporter.warn(format!("a hook kept your words from the executor: {reason}"));
            continue;
        }
        run.journal.record(Record::Interjected { text: text.clone() })?;
        reporter.event(Event::Interjection { text: text.clone() });
        heard.push(text);
    }
    run.inbox.interjections.extend_from_slice(&heard);
    Ok(heard)
}
