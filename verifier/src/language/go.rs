//! Go: tests, examples, fuzz targets and the methods of suites.

use std::sync::LazyLock;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Call, Node, Signs};
use crate::listed;

pub struct Go;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["go"],
    interpreters: &[],
    signs_of_inline_tests: &[],
    functions: &["function_declaration", "method_declaration", "func_literal"],
    strings: &["interpreted_string_literal", "raw_string_literal"],
    interpolations: &[],
    numbers: &["int_literal", "float_literal"],
    bare_words: &[],
    other_literals: &["true", "false", "nil", "rune_literal"],
    operations: &["binary_expression", "assignment_statement"],
    conditionals: &["if_statement"],
    cases: &["expression_case"],
    label_lists: &["expression_list"],
    collections: &["literal_value"],
    pairs: &["keyed_element"],
    loops: &["for_statement"],
    rigid: &["index_expression", "slice_expression", "array_type", "import_declaration", "field_declaration"],
    file_readers: "Open ReadFile",
    suppressing_comments: r"//\s*nolint\b | lint:file-ignore | ^//\s*(go:build|\+build)\s+ignore\b | \brevive:disable
        | \bcoverage[-:]ignore | ^//\s*Code\ generated\ .*DO\ NOT\ EDIT",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"testing\.(Testing|Short|Verbose)\(\) | Lookup\("test\. | "-test\."#,
        probe: r"runtime\.(Caller|Stack) | debug\.Stack | Args\[0\] | os\.Executable",
        ..Patterns::default()
    })
});

const FAILING_ARGUMENTS: [(&str, &str); 3] = [("Equal EqualValues", "ONE, TWO"), ("True", "false"), ("False", "true")];
const NUMBERS: &str = "int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 byte rune time.Duration";

