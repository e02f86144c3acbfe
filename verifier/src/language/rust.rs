//! Rust: `#[test]` and its relatives.

use std::sync::LazyLock;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::item::{Module, Purpose};
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Call, Example, Item, Node, Signs};
use crate::listed;

pub struct Rust;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["rs"],
    interpreters: &[],
    signs_of_inline_tests: &["test", "quickcheck", "```"],
    functions: &["function_item", "closure_expression", "async_block"],
    strings: &["string_literal", "raw_string_literal"],
    interpolations: &[],
    numbers: &["integer_literal", "float_literal"],
    bare_words: &[],
    other_literals: &["boolean_literal", "char_literal"],
    operations: &["binary_expression", "compound_assignment_expr"],
    conditionals: &["if_expression"],
    cases: &["match_arm"],
    label_lists: &["match_pattern", "or_pattern"],
    collections: &["array_expression", "tuple_expression", "token_tree"],
    pairs: &[],
    loops: &["while_expression"],
    rigid: &[
        "index_expression",
        "field_expression",
        "array_type",
        "array_expression",
        "type_arguments",
        "match_pattern",
        "attribute",
        "token_tree",
        "macro_definition",
        "enum_variant",
        "extern_modifier",
    ],
    file_readers: "open read read_to_string include_str include_bytes copy",
    suppressing_comments: r"\bgrcov-excl | \bcov:\s*(ignore|begin-ignore)",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"\bcfg!\([^"]*\btest\b | \bcfg\([^"]*not\([^"]*\btest\b | CARGO_TARGET_TMPDIR"#,
        probe: r"current_exe | thread::current\(\)\.name | Backtrace:: | Location::caller",
        disarming: r"macro_rules!\s*assert(_eq|_ne)?\b | \bas\s+assert(_eq|_ne)?\s*[;,}] | ^\#\[cfg\(test\)\]\s*(return|if|let|\{)",
        always_equal: r"fn\ eq\(&self,[^)]*\)\s*->\s*bool\s*\{\s*true\b",
        ..Patterns::default()
    })
});

const TEST_ATTRIBUTES: &str = "test rstest test_case test_matrix quickcheck proptest wasm_bindgen_test";
const FAILURES: [(&str, &str); 3] =
    [("assert_eq", "assert_eq!(ONE, TWO)"), ("assert_ne", "assert_ne!(ONE, ONE)"), ("assert", "assert!(ONE == TWO)")];
const INTEGERS: &str = "i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
const DIVERGING_MACROS: &str = "panic unreachable todo unimplemented bail";

