//! Where two sequences differ. The algorithms are git's, whose shortcuts bound the work without a clock, so the same
//! input always gives the same result.

use std::hash::Hash;
use std::ops::Range;

pub use gix_imara_diff::Algorithm;
use gix_imara_diff::{Diff, InternedInput, Interner};

/// Some items of the old sequence, and those that stand in their place in the new one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stretch {
    pub old: Range<usize>,
    pub new: Range<usize>,
    pub is_changed: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeTag {
    Equal,
    Delete,
    Insert,
}

/// Both sequences from end to end, in stretches that are unchanged and changed by turns.
pub fn stretches<T: Hash + Eq>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<Stretch> {
    let mut input = InternedInput { before: Vec::new(), after: Vec::new(), interner: Interner::new(old.len()) };
    input.update_before(old.iter());
    input.update_after(new.iter());
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_no_heuristic(&input);

    let (mut all, mut old_end, mut new_end) = (Vec::new(), 0, 0);
    for hunk in diff.hunks() {
        let [old, new] = [hunk.before, hunk.after].map(|range| range.start as usize..range.end as usize);
        all.push(Stretch { old: old_end..old.start, new: new_end..new.start, is_changed: false });
        (old_end, new_end) = (old.end, new.end);
        all.push(Stretch { old, new, is_changed: true });
    }
    all.push(Stretch { old: old_end..old.len(), new: new_end..new.len(), is_changed: false });
    all.retain(|stretch| stretch.is_changed || !stretch.old.is_empty());
    all
}

pub fn changes<T: Hash + Eq>(algorithm: Algorithm, old: &[T], new: &[T]) -> Vec<Stretch> {
    stretches(algorithm, old, new).into_iter().filter(|stretch| stretch.is_changed).collect()
}

impl Stretch {
    /// Its items, as a diff lists them.
    pub fn tagged<'a, T>(&self, old: &'a [T], new: &'a [T]) -> impl Iterator<Item = (ChangeTag, &'a T)> + use<'a, T> {
        let (tag, added) =
            if self.is_changed { (ChangeTag::Delete, &new[self.new.clone()]) } else { (ChangeTag::Equal, &[][..]) };
        let added = added.iter().map(|item| (ChangeTag::Insert, item));
        old[self.old.clone()].iter().map(move |item| (tag, item)).chain(added)
    }
}

/// The hunks of a unified diff. The library prints only UTF-8, and a patch must carry any bytes.
pub fn unified(old: &[u8], new: &[u8], context: usize) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let changes = changes(Algorithm::Myers, &old, &new);
    let mut patch = Vec::new();
    for hunk in changes.chunk_by(|one, next| next.old.start - one.old.end <= 2 * context) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (before, after) = (context.min(first.old.start), context.min(old.len() - last.old.end));
        let (old_lines, new_lines) =
            (first.old.start - before..last.old.end + after, first.new.start - before..last.new.end + after);
        patch.extend(format!("@@ -{} +{} @@\n", numbered(&old_lines), numbered(&new_lines)).into_bytes());
        let mut shown = old_lines.start;
        for change in hunk {
            write_lines(&mut patch, b' ', &old[shown..change.old.start]);
            write_lines(&mut patch, b'-', &old[change.old.clone()]);
            write_lines(&mut patch, b'+', &new[change.new.clone()]);
            shown = change.old.end;
        }
        write_lines(&mut patch, b' ', &old[shown..old_lines.end]);
    }
    patch
}

pub fn unified_text(old: &str, new: &str, context: usize) -> String {
    String::from_utf8_lossy(&unified(old.as_bytes(), new.as_bytes(), context)).into_owned()
}

/// An empty range is numbered by the line before it.
fn numbered(lines: &Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

fn write_lines(patch: &mut Vec<u8>, sign: u8, lines: &[&[u8]]) {
    for line in lines {
        patch.push(sign);
        patch.extend_from_slice(line);
        if !line.ends_with(b"\n") {
            patch.extend_from_slice(b"\n\\ No newline at end of file\n");
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn near_changes_share_a_hunk_and_far_ones_do_not() {
        assert_eq!(
            unified_text("a\nb\nc\nd\ne\nf\ng\nh", "A\nb\nc\nD\ne\nf\ng\nh\n", 1),
            "@@ -1,5 +1,5 @@\n-a\n+A\n b\n c\n-d\n+D\n e\n@@ -7,2 +7,2 @@\n g\n-h\n\\ No newline at end of file\n+h\n"
        );
        assert_eq!(unified_text("", "a\n", 3), "@@ -0,0 +1 @@\n+a\n");
        assert_eq!(unified_text("a\rb\n", "a\rb\n", 3), "");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_stretches_hold_both_sequences(old in "[a-d]{0,40}", new in "[a-d]{0,40}") {
            let (old, new) = (old.as_bytes(), new.as_bytes());
            for algorithm in [Algorithm::Myers, Algorithm::Histogram] {
                let items: Vec<_> = stretches(algorithm, old, new).iter().flat_map(|it| it.tagged(old, new)).collect();
                let without = |tag| Vec::from_iter(items.iter().filter(|item| item.0 != tag).map(|item| *item.1));
                prop_assert_eq!(without(ChangeTag::Insert), old);
                prop_assert_eq!(without(ChangeTag::Delete), new);
            }
        }
    }
}