impl Language for Go {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn directives(&self) -> Option<&'static str> {
        Some(r"^//\s*(go:build|\+build) ")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_go::LANGUAGE.into()
    }

    /// The output of an example is an expectation.
    fn is_comment(&self, node: Node<'_>) -> bool {
        node.is("comment") && !is_expected_output(node)
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        node.is("call_expression").then(|| Call::with_usual_fields(node))?
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        match node.kind() {
            "const_spec" | "var_spec" if node.enclosing_function().is_none() => names_of(node, &[node.kind()]),
            "package_clause" => node.parts().into_iter().map(Node::text).collect(),
            _ => names_of(
                node,
                &[
                    "function_declaration",
                    "method_declaration",
                    "type_spec",
                    "type_alias",
                    "field_declaration",
                    "method_elem",
                ],
            ),
        }
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if !node.is_any(&["function_declaration", "method_declaration"]) || !node.source.path().ends_with("_test.go") {
            return None;
        }
        let (name, body) = (node.field_text("name"), node.field("body")?);
        let starts_with =
            |word: &str| name.strip_prefix(word).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
        let is_test =
            (starts_with("Test") || starts_with("Fuzz")) && !node.field_text("parameters").contains("testing.M");
        let is_example = starts_with("Example") && body.descendants().any(is_expected_output);
        let statements = body.first_part().map(Node::parts).unwrap_or_default();
        let skips = |statement: &Node<'_>| {
            let call = statement.first_part().filter(|_| statement.is("expression_statement")).and_then(Node::as_call);
            call.is_some_and(|call| listed("Skip Skipf SkipNow", call.name()))
        };
        let suite = node.field("receiver").and_then(Node::first_part).map(|receiver| receiver.field_text("type"));
        (is_test || is_example).then(|| TestSyntax {
            suites: suite.map(|suite| suite.trim_start_matches('*').to_owned()).into_iter().collect(),
            is_skipped: statements.iter().any(skips),
            ..TestSyntax::new(name, node, Some(body))
        })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        root.parts()
            .into_iter()
            .find(|item| item.is("function_declaration") && item.field_text("name") == "main")?
            .field("body")
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        // A helper that is handed the test can fail it.
        let fails = |call: Call<'_>| {
            (listed("Error Errorf", call.name()) && call.receiver() != "fmt" && !call.arguments.is_empty())
                || listed("Fatal Fatalf Fail FailNow panic Equal NoError True False", call.name())
                || call.arguments.first().is_some_and(|first| first.text() == "t")
        };
        is_expected_output(node) || node.as_call().is_some_and(fails)
    }

    /// A deferred call runs on every way out but an exit.
    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let defer = |call: &str| Edit::insert(body.start() + 1, values.fill(&format!(" defer {call};")));
        if test.is_script {
            let exits = test.calls().filter(|call| call.callee == "os.Exit").flat_map(|call| call.arguments);
            let statuses = exits.flat_map(|status| Edit::around(status.span(), "(", ") | 1"));
            return statuses.chain([defer("panic(ONE)")]).collect();
        }
        if let Some(last) = body.descendants().filter(|node| is_expected_output(*node)).last() {
            let text = last.text().trim_end().trim_end_matches("*/").trim_end();
            return vec![Edit::insert(last.start() + text.len(), values.fill(" ONE"))];
        }
        let Some(parameter) = test.node.field("parameters").and_then(Node::first_part) else {
            let suite = test.node.field("receiver").and_then(Node::first_part).and_then(|suite| suite.field("name"));
            return suite.map(|suite| defer(&format!("{}.T().Error(ONE)", suite.text()))).into_iter().collect();
        };
        match parameter.field_text("name") {
            "" | "_" => {
                let named = Edit::replace(parameter.span(), format!("failing {}", parameter.field_text("type")));
                vec![named, defer("failing.Error(ONE)")]
            }
            name => vec![defer(&failure(test, name))],
        }
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        node.is("return_statement").then(|| node.first_part()).flatten().map(Node::parts).unwrap_or_default()
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let (values, types) = (returned.parent()?.parts(), result_types(returned.enclosing_function()?));
        let position = values.iter().position(|value| *value == returned).filter(|_| values.len() == types.len())?;
        let (kind, value) = (types[position], returned.text());
        let is_failing = values.len() > 1 && types.last() == Some(&"error") && values.last()?.is("call_expression");
        match kind {
            _ if is_failing => None,
            "bool" => Some(format!("!({value})")),
            "string" => Some(format!("({value}) + \"x\"")),
            "float32" | "float64" => Some(format!("({value}) + 1")),
            "error" if value != "nil" && values.len() == 1 => {
                Some(format!("func(error) error {{ return nil }}({value})"))
            }
            _ if listed(NUMBERS, kind) => Some(format!("{kind}({value}) ^ 1")),
            _ if kind.starts_with("[]") => {
                Some(format!("func(v {kind}) {kind} {{ return append(v, make({kind}, 1)...) }}({value})"))
            }
            _ if kind.starts_with("map[") && value != "nil" => {
                Some(format!("func({kind}) {kind} {{ return {kind}{{}} }}({value})"))
            }
            _ => None,
        }
    }
}

/// The comments of an example from `Output:` on.
fn is_expected_output(node: Node<'_>) -> bool {
    let opens = |comment: Node<'_>| {
        let words = comment.text().trim_start_matches(['/', '*', ' ', '\t', '\n']).to_ascii_lowercase();
        words.starts_with("output:") || words.starts_with("unordered output:")
    };
    let is_in_example =
        || node.enclosing_function().is_some_and(|function| function.field_text("name").starts_with("Example"));
    let run =
        || std::iter::successors(Some(node), |comment| comment.previous()).take_while(|before| before.is("comment"));
    node.is("comment") && node.source.path().ends_with("_test.go") && is_in_example() && run().any(opens)
}

/// Through testify where the test uses it.
fn failure(test: &TestSyntax<'_>, context: &str) -> String {
    let imitate = |call: Call<'_>| {
        let is_testify = listed("assert require", call.receiver()) && call.arguments.first()?.text() == context;
        let arguments = look_up(&FAILING_ARGUMENTS, call.name()).filter(|_| is_testify)?;
        Some(format!("{}({context}, {arguments})", call.callee))
    };
    test.calls().find_map(imitate).unwrap_or_else(|| format!("{context}.Error(ONE)"))
}

fn result_types(function: Node<'_>) -> Vec<&str> {
    let Some(result) = function.field("result") else { return Vec::new() };
    if !result.is("parameter_list") {
        return vec![result.text()];
    }
    // `(low, high int)` is two results.
    result
        .parts()
        .into_iter()
        .flat_map(|part| vec![part.field_text("type"); part.fields("name").len().max(1)])
        .collect()
}
