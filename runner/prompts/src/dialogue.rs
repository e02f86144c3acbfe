//! What the operator has said and shown beside the open requests, in words for a model.

use jeden_contracts::chat::Stage;
use jeden_contracts::transcript::{Attached, Attachment, Prompt};
use jeden_secrets::Redactor;

use crate::data;

/// Questions with their answers, oldest first. The latest get most of the room.
pub fn exchanges<'t>(
    redactor: &Redactor,
    turns: impl DoubleEndedIterator<Item = (&'t str, &'t str)>,
    most: usize,
    budget: usize,
) -> Option<String> {
    let turns: Vec<_> = turns.rev().take(most).collect();
    let (mut shown, mut left) = (Vec::new(), budget);
    for (index, (prompt, answer)) in turns.iter().enumerate() {
        let share = if index + 1 == turns.len() { left } else { left * 2 / 3 };
        let turn = data::clip(redactor, &format!("User: {prompt}\nAgent: {answer}"), share);
        left = left.saturating_sub(turn.len());
        shown.insert(0, turn);
    }
    (!shown.is_empty()).then(|| data::mark(&shown.join("\n\n")))
}

/// Empty if nothing was said.
pub fn interjections(said: &[String]) -> String {
    if said.is_empty() {
        return String::new();
    }
    format!(
        "\nWhile you work, the operator says:\n{}\nFollow that as far as the criteria allow. They and the checks stay as \
         they are; if it contradicts them, say so in your answer.\n",
        said.join("\n")
    )
}

/// Their texts take about `budget` bytes in all.
pub fn attachments(redactor: &Redactor, stage: Stage, files: &[Attachment], budget: usize) -> Prompt {
    let mut prompt = Prompt { stage, content: String::new(), images: Vec::new() };
    for Attachment { path, content, .. } in files {
        let shown = match content {
            Attached::Text(text) => data::quote(redactor, text, budget / files.len()),
            Attached::Image(image) => {
                prompt.images.push(image.clone());
                format!("image {} of this message", prompt.images.len())
            }
        };
        prompt.content += &format!("The operator attached {}:\n{shown}\n", path.display());
    }
    prompt
}
