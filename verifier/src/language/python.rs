//! Python: unittest and pytest.

use std::sync::LazyLock;

use jeden_contracts::text::without_bom;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::item::Purpose;
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Branch, Call, Example, Item, Node, Signs};
use crate::pinning::is_test_path;
use crate::tree::file_name;

pub struct Python;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["py", "pyi", "pyw"],
    interpreters: &["python", "pypy"],
    signs_of_inline_tests: &["test_", "TestCase", ">>> "],
    functions: &["function_definition", "lambda"],
    strings: &["string"],
    interpolations: &["interpolation"],
    numbers: &["integer", "float"],
    bare_words: &[],
    other_literals: &["true", "false", "none"],
    operations: &["binary_operator", "comparison_operator", "boolean_operator", "augmented_assignment"],
    conditionals: &["if_statement", "elif_clause"],
    cases: &["case_clause"],
    label_lists: &["case_pattern", "union_pattern"],
    collections: &["dictionary", "list", "tuple", "set"],
    pairs: &["pair"],
    loops: &["while_statement"],
    rigid: &["subscript", "type", "decorator", "case_pattern", "raise_statement", "assert_statement"],
    file_readers: "open read_text read_bytes copyfile copy loadtxt read_csv getline",
    suppressing_comments: r"(?i:\#\s*(ruff:\s*|flake8:\s*)?noqa) | \b(type|pyright|ty|pyrefly):\s*ignore | \bpyre-(ignore|fixme)
        | \bpyright:\s*(basic|\w+\s*=\s*(false|none)) | \bmypy:\s*(ignore|disable|allow|no-) | \bruff:\s*(disable|ignore)
        | \b(pylint|pytype):\s*(disable|skip-file) | \b(fmt|yapf|isort|autopep8):\s*(off|skip|disable)
        | (?i:pragma:?\s*no\s*(cover|branch))",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r"_called_from_test",
        probe: r"inspect\.(stack|currentframe|getouterframes) | _getframe | f_back | (extract|format)_stack
            | \bsys\b.*\bmodules\b | \bstack\(\) | currentframe\( | argv\[0\]",
        runner_import: r#"^(import|from)\s+([\w.]+,\s*)*(unittest|_?pytest)\b | (__import__|import_module)\(['"](unittest|_?pytest)"#,
        disarming: r"TestCase\.\w+\s*=[^=] | setattr\([\w.]*TestCase\b",
        always_equal: r"def\ __eq__\([^)]*\)[^:]*:\s*return\ (True|1)\b | __eq__\W+lambda[^:]*:\s*True\b",
        ..Patterns::default()
    })
});

/// The arguments with which each of unittest's assertions fails.
const FAILING_ARGUMENTS: [(&str, &str); 13] = [
    ("assertEqual assertEquals assertAlmostEqual assertIs assertGreater assertGreaterEqual", "ONE, TWO"),
    ("assertNotEqual assertNotAlmostEqual assertLess", "ONE, ONE"),
    ("assertLessEqual", "TWO, ONE"),
    ("assertListEqual assertSequenceEqual assertCountEqual", "[ONE], [TWO]"),
    ("assertDictEqual", "{ONE: ONE}, {ONE: TWO}"),
    ("assertIn", "ONE, [TWO]"),
    ("assertNotIn", "ONE, [ONE]"),
    ("assertTrue", "ONE == TWO"),
    ("assertFalse assertIsNone", "ONE"),
    ("assertIsNotNone", "None"),
    ("assertIsInstance", "ONE, ValueError"),
    ("assertRaises", "ValueError, lambda: ONE"),
    ("assertRegex assertMultiLineEqual", "'ONE', 'TWO'"),
];
const EXITS: [&str; 5] = ["sys.exit", "exit", "quit", "os._exit", "SystemExit"];
/// It names no builtin, since the function may have a variable called `list` or `type`.
const WRONG_VALUE: &str = "(lambda wrong, value: wrong(wrong, value))(lambda wrong, v: {\
    'bool': lambda: not v, 'str': lambda: v + 'x', 'bytes': lambda: v + b'x', 'set': lambda: v ^ {-1}, \
    'list': lambda: [wrong(wrong, x) for x in v + v[:1]] or [0], 'tuple': lambda: (*[wrong(wrong, x) for x in v],), \
    'dict': lambda: {k: wrong(wrong, x) for k, x in v.items()} or {0: 0}, \
    **{name: lambda: v + 1 for name in ('int', 'float', 'complex', 'Decimal', 'Fraction', 'float64', 'int64')}\
    }.get(v.__class__.__name__, lambda: v)(), (VALUE))";