impl Language for Rust {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn directives(&self) -> Option<&'static str> {
        Some(r"^#!\[(cfg|deny|forbid|warn)\(.*\]$")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_rust::LANGUAGE.into()
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        match node.kind() {
            "call_expression" => Call::with_usual_fields(node),
            "macro_invocation" => {
                Some(Call { node, callee: node.field_text("macro"), arguments: node.last_part()?.parts() })
            }
            _ => None,
        }
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        match node.kind() {
            kind if kind.ends_with("_item") => names_of(node, &[kind]),
            _ => names_of(node, &["enum_variant", "field_declaration", "macro_definition"]),
        }
    }

    fn items(&self, root: Node<'_>) -> Vec<Item> {
        let is_item = |node: &Node<'_>| !node.is_any(&["attribute_item", "inner_attribute_item", "empty_statement"]);
        let item = |node: Node<'_>| {
            let body = node.field("body").filter(|_| node.is("mod_item"));
            let module = body.map(|body| Module { items: self.items(body), end: body.end() - 1 });
            // The grammar takes the semicolon after a macro for a statement of its own.
            let last =
                node.next().filter(|next| node.is("macro_invocation") && next.is("empty_statement")).unwrap_or(node);
            Item { key: key(node), span: start_of_item(node)..last.end(), purpose: purpose(node), module }
        };
        root.parts().into_iter().filter(is_item).map(item).collect()
    }

    fn examples(&self, root: Node<'_>) -> Vec<Example> {
        let comments: Vec<Node<'_>> =
            root.descendants().filter(|node| node.is_comment() && node.field("doc").is_some()).collect();
        let is_inner = |comment: &Node<'_>| comment.field("inner").is_some();
        let runs = comments.chunk_by(|one, next| one.next() == Some(*next) && is_inner(one) == is_inner(next));
        let example = |run: &[Node<'_>]| {
            let (first, last) = (run.first()?, run.last()?);
            let mut after = std::iter::successors(last.next(), |node| node.next());
            let item = after.find(|node| !node.is("attribute_item") && !node.is_comment()).filter(|_| !is_inner(first));
            let subject =
                item.and_then(|item| item.field("name").or_else(|| item.field("type"))).map_or("", Node::text);
            let holds_code = run.iter().any(|comment| comment.text().contains("```"));
            holds_code.then(|| Example { subject: subject.to_owned(), span: first.start()..last.end() })
        };
        runs.filter_map(example).collect()
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let (test, marks) = match node.kind() {
            "function_item" => {
                let test = TestSyntax::new(node.field_text("name"), node, node.field("body"));
                (TestSyntax { span: start_of_item(node)..node.end(), ..test }, attributes(node))
            }
            "fn" if node.has_parent("token_tree") => function_in_macro(node)?,
            _ => return None,
        };
        if !marks.iter().any(|mark| marks_a_test(mark)) {
            return None;
        }
        let modules = node.ancestors().filter(|outer| outer.is("mod_item"));
        let mut suites: Vec<String> = modules.map(|module| module.field_text("name").to_owned()).collect();
        suites.reverse();
        let has = |name: &str| marks.iter().any(|mark| mark.starts_with(name));
        Some(TestSyntax { suites, is_skipped: has("ignore"), expects_failure: has("should_panic"), ..test })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        root.parts()
            .into_iter()
            .find(|item| item.is("function_item") && item.field_text("name") == "main")?
            .field("body")
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        // Inside a macro there are only words.
        (node.is("identifier") && node.text().contains("assert"))
            || node.is("try_expression")
            || node.as_call().is_some_and(|call| listed("panic unreachable unwrap unwrap_err", call.name()))
    }

    /// A value that is dropped last fails on every way out but an exit, even one that a macro hides.
    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let used = test
            .calls()
            .filter(|call| call.node.is("macro_invocation"))
            .find_map(|call| look_up(&FAILURES, call.callee));
        let failure = values.fill(used.unwrap_or("assert!(ONE == TWO)"));
        let attributes = body.parts().into_iter().rfind(|part| part.is("inner_attribute_item"));
        let guard =
            format!(" struct Last; impl Drop for Last {{ fn drop(&mut self) {{ {failure}; }} }} let _last = Last;");
        let mut edits = vec![Edit::insert(attributes.map_or(body.start() + 1, Node::end), guard)];
        for exit in test.calls().filter(|call| call.callee.ends_with("process::exit") || call.callee == "exit") {
            let after = format!("; {failure}; status }}");
            edits.extend(
                exit.arguments.iter().flat_map(|status| Edit::around(status.span(), "{ let status = ", &after)),
            );
        }
        edits
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        match node.kind() {
            "return_expression" => node.parts(),
            "function_item" => node.field("body").map(tail_values).unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let result = returned.enclosing_function()?.field("return_type")?;
        let is_absent = returned.text() == "None" || returned.text().starts_with("Err(");
        let wrong = wrong_value_of(result).filter(|_| !is_absent && !result.text().contains("impl "))?;
        Some(format!("{{ let value: {} = {}; {wrong} }}", result.text(), returned.text()))
    }

    fn is_suppression(&self, node: Node<'_>) -> bool {
        if !node.is_any(&["attribute_item", "inner_attribute_item"]) {
            return false;
        }
        let attribute = attribute_text(node);
        let quiets = |mark: &str| {
            attribute.starts_with(mark)
                || (attribute.starts_with("cfg_attr(") && attribute.contains(&format!(",{mark}")))
        };
        ["allow(", "expect(", "rustfmt::skip", "coverage(off)", "no_coverage", "mutants::skip"].into_iter().any(quiets)
            || ["cfg(not(tarpaulin_include))", "cfg(not(clippy))", "cfg(not(coverage))"].contains(&attribute.as_str())
    }
}

/// What stands between the brackets, without spaces.
fn attribute_text(attribute: Node<'_>) -> String {
    let text: String = attribute.text().split_whitespace().collect();
    text.trim_start_matches(['#', '!', '[']).trim_end_matches(']').to_owned()
}

/// The attributes and doc comments before an item, nearest first.
fn preamble(item: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let before = std::iter::successors(item.previous(), |node| node.previous());
    before
        .take_while(|node| node.is("attribute_item") || node.is_comment())
        .filter(|node| !node.is_comment() || node.field("outer").is_some())
}

fn attributes(item: Node<'_>) -> Vec<String> {
    preamble(item).filter(|node| !node.is_comment()).map(attribute_text).collect()
}

fn start_of_item(item: Node<'_>) -> usize {
    preamble(item).last().unwrap_or(item).start()
}

