//! Tells an answer in plain words from a failed attempt at an action.

use super::scan::without_reasoning;

/// How a call begins that a server has failed to read as one.
const LEAKED_CALLS: [&str; 6] = ["<tool_call", "<function", "<invoke", "[TOOL_CALLS]", "<|", "*** Begin Patch"];
const ACTIONS: [&str; 4] = ["final", "blocked", "message", "tool"];

/// The words of an answer that holds no action, broken or whole. They may quote other JSON.
pub fn plain_words(answer: &str) -> Option<&str> {
    let words = without_reasoning(answer).trim();
    let unfenced = words.strip_prefix("```").map_or(words, |rest| rest.trim_start_matches("json").trim_start());
    let squeezed: String = words.chars().filter(|letter| !letter.is_whitespace() && !"\"'".contains(*letter)).collect();
    let is_an_attempt = unfenced.starts_with('{')
        || unfenced.starts_with("[{")
        || words.lines().any(|line| LEAKED_CALLS.iter().any(|opening| line.starts_with(opening)))
        || ACTIONS
            .iter()
            .any(|action| ["{", ","].iter().any(|mark| squeezed.contains(&format!("{mark}action:{action}"))));
    (!words.is_empty() && !is_an_attempt).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_may_quote_json_and_a_broken_action_is_no_prose() {
        assert_eq!(plain_words("<think>so</think>\nDone.\n"), Some("Done."));
        for prose in [r#"The event is {"action": "opened"}."#, "Set {\"a\": 1,} or {\"b\": 2}", "```sh\nmake\n```"] {
            assert_eq!(plain_words(prose), Some(prose));
        }
        for attempt in [
            " ",
            "<think>unfinished",
            r#"{"act"#,
            "```json\n{\"text\": \"Done\"}\n```",
            r#"Here: {"action": "final", "text": "Do"#,
            "So {'text': 'x', 'action': 'blocked'}",
            "I will look.\n<tool_call>{}",
        ] {
            assert_eq!(plain_words(attempt), None, "{attempt}");
        }
    }
}
