//! The `@path` references of an instruction file.

/// Each word that starts with `@`, outside code. Most such words that name no file are people or packages.
pub(super) fn references(markdown: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut open_fence = None;
    for line in markdown.lines() {
        match (open_fence, fence(line)) {
            (None, Some(opening)) => open_fence = Some(opening),
            (Some(opening), Some(closing)) if closing.starts_with(opening) => open_fence = None,
            (Some(_), _) => {}
            (None, None) => {
                let outside_code = line.split('`').step_by(2);
                found.extend(outside_code.flat_map(str::split_whitespace).filter_map(reference));
            }
        }
    }
    found
}

/// The marks with which a line opens or closes a block of code.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let rest = line.trim_start_matches(mark);
    Some(&line[..line.len() - rest.len()]).filter(|marks| marks.len() >= 3 && !rest.contains('`'))
}

fn reference(word: &str) -> Option<&str> {
    let path = word.trim_start_matches(['(', '*', '"']).strip_prefix('@')?;
    let path = path.split('#').next()?.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', '*', '"']);
    (!path.is_empty()).then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_a_word_of_prose() {
        let text =
            "See @a.md, (@b/c.md) and **@~/d.md#part**.\nme@example.com `x @e.md`\n````\n```\n@f.md\n````\n- @../g";
        assert_eq!(references(text), ["a.md", "b/c.md", "~/d.md", "../g"]);
    }
}
