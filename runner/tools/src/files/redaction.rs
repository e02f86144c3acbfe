//! Keeps the redaction marker from taking a secret's place in a file.

use jeden_secrets::REDACTED;
use jeden_workspace::jail::Place;

use crate::context::Context;
use crate::error::{Result, refused};

/// Gives each line that the model copied in its redacted form its secret back, and refuses a marker that stands for
/// a secret in any other way. A marker that is only text, as in the code of a log filter, passes.
pub(crate) fn restore(place: &Place, old: &[u8], new: Vec<u8>, cx: &Context<'_>) -> Result<Vec<u8>> {
    if memchr::memmem::find(&new, REDACTED.as_bytes()).is_none() {
        return Ok(new);
    }
    let old = String::from_utf8_lossy(old);
    let secret_lines: Vec<(String, &str)> = (old.lines().map(str::trim))
        .map(|line| (cx.secrets().redact(line).to_string(), line))
        .filter(|(shown, line)| shown != line)
        .collect();
    let mut restored = Vec::with_capacity(new.len());
    let (mut adds_a_marker, mut copies_a_secret) = (false, false);
    for bytes in new.split_inclusive(|byte| *byte == b'\n') {
        let line = String::from_utf8_lossy(bytes);
        let mut originals = secret_lines.iter().filter(|(shown, _)| shown == line.trim()).map(|(_, real)| *real);
        match originals.next().filter(|first| originals.all(|other| other == *first)) {
            Some(real) => restored.extend(line.replacen(line.trim(), real, 1).bytes()),
            None => {
                if line.contains(REDACTED) && !old.lines().any(|kept| kept.trim() == line.trim()) {
                    adds_a_marker = true;
                    copies_a_secret |= cx.knowledge.may_stand_for_secret(&line);
                }
                restored.extend(bytes);
            }
        }
    }
    let secrets_in = |text: &str| cx.secrets().spans(text.as_bytes()).len();
    let loses_a_secret = secrets_in(&String::from_utf8_lossy(&restored)) < secrets_in(&old);
    if (adds_a_marker && loses_a_secret) || copies_a_secret {
        return Err(refused(format!(
            "this would write {REDACTED} into {place} in place of a secret value that you cannot see. Leave the lines \
             that hold it as they are and change the others with apply_patch, or refer to the secret by its name"
        )));
    }
    Ok(restored)
}
