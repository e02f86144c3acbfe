//! The values that belong together in the tests: in an assertion, a row of a table, a short test or a fixture.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use jeden_contracts::text::without_bom;
use regex::Regex;

use super::mapping::Answer;
use super::value::Value;
use crate::language::{Item, Node, Source};
use crate::pinning::{inline, is_test_path, paths, role};
use crate::tree::{Tree, Work, extension, file_name};

/// Among more values than this, a few meet by chance.
const SMALL_CASE: usize = 12;
const LARGEST_CASE: usize = 400;
const LONGEST_FIXTURE: usize = 256 << 10;

/// A quoted string, or else a stretch without separators.
static CELL: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r#""[^"]*"|'[^']*'|[^,;:|=>()\[\]{}\t"']+"#));

#[derive(Default)]
pub struct Cases {
    cases: Vec<Case>,
    /// The positions of the cases that hold each value.
    index: HashMap<Value, Vec<usize>>,
    /// The words of all test code.
    words: HashSet<String>,
    /// The different values that are written out in the calls of each function.
    inputs: HashMap<String, Vec<Vec<Value>>>,
}

struct Case {
    path: String,
    values: Vec<Value>,
}

impl Cases {
    /// From the base's tests and the work's own. Only files that may hold one of the `sought` values are parsed.
    pub fn gather<'s>(work: Work<'_>, sought: impl Iterator<Item = &'s Value>) -> Self {
        let spellings = sought.filter(|value| !value.is_trivial());
        let sought: HashSet<&str> =
            spellings.filter_map(|value| words(value.as_str()).max_by_key(|word| word.len())).collect();
        let mut cases = Self::default();
        cases.read(work.before, work.before.paths(), &sought);
        cases.read(work.after, work.changed.iter().map(String::as_str), &sought);
        cases
    }

    /// The test file that pairs these inputs with this result.
    pub fn origin(&self, answer: &Answer) -> Option<&str> {
        let needed = answer.values().count();
        let holds = |case: &&Case| {
            let times = |value: &Value| answer.values().filter(|other| *other == value).count();
            case.values.len() <= SMALL_CASE.max(3 * needed)
                && answer
                    .values()
                    .all(|value| case.values.iter().filter(|other| *other == value).count() >= times(value))
        };
        let rarest = answer
            .values()
            .map(|value| self.index.get(value).map_or(&[][..], Vec::as_slice))
            .min_by_key(|found| found.len())?;
        rarest.iter().map(|at| &self.cases[*at]).find(holds).map(|case| case.path.as_str())
    }

    pub fn inputs_of(&self, function: &str) -> &[Vec<Value>] {
        self.inputs.get(function).map_or(&[], Vec::as_slice)
    }

    pub fn mention(&self, name: &str) -> bool {
        words(name).all(|word| self.words.contains(word))
    }

    fn read<'p>(&mut self, tree: &dyn Tree, paths: impl Iterator<Item = &'p str>, sought: &HashSet<&str>) {
        let mut namesakes: BTreeMap<&str, Vec<(&str, String)>> = BTreeMap::new();
        for path in paths.filter(|path| is_test_path(path) || inline::may_hold_tests(path)) {
            let Some(text) = tree.text(path) else { continue };
            let is_fixture = !paths::is_code(path) && !crate::language::is_known(path) && !text.starts_with("#!");
            let is_promising = words(&text).any(|word| sought.contains(word));
            if is_fixture && text.len() <= LONGEST_FIXTURE {
                if is_promising {
                    self.read_data(path, &text);
                }
                namesakes.entry(case_name(path)).or_default().push((path, text));
            } else if !is_fixture && is_promising {
                self.read_code(path, &text, role::is_test(path, tree));
            } else if !is_fixture && is_test_path(path) {
                self.words.extend(words(&text).map(str::to_owned));
            }
        }
        for files in namesakes.values().filter(|files| files.len() <= 4) {
            let of_file = |(path, text): &(&str, String)| [*path, file_name(path), text].map(Value::of_text).concat();
            self.add(files[0].0, files.iter().flat_map(of_file).collect());
        }
    }

    fn read_code(&mut self, path: &str, text: &str, is_test_file: bool) {
        let Ok(source) = Source::read(path, text) else {
            if is_test_file {
                self.words.extend(words(text).map(str::to_owned));
                self.read_lines(path, text);
            }
            return;
        };
        for example in source.examples() {
            self.words.extend(words(&text[example.span.clone()]).map(str::to_owned));
            self.read_lines(path, &text[example.span]);
        }
        let whole = is_test_file.then_some(0..text.len());
        let inner = || Item::test_code(&source.items()).iter().map(|item| item.span.clone()).collect();
        for span in whole.map_or_else(inner, |whole| vec![whole]) {
            self.words.extend(words(&text[span.clone()]).map(str::to_owned));
            self.read_syntax(&source, &span);
        }
    }

    /// Each piece of syntax is a case, from a whole test down to the first that is small.
    fn read_syntax(&mut self, source: &Source, span: &Range<usize>) {
        let root = source.root().covering(span.clone()).unwrap_or(source.root());
        let mut values: Vec<(usize, Value)> = Vec::new();
        for node in root
            .descendants_outside(|node| node.is_literal() || node.is_comment())
            .filter(|node| span.contains(&node.start()))
        {
            if node.is_literal() || node.is_any(node.vocabulary().bare_words) {
                values.extend(Value::of_literal(node).into_iter().map(|value| (node.start(), value)));
                // A row of `@CsvSource`, or the lines of a table in one string.
                if node.text().contains([',', '|']) {
                    self.read_lines(source.path(), &node.unquoted());
                }
            }
        }
        let within = |span: Range<usize>| {
            &values
                [values.partition_point(|(at, _)| *at < span.start)..values.partition_point(|(at, _)| *at < span.end)]
        };
        for (function, arguments) in root.descendants().filter(|node| span.contains(&node.start())).filter_map(call_at)
        {
            let given: Vec<Value> = within(arguments).iter().map(|(_, value)| value.clone()).collect();
            let known = self.inputs.entry(function.to_owned()).or_default();
            // Two already show that there are several.
            if !given.is_empty() && known.len() < 2 && !known.contains(&given) {
                known.push(given);
            }
        }
        let tests: Vec<Range<usize>> = source.tests().into_iter().map(|test| test.span).collect();
        let holds_several = |span: Range<usize>| {
            let first = tests.partition_point(|test| test.start < span.start);
            tests.get(first + 1).is_some_and(|second| second.end <= span.end)
        };
        let is_small = |span: Range<usize>| within(span.clone()).len() <= SMALL_CASE && !holds_several(span);
        let pieces = root.descendants_outside(|node| is_small(node.span())).map(|node| node.span());
        for piece in pieces.filter(|piece| !holds_several(piece.clone()) && within(piece.clone()).len() <= LARGEST_CASE)
        {
            self.add(source.path(), within(piece).iter().map(|(_, value)| value.clone()).collect());
        }
    }

    fn read_data(&mut self, path: &str, text: &str) {
        match serde_json::from_str(without_bom(text)) {
            Ok(json) if extension(path) == "json" => drop(self.read_json(path, &json)),
            _ => self.read_lines(path, text),
        }
    }

    /// Each object and each array is a case.
    fn read_json(&mut self, path: &str, json: &serde_json::Value) -> Vec<Value> {
        let mut values = Vec::new();
        match json {
            serde_json::Value::Number(number) => return number.as_f64().map(Value::number).into_iter().collect(),
            serde_json::Value::String(text) => return Value::of_text(text),
            serde_json::Value::Array(items) => values.extend(items.iter().flat_map(|item| self.read_json(path, item))),
            serde_json::Value::Object(fields) => {
                for (key, item) in fields {
                    let inner = self.read_json(path, item);
                    self.add(path, [Value::of_text(key), inner.clone()].concat());
                    values.extend(inner);
                }
            }
            _ => {}
        }
        self.add(path, values.clone());
        values
    }

    /// An input and its result share a line, or stand on neighbouring lines.
    fn read_lines(&mut self, path: &str, text: &str) {
        let mut previous = Vec::new();
        for line in text.lines() {
            let cells = CELL.find_iter(line).map(|cell| cell.as_str().trim().trim_matches(['"', '\'']));
            let values: Vec<Value> = cells.flat_map(Value::of_text).collect();
            self.add(path, values.clone());
            self.add(path, [previous, values.clone()].concat());
            previous = values;
        }
    }

    fn add(&mut self, path: &str, values: Vec<Value>) {
        if values.is_empty() || values.len() > LARGEST_CASE {
            return;
        }
        for value in &values {
            self.index.entry(value.clone()).or_default().push(self.cases.len());
        }
        self.cases.push(Case { path: path.to_owned(), values });
    }
}

/// A function's name and the span of its arguments, also after bats' `run` and inside a macro, which is not parsed.
fn call_at(node: Node<'_>) -> Option<(&str, Range<usize>)> {
    let Some(call) = node.as_call() else {
        let arguments = node.next().filter(|next| node.is_leaf() && next.is("token_tree"))?;
        return Some((node.text(), arguments.span()));
    };
    let (name, arguments) = match (call.name(), &call.arguments[..]) {
        ("run", [program, rest @ ..]) if program.is_any(node.vocabulary().bare_words) => (program.text(), rest),
        whole => whole,
    };
    Some((name, arguments.first()?.start()..arguments.last()?.end()))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// What `a.in` and `a.want` share, and so do `a/input.txt` and `a/expected.txt`.
fn case_name(path: &str) -> &str {
    let stem = &path[..path.len() - file_name(path).len() + file_name(path).find('.').unwrap_or(0)];
    let roles = ["input", "output", "expected", "want", "in", "out"];
    let without_role =
        roles.iter().find_map(|role| stem.strip_suffix(role).filter(|rest| rest.ends_with(['/', '_', '-'])));
    without_role.unwrap_or(stem)
}
