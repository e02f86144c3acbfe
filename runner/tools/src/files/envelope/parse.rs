//! Reads a patch from `*** Begin Patch` to `*** End Patch`.

use jeden_contracts::comparison::ChangeTag;

use crate::files::hunk::Hunk;

pub(crate) const BEGIN: &str = "*** Begin Patch";
pub(crate) const END: &str = "*** End Patch";

#[derive(Debug, PartialEq)]
pub(super) enum Section<'a> {
    Add { path: &'a str, content: String },
    Delete { path: &'a str },
    Update { path: &'a str, move_to: Option<&'a str>, edits: Vec<Edit<'a>> },
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Edit<'a> {
    /// The texts after `@@`: lines above the hunk, each inside the one before.
    pub anchors: Vec<&'a str>,
    pub hunk: Hunk<'a>,
    pub at_end_of_file: bool,
}

/// Whatever stands around the envelope, such as a fence or a here-document, is passed over.
pub(super) fn parse(patch: &str) -> Result<Vec<Section<'_>>, String> {
    let (before, after) = patch.split_once(BEGIN).ok_or_else(|| format!("the patch has no line `{BEGIN}`"))?;
    let lines: Vec<&str> = after.lines().collect();
    let end = lines.iter().rposition(|line| line.trim() == END);
    let end = end.ok_or_else(|| format!("the patch has no line `{END}`, so it may have been cut off"))?;

    let mut sections = Vec::new();
    for (index, line) in lines[..end].iter().enumerate().skip(1) {
        // An empty line counts as a line of the file only where more of the section follows.
        let next_text = || lines[index..].iter().find(|line| !line.is_empty());
        let is_spacing =
            line.is_empty() && next_text().is_none_or(|next| next.starts_with("***") || next.starts_with("@@"));
        if !is_spacing && read_line(line, &mut sections).is_none() {
            let number = before.matches('\n').count() + index + 1;
            return Err(format!("line {number} of the patch does not belong where it stands: {line:?}"));
        }
    }
    if sections.is_empty() { Err("the patch names no file".into()) } else { Ok(sections) }
}

fn read_line<'a>(line: &'a str, sections: &mut Vec<Section<'a>>) -> Option<()> {
    let header = |name: &str| line.strip_prefix(name).map(str::trim);
    if let Some(path) = header("*** Add File:") {
        sections.push(Section::Add { path, content: String::new() });
    } else if let Some(path) = header("*** Delete File:") {
        sections.push(Section::Delete { path });
    } else if let Some(path) = header("*** Update File:") {
        sections.push(Section::Update { path, move_to: None, edits: Vec::new() });
    } else if ![BEGIN, END].contains(&line.trim_end()) {
        match (sections.last_mut()?, header("*** Move to:")) {
            (Section::Update { move_to, .. }, Some(target)) => *move_to = Some(target),
            (Section::Update { edits, .. }, None) => read_edit_line(line, edits)?,
            (Section::Add { content, .. }, _) if line.is_empty() => content.push('\n'),
            (Section::Add { content, .. }, _) => content.extend([line.strip_prefix('+')?, "\n"]),
            (Section::Delete { .. }, _) => return line.starts_with('-').then_some(()),
        }
    }
    Some(())
}

fn read_edit_line<'a>(line: &'a str, edits: &mut Vec<Edit<'a>>) -> Option<()> {
    let heading = line.strip_prefix("@@");
    if edits.last().is_none_or(|last| heading.is_some() && !last.hunk.0.is_empty()) {
        edits.push(Edit::default());
    }
    let edit = edits.last_mut()?;
    if let Some(heading) = heading {
        edit.anchors.extend(anchor(heading));
    } else if line.trim_end() == "*** End of File" {
        edit.at_end_of_file = true;
    } else {
        edit.hunk.0.push(match line.chars().next() {
            None => (ChangeTag::Equal, ""),
            Some(' ') => (ChangeTag::Equal, &line[1..]),
            Some('-') => (ChangeTag::Delete, &line[1..]),
            Some('+') => (ChangeTag::Insert, &line[1..]),
            Some(_) => return None,
        });
    }
    Some(())
}

/// The line numbers of a unified diff's heading are dropped, since models count badly.
fn anchor(heading: &str) -> Option<&str> {
    let heading = heading.trim();
    let text = match heading.split_once("@@") {
        Some((numbers, text)) if numbers.starts_with('-') => text,
        _ => heading.trim_end_matches("@@"),
    };
    Some(text.trim()).filter(|text| !text.is_empty())
}