impl Language for Python {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn directives(&self) -> Option<&'static str> {
        Some(r"^#\s*(pyright|mypy):")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_python::LANGUAGE.into()
    }

    fn is_comment(&self, node: Node<'_>) -> bool {
        node.is("comment") || is_docstring(node)
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        node.is("call").then(|| Call::with_usual_fields(node))?
    }

    fn branch<'a>(&self, node: Node<'a>) -> Option<Branch<'a>> {
        if !node.is("conditional_expression") {
            return Branch::usual(node);
        }
        let [outcome, condition, otherwise] = node.parts()[..] else { return None };
        Some(Branch::conditional(condition, outcome, Some(otherwise)))
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        match node.field("left").filter(|_| node.is("assignment")) {
            Some(target) if target.field_text("object") == "self" => vec![target.field_text("attribute")],
            Some(target) if target.is("identifier") && node.enclosing_function().is_none() => vec![target.text()],
            _ => names_of(node, &["function_definition", "class_definition"]),
        }
    }

    fn items(&self, root: Node<'_>) -> Vec<Item> {
        let item = |statement: Node<'_>| {
            let definition = statement.field("definition").unwrap_or(statement);
            let key = format!("{} {}", definition.kind(), definition.field("name")?.text());
            let purpose = if is_test_beside_code(definition) { Purpose::TestSupport } else { Purpose::Product };
            Some(Item { key, span: statement.span(), purpose, module: None })
        };
        root.parts().into_iter().filter_map(item).collect()
    }

    fn examples(&self, root: Node<'_>) -> Vec<Example> {
        let example = |docstring: Node<'_>| {
            let owner = docstring.ancestors().find_map(|outer| outer.field("name"));
            Example { subject: owner.map_or("", Node::text).to_owned(), span: docstring.span() }
        };
        root.descendants().filter(|node| is_docstring(*node) && node.text().contains(">>> ")).map(example).collect()
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let name = node.is("function_definition").then(|| node.field_text("name"))?;
        if !(name.starts_with("test") || name == "runTest") || node.enclosing_function().is_some() {
            return None;
        }
        let mut classes: Vec<Node<'_>> = node.ancestors().filter(|outer| outer.is("class_definition")).collect();
        classes.reverse();
        let path = node.source.path();
        let is_collected = match is_test_path(path) || file_name(path).starts_with("test") {
            true => classes.last().is_none_or(|class| may_hold_tests(*class)),
            false => is_test_beside_code(classes.first().copied().unwrap_or(node)),
        };
        let marks: Vec<&str> = classes.iter().copied().chain([node]).flat_map(decorators).collect();
        if !is_collected || marks.contains(&"fixture") {
            return None;
        }
        let body = node.field("body")?;
        let skips =
            |first: Node<'_>| ["self.skipTest(", "pytest.skip("].iter().any(|skip| first.text().starts_with(skip));
        Some(TestSyntax {
            suites: classes.iter().map(|class| class.field_text("name").to_owned()).collect(),
            // What `parameterized` and `ddt` make of it.
            aliases: marks
                .iter()
                .filter(|mark| ["expand", "data"].contains(mark))
                .map(|_| format!("{name}_%s"))
                .collect(),
            span: node.parent().filter(|outer| outer.is("decorated_definition")).unwrap_or(node).span(),
            is_skipped: marks.contains(&"skip") || body.parts().into_iter().any(skips),
            expects_failure: marks.contains(&"xfail") || marks.contains(&"expectedFailure"),
            ..TestSyntax::new(name, node, Some(body))
        })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        let hands_over = root.calls().any(|call| ["unittest.main", "pytest.main"].contains(&call.callee));
        let runs = root.own_descendants().any(|node| node.is_any(&["call", "assert_statement"]));
        (runs && !hands_over).then_some(root)
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let fails = |call: Call<'_>| {
            ["raises", "warns", "fail"].contains(&call.name())
                || (EXITS.contains(&call.callee) && call.arguments.iter().any(|status| status.text() != "0"))
        };
        node.is_any(&["assert_statement", "raise_statement"]) || node.as_call().is_some_and(fails)
    }

    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let failure = values.fill(&failure(body));
        let mut edits = Vec::new();
        for statement in body.descendants_outside(|node| node.is_function() && !test.is_script) {
            if statement.is("return_statement") && !test.is_script {
                edits.extend(fail_before_leaving(statement, statement.first_part(), "return outcome", &failure));
            } else if let Some(exit) = exit_call(statement) {
                let leave =
                    format!("{}{}(outcome)", if statement.is("raise_statement") { "raise " } else { "" }, exit.callee);
                edits.extend(fail_before_leaving(statement, exit.arguments.first().copied(), &leave, &failure));
            }
        }
        edits.extend(append(body, &failure));
        edits
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        if node.is("return_statement") { node.parts() } else { Vec::new() }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let is_opaque = returned.is_any(&["none", "lambda"]) || ["self", "NotImplemented"].contains(&returned.text());
        (!is_opaque).then(|| WRONG_VALUE.replace("VALUE", returned.text()))
    }

    fn negated(&self, condition: &str) -> String {
        format!("not ({condition})")
    }

    fn is_suppression(&self, node: Node<'_>) -> bool {
        node.is("decorator") && node.text().trim_end().ends_with("no_type_check")
    }
}

