//! What a failed test said, picked out of all that it printed.

const MOST_LINES: usize = 12;
const LONGEST_LINE: usize = 300;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Complaint {
    /// Such as `src/lib.rs:3:5`.
    pub place: Option<String>,
    pub message: String,
}

impl Complaint {
    /// The panic of the test's own thread, or else the first of any, or else the error that it returned.
    pub fn find(test: &str, log: &str) -> Option<Self> {
        let lines: Vec<&str> = own_part(test, log).lines().collect();
        let panics = || lines.iter().enumerate().filter_map(|(at, line)| Some((at, thread_and_place(line)?)));
        let own = panics().rfind(|(_, (thread, _))| [test, "main"].contains(thread));
        if let Some((at, (_, place))) = own.or_else(|| panics().next()) {
            return Some(Self { place: Some(place.to_owned()), message: message(&lines[at + 1..]) });
        }
        let at =
            lines.iter().position(|line| ["Error: ", "error[", "error: "].iter().any(|it| line.starts_with(it)))?;
        Some(Self { place: None, message: message(&lines[at..]) })
    }

    /// On one line.
    pub fn headline(&self) -> String {
        let first = self.message.lines().next().unwrap_or_default();
        self.place.as_ref().map_or_else(|| first.to_owned(), |place| format!("{place}: {first}"))
    }
}

/// Doctests share a log, in which each failed one has a section.
fn own_part<'l>(test: &str, log: &'l str) -> &'l str {
    match log.split_once(&format!("---- {test} stdout ----\n")) {
        Some((_, rest)) => rest.split("\n---- ").next().unwrap_or(rest),
        None if test.contains(" (line ") => "",
        None => log,
    }
}

/// Reads `thread 'NAME' (7) panicked at PLACE:`.
fn thread_and_place(line: &str) -> Option<(&str, &str)> {
    let (thread, rest) = line.split_once("thread '")?.1.split_once('\'')?;
    Some((thread, rest.split_once(" panicked at ")?.1.strip_suffix(':')?))
}

fn message(lines: &[&str]) -> String {
    let is_the_runners = |line: &str| {
        ["note: run with `RUST_BACKTRACE", "stack backtrace:", "test result: "].iter().any(|it| line.starts_with(it))
            || ["FAILED", "failures:"].contains(&line)
            || line.starts_with("test ") && line.ends_with("FAILED")
            || thread_and_place(line).is_some()
    };
    let shortened = |line: &&str| match line.floor_char_boundary(LONGEST_LINE) {
        end if end < line.len() => format!("{}…", &line[..end]),
        _ => (*line).to_owned(),
    };
    let said = lines.iter().take_while(|line| !is_the_runners(line)).take(MOST_LINES);
    said.map(shortened).collect::<Vec<_>>().join("\n").trim().to_owned()
}
