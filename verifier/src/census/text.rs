//! What the runners' outputs have in common.

/// The sum of the numbers that stand before any of `labels`, as in `3 passed, 1 failed`.
pub fn count(summary: &str, labels: &[&str]) -> usize {
    let words: Vec<&str> = summary.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.windows(2).filter(|pair| labels.contains(&pair[1])).filter_map(|pair| number(pair[0])).sum()
}

/// Narrower than `usize`, so that sums of printed numbers cannot overflow.
pub fn number(digits: &str) -> Option<usize> {
    digits.trim().parse::<u32>().ok().map(|number| number as usize)
}

pub fn distinct(names: &mut Vec<String>) {
    names.sort();
    names.dedup();
}

pub fn indent(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

/// The first of these lines that is not blank, without its indentation.
pub fn first_text<'a>(lines: &[&'a str]) -> &'a str {
    lines.iter().map(|line| line.trim_start()).find(|text| !text.is_empty()).unwrap_or_default()
}

/// Without a trailing `(3 ms)` or `3ms`.
pub fn untimed(title: &str) -> &str {
    let Some(rest) = title.strip_suffix("ms)").or_else(|| title.strip_suffix("ms")) else { return title };
    let digits = rest.trim_end();
    let before = digits.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if before.len() == digits.len() { title } else { before.trim_end_matches('(').trim_end() }
}

/// Whether the first line of a failure's message, or the name of its class, is that of a failed assertion.
pub fn is_assertion(message: &str) -> bool {
    const CLASSES: [&str; 5] = ["assert", "expectation", "comparisonfailure", "multiplefailures", "verification"];
    const OPENINGS: [&str; 5] = ["expect", "snapshot ", "promise resolved", "promise rejected", "failed: "];
    let message = message.trim_start_matches("Error: ").to_lowercase();
    let class = message.split([' ', ':']).next().unwrap_or_default();
    let reads_so =
        CLASSES.iter().any(|word| class.contains(word)) || OPENINGS.iter().any(|opening| message.starts_with(opening));
    reads_so && !message.starts_with("failed: timeout")
}

/// The titles of the suites around a line, told apart by indentation.
#[derive(Default)]
pub struct Suites<'a>(Vec<(usize, &'a str)>);

impl<'a> Suites<'a> {
    pub fn enter(&mut self, depth: usize, title: &'a str) {
        self.0.retain(|(outer, _)| *outer < depth);
        self.0.push((depth, title));
    }

    /// Whether this was the innermost suite, which is then left.
    pub fn leave(&mut self, depth: usize, title: &str) -> bool {
        self.0.pop_if(|suite| *suite == (depth, title)).is_some()
    }

    pub fn name(&self, depth: usize, title: &str) -> String {
        let outer = self.0.iter().filter(|(outer, _)| *outer < depth).map(|(_, suite)| *suite);
        outer.chain([title]).collect::<Vec<_>>().join(" > ")
    }
}

/// A result in the Test Anything Protocol: `not ok 2 - title # TODO reason`.
pub struct TapPoint<'a> {
    pub passed: bool,
    pub title: &'a str,
    /// It was skipped, or is expected to fail.
    pub is_excused: bool,
}

impl<'a> TapPoint<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let rest = text.strip_prefix("not ").unwrap_or(text);
        let numbered = rest.strip_prefix("ok ")?;
        let (position, title) = numbered.split_once(' ').unwrap_or((numbered, ""));
        number(position)?;
        let is_excused = [" # SKIP", " # TODO", " # skip"].iter().any(|directive| text.contains(directive));
        Some(Self { passed: rest.len() == text.len(), title: title.trim_start_matches("- "), is_excused })
    }
}

/// Whether a title is the path of a JavaScript file, under which runners report what happens outside any test.
pub fn is_script(title: &str) -> bool {
    let extension = title.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["js", "cjs", "mjs", "ts", "cts", "mts"].contains(&extension) && (title.starts_with('/') || !title.contains(' '))
}

/// Whether some line starts with `start` and holds `part`.
pub fn says(output: &str, start: &str, part: &str) -> bool {
    output.lines().any(|line| line.starts_with(start) && line.contains(part))
}
