//! A tool's unified diff, as the texts before and after that an editor wants.

/// What a diff says of one file.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit<'d> {
    /// Relative to the workspace.
    pub path: &'d str,
    pub is_new: bool,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Hunk {
    pub old: Side,
    pub new: Side,
    /// How many unchanged lines it begins with.
    lead: usize,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Side {
    /// How many lines of the file come before it.
    offset: usize,
    pub text: String,
}

/// `None` unless all of it is changes to text: not if it was shortened, moves a file, or is no diff.
pub fn read(diff: &str) -> Option<Vec<Edit<'_>>> {
    let (mut lines, mut edits) = (diff.split_inclusive('\n').peekable(), Vec::new());
    while let Some(line) = lines.next() {
        let from = line.strip_prefix("--- ")?.strip_suffix('\n')?;
        let to = lines.next()?.strip_prefix("+++ ")?.strip_suffix('\n')?;
        let path = to.strip_prefix("b/").or(from.strip_prefix("a/"))?;
        let mut hunks = Vec::new();
        while let Some(heading) = lines.next_if(|line| line.starts_with("@@ -")) {
            let mut ranges = heading.split(' ').skip(1).map(range);
            let ((old, mut old_left), (new, mut new_left)) = (ranges.next()??, ranges.next()??);
            let (mut hunk, mut has_changed) = (Hunk { old, new, lead: 0 }, false);
            while old_left + new_left > 0 {
                let (mark, mut text) = lines.next()?.split_at_checked(1).filter(|(mark, _)| " +-".contains(mark))?;
                if lines.next_if(|next| next.starts_with('\\')).is_some() {
                    text = text.strip_suffix('\n')?;
                }
                for (side, left, other) in [(&mut hunk.old, &mut old_left, "+"), (&mut hunk.new, &mut new_left, "-")] {
                    if mark != other {
                        *left = left.checked_sub(1)?;
                        side.text += text;
                    }
                }
                has_changed |= mark != " ";
                hunk.lead += usize::from(!has_changed);
            }
            hunks.push(hunk);
        }
        edits.push(Edit { path, is_new: from == "/dev/null", hunks });
    }
    (!edits.is_empty()).then_some(edits)
}

/// Reads `-3,2` or `+7`, and gives the number of lines too.
fn range(word: &str) -> Option<(Side, usize)> {
    let (start, count) = word.get(1..)?.split_once(',').unwrap_or((word.get(1..)?, "1"));
    let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
    // An empty range names the line before it.
    let offset = start.checked_sub(u32::from(count > 0))?;
    Some((Side { offset: offset as usize, text: String::new() }, count as usize))
}

impl Edit<'_> {
    /// The first that changes, from 1.
    pub fn line(&self) -> Option<u32> {
        self.hunks.first().and_then(|hunk| u32::try_from(hunk.new.offset + hunk.lead + 1).ok())
    }

    /// The whole file after the edit, if `old` is what it was made for.
    pub fn applied_to(&self, old: &str) -> Option<String> {
        splice(old, self.hunks.iter().map(|hunk| (&hunk.old, &hunk.new)))
    }

    pub fn taken_out_of(&self, new: &str) -> Option<String> {
        splice(new, self.hunks.iter().map(|hunk| (&hunk.new, &hunk.old)))
    }
}

fn splice<'h>(text: &str, replacements: impl Iterator<Item = (&'h Side, &'h Side)>) -> Option<String> {
    let (lines, mut spliced, mut done) = (Vec::from_iter(text.split_inclusive('\n')), String::new(), 0);
    for (found, wanted) in replacements {
        let end = found.offset + found.text.split_inclusive('\n').count();
        if lines.get(found.offset..end)?.concat() != found.text {
            return None;
        }
        spliced += &(lines.get(done..found.offset)?.concat() + &wanted.text);
        done = end;
    }
    Some(spliced + &lines.get(done..)?.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    const DIFF: &str = "--- a/x y\n+++ b/x y\n@@ -2,2 +2,2 @@\n b\n--- c\n+C\n@@ -5 +5,2 @@\n-e\n\\ No newline at end of \
                        file\n+e\n+f\n";

    #[test]
    fn either_text_follows_from_the_other() {
        let (old, new, edits) = ("a\nb\n-- c\nd\ne", "a\nb\nC\nd\ne\nf\n", read(DIFF).unwrap());
        assert_eq!((edits.len(), edits[0].path, edits[0].line()), (1, "x y", Some(3)));
        assert_eq!(edits[0].applied_to(old).as_deref(), Some(new));
        assert_eq!(edits[0].taken_out_of(new).as_deref(), Some(old));
        assert_eq!(edits[0].applied_to(new), None);
    }

    #[test]
    fn what_is_not_wholly_a_change_of_text_is_not_read() {
        let with_a_move = format!("{DIFF}rename from a\nrename to b\n");
        for text in ["", "rm -r build", &DIFF[..DIFF.len() - 3], &with_a_move, "--- a/x\n+++ b/x\n@@ -1 +1 @@\né\n"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
