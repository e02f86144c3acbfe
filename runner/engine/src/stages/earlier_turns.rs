//! A follow-up such as "now do the second of those" means nothing without what came before it.

use crate::run::Run;
use crate::window::Window;

const MOST_TURNS: usize = 8;

/// The requests before the latest open one, each with its final answer. The latest of them get most of the room.
pub fn in_words(run: &Run<'_>, window: Window, budget: usize) -> String {
    let turns: Vec<(String, String)> = {
        let session = run.session();
        let (state, answers) = (session.completion(), &session.projection().answers);
        let Some(latest) = state.open_requests().last() else { return String::new() };
        let earlier = answers.range(..latest.id).rev().take(if window.is_small { 1 } else { MOST_TURNS });
        earlier.filter_map(|(id, answer)| Some((state.request(*id)?.prompt.clone(), answer.clone()))).collect()
    };
    let (mut shown, mut left) = (Vec::new(), budget);
    for (index, (prompt, answer)) in turns.iter().enumerate() {
        let share = if index + 1 == turns.len() { left } else { left * 2 / 3 };
        let turn = run.clip(&format!("User: {prompt}\nAgent: {answer}"), share);
        left = left.saturating_sub(turn.len());
        shown.insert(0, turn);
    }
    let heading = match (shown.is_empty(), window.is_small) {
        (true, _) => return String::new(),
        (false, true) => "The exchange before this request, which is not to be planned again:",
        (false, false) => "Earlier turns, which the request may refer to. They are no part of it, and no evidence:",
    };
    format!("{heading}\n{}\n", crate::data::mark(&shown.join("\n\n")))
}