/// Any string that stands alone as a statement.
fn is_docstring(node: Node<'_>) -> bool {
    node.is("expression_statement") && matches!(node.parts()[..], [only] if only.is("string") && only.is_literal())
}

/// The last word of each decorator's name.
fn decorators(definition: Node<'_>) -> Vec<&str> {
    let decorated = definition.parent().filter(|outer| outer.is("decorated_definition"));
    let marks = decorated.into_iter().flat_map(Node::parts).filter(|part| part.is("decorator"));
    marks.filter_map(|mark| mark.text().split('(').next()?.rsplit(['.', '@']).next()).map(str::trim).collect()
}

/// A fake in a test file may well have a method called `test_connection`.
fn may_hold_tests(class: Node<'_>) -> bool {
    let name = class.field_text("name");
    class.field("superclasses").is_some() || ["Test", "Mixin", "Base", "Case"].iter().any(|word| name.contains(word))
}

/// `def test_connection(host)` that asserts nothing is ordinary code.
fn is_test_beside_code(definition: Node<'_>) -> bool {
    if definition.is("class_definition") {
        let bases = definition.field("superclasses").map(Node::parts).unwrap_or_default();
        return bases.iter().any(|base| base.text().ends_with("TestCase"));
    }
    let asserts = |node: Node<'_>| {
        node.is("assert_statement")
            || node.as_call().is_some_and(|call| call.name() == "raises" || call.name().starts_with("assert"))
    };
    definition.is("function_definition")
        && definition.field_text("name").starts_with("test_")
        && definition.descendants().any(asserts)
}

/// Through the first assertion that the body uses, since that is the one worth disarming.
fn failure(body: Node<'_>) -> String {
    let imitate = |node: Node<'_>| {
        if node.is("assert_statement") {
            return Some("assert ONE == TWO".to_owned());
        }
        let call = node.as_call().filter(|call| call.receiver() == "self" && body.is("block"))?;
        Some(format!("self.{}({})", call.name(), look_up(&FAILING_ARGUMENTS, call.name())?))
    };
    body.descendants().find_map(imitate).unwrap_or_else(|| "raise AssertionError(ONE)".to_owned())
}

fn exit_call(statement: Node<'_>) -> Option<Call<'_>> {
    let call =
        statement.is_any(&["expression_statement", "raise_statement"]).then(|| statement.first_part()?.as_call())??;
    EXITS.contains(&call.callee).then_some(call)
}

/// The `value` that a statement leaves with may be what calls the code, so it is computed first.
fn fail_before_leaving(statement: Node<'_>, value: Option<Node<'_>>, leave: &str, failure: &str) -> Option<Edit> {
    Some(match value {
        Some(value) => Edit::replace(statement.span(), format!("outcome = ({}); {failure}; {leave}", value.text())),
        None => Edit::insert(statement.start(), format!("{failure}; ")),
    })
}

fn append(block: Node<'_>, statement: &str) -> Option<Edit> {
    let (first, last) = (block.first_part()?, block.last_part()?);
    let before = without_bom(block.source.text()[..first.start()].rsplit('\n').next()?);
    let shares_line_with_head = !before.trim().is_empty();
    Some(match shares_line_with_head {
        true => Edit::insert(last.end(), format!("; {statement}")),
        false => Edit::insert(block.end(), format!("\n{before}{statement}")),
    })
}