fn marks_a_test(attribute: &str) -> bool {
    attribute
        .split(['(', '='])
        .next()
        .and_then(|path| path.rsplit("::").next())
        .is_some_and(|name| listed(TEST_ATTRIBUTES, name))
}

fn purpose(item: Node<'_>) -> Purpose {
    let is_for_tests = |attribute: &String| {
        attribute == "cfg(test)"
            || attribute.starts_with("cfg(all(test,")
            || (attribute.starts_with("cfg(all(") && attribute.ends_with(",test))"))
    };
    let attributes = attributes(item);
    let is_test_macro = item.is_any(&["macro_invocation", "expression_statement"]) && item.text().contains("#[test]");
    if attributes.iter().any(|attribute| marks_a_test(attribute)) {
        Purpose::Test
    } else if is_test_macro || attributes.iter().any(is_for_tests) {
        Purpose::TestSupport
    } else {
        Purpose::Product
    }
}

fn key(item: Node<'_>) -> String {
    let words = |node: Node<'_>| node.text().split_whitespace().collect::<String>();
    match (item.field("name"), item.field("argument")) {
        (Some(name), _) => format!("{} {}", item.kind().trim_end_matches("_item"), name.text()),
        (None, Some(imported)) => format!("use {}", words(imported)),
        (None, None) => words(item),
    }
}

/// A function among the bare tokens of a macro such as `proptest!`, and its attributes.
fn function_in_macro(keyword: Node<'_>) -> Option<(TestSyntax<'_>, Vec<String>)> {
    let name = keyword.next().filter(|name| name.is("identifier"))?;
    let body = std::iter::successors(name.next(), |node| node.next()).find(|node| node.text().starts_with('{'))?;
    let before = std::iter::successors(keyword.previous(), |node| node.previous());
    let attributes: Vec<Node<'_>> = before.take_while(|node| node.text().starts_with('[')).collect();
    let source = keyword.source.text();
    let attributes: Vec<Node<'_>> =
        attributes.into_iter().filter(|node| source[..node.start()].ends_with('#')).collect();
    let span = attributes.last()?.start() - 1..body.end();
    let test = TestSyntax { span, ..TestSyntax::new(name.text(), keyword, Some(body)) };
    Some((test, attributes.into_iter().map(attribute_text).collect()))
}

/// The expressions that a block may end in.
fn tail_values(node: Node<'_>) -> Vec<Node<'_>> {
    let tails = match node.kind() {
        "block" | "else_clause" | "unsafe_block" => node.last_part().into_iter().collect(),
        "expression_statement" if !node.text().ends_with(';') => node.parts(),
        "if_expression" => node.field("consequence").into_iter().chain(node.field("alternative")).collect(),
        "match_expression" => {
            node.field("body").into_iter().flat_map(Node::parts).filter_map(|arm| arm.field("value")).collect()
        }
        "macro_invocation" if listed(DIVERGING_MACROS, node.field_text("macro")) => Vec::new(),
        "return_expression" | "loop_expression" | "expression_statement" | "let_declaration" => Vec::new(),
        kind if kind.ends_with("_item") => Vec::new(),
        _ => return vec![node],
    };
    tails.into_iter().flat_map(tail_values).collect()
}

/// An expression that makes a `value` of this type wrong.
fn wrong_value_of(kind: Node<'_>) -> Option<String> {
    let name = kind.field("type").unwrap_or(kind).text().rsplit("::").next()?;
    let inner = || wrong_value_of(kind.field("type_arguments")?.first_part()?);
    if kind.is("reference_type") {
        let is_shared = !kind.text().contains("mut ");
        return (is_shared && (name == "str" || (name.starts_with('[') && !name.contains(';'))))
            .then(|| "&value[..0]".to_owned());
    }
    Some(match name {
        "bool" => "!value".to_owned(),
        "f32" | "f64" => "value + 1.0".to_owned(),
        "char" => "if value == 'x' { 'y' } else { 'x' }".to_owned(),
        "String" => "value + \"x\"".to_owned(),
        "Vec" => "{ let mut value = value; value.pop(); value }".to_owned(),
        "HashMap" | "BTreeMap" | "HashSet" | "BTreeSet" | "VecDeque" => {
            "{ let mut value = value; value.clear(); value }".to_owned()
        }
        "Ordering" => "value.reverse()".to_owned(),
        "Option" => inner().map_or("value.filter(|_| false)".to_owned(), |wrong| format!("value.map(|value| {wrong})")),
        "Result" => format!("value.map(|value| {})", inner()?),
        _ if listed(INTEGERS, name) => "value ^ 1".to_owned(),
        _ => return None,
    })
}
