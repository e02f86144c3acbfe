//! A follow-up such as "now do the second of those" means nothing without what came before it.

use jeden_prompts::data;
use jeden_prompts::profile::Profile;

use crate::run::state::Run;

/// The requests before the latest open one, each with its final answer. The latest of them get most of the room.
pub fn in_words(run: &Run<'_>, profile: &Profile, budget: usize) -> String {
    let (state, answers) = (run.state(), &run.journal.session.projection().answers);
    let Some(latest) = state.open_requests().last() else { return String::new() };
    let earlier = answers.range(..latest.id).rev().take(profile.earlier_turns);
    let turns: Vec<_> = earlier.filter_map(|(id, answer)| Some((&state.request(*id)?.prompt, answer))).collect();
    let (mut shown, mut left) = (Vec::new(), budget);
    for (index, (prompt, answer)) in turns.iter().enumerate() {
        let share = if index + 1 == turns.len() { left } else { left * 2 / 3 };
        let turn = run.kit.clip(&format!("User: {prompt}\nAgent: {answer}"), share);
        left = left.saturating_sub(turn.len());
        shown.insert(0, turn);
    }
    if shown.is_empty() {
        return String::new();
    }
    format!("{}\n{}\n", profile.earlier_turns_heading, data::mark(&shown.join("\n\n")))
}
