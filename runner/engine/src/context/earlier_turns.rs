//! A follow-up such as "now do the second of those" means nothing without what came before it.

use jeden_prompts::dialogue;
use jeden_prompts::profile::Profile;

use crate::run::state::Run;

/// The requests and questions before the one at hand, each with its final answer.
pub fn in_words(run: &Run<'_>, profile: &Profile, budget: usize) -> String {
    let (state, session) = (run.state(), run.journal.session.projection());
    let at_hand = state.open_requests().last().map(|latest| latest.id).filter(|_| !run.is_aside);
    let requests =
        session.answers.iter().filter_map(|(id, answer)| Some((Some(*id), &state.request(*id)?.prompt, answer)));
    let asides = session.asides.iter().map(|aside| (aside.after, &aside.question, &aside.answer));
    let mut turns: Vec<_> = requests.chain(asides).filter(|(place, ..)| run.is_aside || *place < at_hand).collect();
    turns.sort_by_key(|(place, ..)| *place);
    let turns = turns.into_iter().map(|(_, prompt, answer)| (prompt.as_str(), answer.as_str()));
    let shown = dialogue::exchanges(&run.kit.redactor, turns, profile.earlier_turns, budget);
    shown.map(|shown| format!("{}\n{shown}\n", profile.earlier_turns_heading)).unwrap_or_default()
}
