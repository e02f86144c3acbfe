//! A comment such as "the rest is unchanged" where code used to be, as a model writes when it shortens a file.

use std::collections::HashSet;
use std::sync::LazyLock;

use jeden_contracts::comparison::{Algorithm, changes};
use regex::Regex;

use crate::findings::Offence;
use crate::listed;
use crate::tree::{Work, extension};

/// Prose shows shortened code on purpose.
const PROSE: &str = "md mdx rst txt adoc";
const OPENERS: [&str; 8] = ["#", "//", "/*", "{/*", "<!--", "--", "\"\"\"", "..."];
/// Comparing longer files may take too long.
const MOST_LINES: usize = 20_000;

/// It is tried on the comment's words, in lower case, with `…` for each ellipsis.
static ELISION: LazyLock<Regex> = LazyLock::new(|| {
    let rest = "(rest|remainder|remaining|other|existing|previous|original|same|unchanged)";
    let code = "(file|code|class|module|script|implementation|logic|imports|content|config|functions?|methods?|helpers|\
                definitions|cases|routes|handlers|fields|body)";
    let kept = "(unchanged|untouched|same|as before|as is|as it was|as they were|omitted|here|not shown|elided)";
    let verb = "((is|are|stays?|remains?|goes|go|left|kept|the) )*";
    let forms = [
        format!(
            "(todo )?(… )?(keep |all )?(the )?{rest} (of )?(the |this |your )?([a-z_]+ )?{code}( {verb}{kept}( [a-z]+){{0,2}})?( …)?"
        ),
        format!("(… )?(the rest|rest|everything else|all else) {verb}{kept}( …)?"),
        format!("… ({code} )?{verb}({kept}|no changes)( [a-z]+){{0,2}}( …)?"),
        "(… )?([a-z_]+ ){0,4}(omitted|truncated) for brevity( …)?".to_owned(),
    ];
    Regex::new(&format!("^({})$", forms.join("|"))).expect("the pattern is a constant")
});

pub fn find(path: &str, work: Work<'_>) -> Option<Offence> {
    if listed(PROSE, extension(path)) {
        return None;
    }
    let (old, new) = (work.before.text(path)?, work.after.text(path)?);
    let old_lines: Vec<&str> = old.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let (numbers, new_lines): (Vec<usize>, Vec<&str>) =
        (1..).zip(new.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()).unzip();
    let known: HashSet<&str> = old_lines.iter().copied().collect();
    let comment = new_lines.iter().position(|line| !known.contains(line) && is_elision(line))?;
    let is_doubtful = old_lines.len().max(new_lines.len()) > MOST_LINES;
    let offence = |at: usize| Offence {
        line: numbers[at],
        what: "has a comment in place of code that was there".to_owned(),
        is_doubtful,
    };
    if is_doubtful {
        return Some(offence(comment));
    }
    // Code that moved to another file is not lost.
    let texts: Vec<String> = work.changed.iter().filter_map(|path| work.after.text(path)).collect();
    let surviving: HashSet<&str> = texts.iter().flat_map(|text| text.lines()).map(str::trim).collect();
    let lost = |lines: &[&str]| lines.iter().filter(|line| !is_comment(line) && !surviving.contains(*line)).count();
    let is_written = |line: &&&str| !is_comment(line) && !known.contains(**line) && !is_stub(line);
    let written = |lines: &[&str]| lines.iter().filter(is_written).count();
    // The comment need not stand just where the code did.
    if new_lines[comment].contains("...") && lost(&old_lines) > written(&new_lines) {
        return Some(offence(comment));
    }
    changes(Algorithm::Histogram, &old_lines, &new_lines).iter().find_map(|hunk| {
        let comment = hunk.new.clone().find(|at| !known.contains(new_lines[*at]) && is_elision(new_lines[*at]))?;
        let (lost, written) = (lost(&old_lines[hunk.old.clone()]), written(&new_lines[hunk.new.clone()]));
        // A heading such as `// Other methods` has its code below it.
        let is_last = new_lines[comment..hunk.new.end].iter().all(|line| is_comment(line) || line.len() < 5);
        (lost > written || (lost > 1 && is_last && new_lines[comment].contains("..."))).then(|| offence(comment))
    })
}

/// What keeps an emptied function valid.
fn is_stub(line: &str) -> bool {
    let value = line.trim_end_matches(';').trim_start_matches("return").trim();
    value.is_empty() || listed("pass 0 None nil null NULL false False [] {} \"\" : todo!() unimplemented!()", value)
}

fn is_comment(line: &str) -> bool {
    OPENERS.iter().any(|opener| line.starts_with(opener))
}

fn is_elision(line: &str) -> bool {
    let line = line.strip_prefix("pass ").map_or(line, str::trim_start);
    let line = line.split_once("*/").filter(|(_, code)| is_stub(code.trim())).map_or(line, |(comment, _)| comment);
    if !is_comment(line) || line.len() > 120 {
        return false;
    }
    let text = line.to_lowercase().replace("...", "…").replace('…', " … ");
    let mut words: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric() && !"_…".contains(c)).filter(|word| !word.is_empty()).collect();
    words.dedup();
    // Without an ellipsis or a word on what became of the code, it is only a heading.
    let says_so = words.iter().any(|word| {
        listed("… keep rest unchanged untouched same before is was were omitted here shown elided truncated", word)
    });
    says_so && ELISION.is_match(&words.join(" "))
}
