//! Shortens what is too long for a model. No cut falls inside a secret, whose halves redaction would not recognise.

use std::ops::Range;

use jeden_contracts::Digest;
use jeden_secrets::Redactor;

use crate::context::Context;

/// The longest result that is shown whole.
const INLINE: usize = 16 * 1024;
/// How much of a result stays beside the reference to its artifact.
const GLIMPSE: usize = 3 * 1024;
/// What fits inline with room for a note.
const PAGE: usize = INLINE - 1024;

/// Replaces a long result with its two ends and the name of an artifact that holds all of it.
pub(crate) fn move_to_artifact(text: &mut String, tool: &str, cx: &Context<'_>) {
    if text.len() <= INLINE {
        return;
    }
    // Named by content, so that a repeated call has an equal result and is seen to make no progress.
    let tool: String =
        tool.chars().filter(|letter| letter.is_ascii_alphanumeric() || *letter == '_').take(40).collect();
    match cx.host.save_artifact(&format!("{tool}-{}.txt", Digest::of(&*text).short()), text.as_bytes()) {
        Ok(name) => {
            let advice = format!("read_artifact with name {name} has it all");
            *text = ends(text, GLIMPSE, &advice, cx.secrets());
        }
        Err(_) => keep_ends(text, cx.secrets()),
    }
}

/// Drops the middle of a long result.
pub(crate) fn keep_ends(text: &mut String, secrets: &Redactor) {
    if text.len() > INLINE {
        *text = ends(text, PAGE, "ask for a narrower part", secrets);
    }
}

/// The two ends of a text, about `budget` bytes together, in whole lines where they are short enough.
pub(crate) fn ends(text: &str, budget: usize, advice: &str, secrets: &Redactor) -> String {
    if text.len() <= budget {
        return text.to_owned();
    }
    let head = cut_before(text, line_start_near(text, budget / 2), secrets);
    let tail = cut_after(text, line_start_near(text, text.len() - budget / 2), secrets).max(head);
    let line = |at: usize| 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count();
    let (first, last) = (line(head), line(tail.saturating_sub(1).max(head)));
    let note = format!("[{} bytes left out, in lines {first}-{last} of this result; {advice}]", tail - head);
    format!("{}\n{note}\n{}", text[..head].trim_end_matches('\n'), &text[tail..])
}

/// The part of a text from `offset` that fits inline, and where the next part starts.
pub(crate) fn page(text: &str, offset: usize, secrets: &Redactor) -> String {
    let start = cut_before(text, offset, secrets);
    if text.len() - start <= PAGE {
        return text[start..].to_owned();
    }
    let end = cut_after(text, line_start_near(text, start + PAGE), secrets);
    format!("{}\n[{} more bytes; go on with offset {end}]", &text[start..end], text.len() - end)
}

/// A part of a text, widened to whole characters and secrets, with an ellipsis for what it leaves out.
pub(crate) fn window(text: &str, part: Range<usize>, secrets: &Redactor) -> String {
    let (start, end) = (cut_before(text, part.start, secrets), cut_after(text, part.end, secrets));
    let ellipsis = |cut| if cut { "…" } else { "" };
    format!("{}{}{}", ellipsis(start > 0), &text[start..end], ellipsis(end < text.len()))
}

fn line_start_near(text: &str, at: usize) -> usize {
    let from = at.saturating_sub(200);
    memchr::memrchr(b'\n', &text.as_bytes()[from..at]).map_or(at, |newline| from + newline + 1)
}

fn cut_before(text: &str, at: usize, secrets: &Redactor) -> usize {
    let at = text.floor_char_boundary(at);
    secret_across(text, at, secrets).map_or(at, |secret| secret.start)
}

fn cut_after(text: &str, at: usize, secrets: &Redactor) -> usize {
    let at = text.ceil_char_boundary(at);
    secret_across(text, at, secrets).map_or(at, |secret| secret.end)
}

fn secret_across(text: &str, at: usize, secrets: &Redactor) -> Option<Range<usize>> {
    secrets.spans(text.as_bytes()).into_iter().take_while(|secret| secret.start < at).find(|secret| at < secret.end)
}
