//! Helps a model whose text to replace was not found.

use jeden_secrets::REDACTED;

/// `subject` is what the model knows the text as.
pub(super) fn why_absent(subject: &str, old: &str, body: &[u8]) -> String {
    if old.contains(REDACTED) {
        return format!("{subject} holds {REDACTED}, which stands for a secret. Replace only the text around it");
    }
    let squeezed = |line: &str| line.split_whitespace().collect::<String>();
    let opening = old.lines().map(squeezed).find(|line| !line.is_empty());
    let text = String::from_utf8_lossy(body);
    match opening.and_then(|opening| text.lines().position(|line| squeezed(line).contains(&opening))) {
        Some(index) => format!(
            "{subject} was not found. Its first line resembles line {0}: call read_file with the selector {0}+{1} and \
             copy that text exactly, without the line numbers",
            index + 1,
            old.lines().count()
        ),
        None => {
            format!("{subject} was not found. Copy it exactly from read_file, or write the whole file with write_file")
        }
    }
}
