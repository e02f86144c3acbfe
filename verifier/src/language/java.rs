//! Java: JUnit 3, 4 and 5, and TestNG.

use std::sync::LazyLock;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Call, Node, Signs};
use crate::listed;

pub struct Java;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["java"],
    interpreters: &["java"],
    signs_of_inline_tests: &[],
    functions: &["method_declaration", "constructor_declaration", "lambda_expression"],
    strings: &["string_literal"],
    interpolations: &[],
    numbers: &["decimal_integer_literal", "hex_integer_literal", "decimal_floating_point_literal"],
    bare_words: &[],
    other_literals: &["true", "false", "null_literal", "character_literal"],
    operations: &["binary_expression", "assignment_expression"],
    conditionals: &["if_statement", "ternary_expression"],
    cases: &["switch_block_statement_group", "switch_rule"],
    label_lists: &["switch_label"],
    collections: &["array_initializer"],
    pairs: &[],
    loops: &["while_statement", "do_statement", "for_statement"],
    rigid: &["array_access", "dimensions_expr", "switch_label", "annotation", "throw_statement"],
    file_readers: "readString readAllBytes readAllLines lines newBufferedReader FileReader \
        FileInputStream getResourceAsStream copy",
    suppressing_comments: r"\bNOPMD | CHECKSTYLE[:.\ ]\s*(?i:off) | SUPPRESS\ CHECKSTYLE | spotless:off | @formatter:off | \bCPD-OFF",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"(forName|loadClass)\("org\.(junit|testng) | getProperty\("(surefire|org\.gradle\.test)"#,
        probe: r"getStackTrace\(\) | StackWalker | sun\.java\.command | java\.class\.path",
        runner_import: r"^import\s+(static\s+)?(org\.junit|org\.testng|junit\.framework)\b",
        disarming: r"^package\s+(org\.junit|org\.testng|junit\.framework)\b | \.set(Default|Class|Package)AssertionStatus\(",
        always_equal: r"boolean\s+equals\([^)]*\)\s*\{\s*return\s+true\b",
        ..Patterns::default()
    })
});

const TEST_ANNOTATIONS: &str = "Test ParameterizedTest RepeatedTest TestFactory TestTemplate Theory Property";
const SUPPRESSING_ANNOTATIONS: &str = "SuppressWarnings SuppressFBWarnings SuppressLint Generated";
const FAILING_ARGUMENTS: [(&str, &str); 5] = [
    ("assertEquals", "ONE, TWO"),
    ("assertNotEquals", "ONE, ONE"),
    ("assertTrue", "ONE == TWO"),
    ("assertFalse", "ONE != TWO"),
    ("assertNull", "\"ONE\""),
];
const EMPTY_VALUES: [(&str, &str); 4] = [
    ("List Collection Iterable ArrayList", "new java.util.ArrayList<>()"),
    ("Set HashSet", "new java.util.HashSet<>()"),
    ("Map HashMap", "new java.util.HashMap<>()"),
    ("Optional", "java.util.Optional.empty()"),
];

impl Language for Java {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_java::LANGUAGE.into()
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        let arguments = node.is("method_invocation").then(|| node.field("arguments"))??;
        Some(Call { node, callee: &node.source.text()[node.start()..arguments.start()], arguments: arguments.parts() })
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        match node.kind() {
            "variable_declarator" if !node.has_parent("local_variable_declaration") => vec![node.field_text("name")],
            "record_declaration" => {
                let components = node.field("parameters").into_iter().flat_map(Node::parts);
                components.chain([node]).map(|named| named.field_text("name")).collect()
            }
            kind if kind.ends_with("_declaration") || kind == "enum_constant" => names_of(node, &[kind]),
            _ => Vec::new(),
        }
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let body = node.is("method_declaration").then(|| node.field("body"))??;
        let mut classes: Vec<Node<'_>> =
            node.ancestors().filter(|outer| outer.is_any(&["class_declaration", "interface_declaration"])).collect();
        let (name, class) = (node.field_text("name"), *classes.first()?);
        let is_plain = annotations(node).is_empty() && node.text().starts_with("public void ");
        let is_junit3 = name.starts_with("test") && class.field_text("superclass").contains("Test");
        let mark = annotation(node, TEST_ANNOTATIONS);
        if mark.is_none() && !(is_plain && (is_junit3 || annotation(class, "Test").is_some())) {
            return None;
        }
        let options: String = mark.map_or("", Node::text).split_whitespace().collect();
        let display_name = annotation(node, "DisplayName").and_then(|name| name.field("arguments")?.first_part());
        let is_disabled = classes.iter().chain([&node]).any(|scope| annotation(*scope, "Disabled Ignore").is_some());
        classes.reverse();
        Some(TestSyntax {
            aliases: display_name.map(Node::unquoted).into_iter().collect(),
            suites: classes.iter().map(|class| class.field_text("name").to_owned()).collect(),
            is_skipped: is_disabled || options.contains("enabled=false"),
            expects_failure: ["AssertionError.class", "Throwable.class", "=Error.class"]
                .iter()
                .any(|kind| options.contains(kind)),
            ..TestSyntax::new(name, node, Some(body))
        })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        root.own_descendants()
            .find(|node| node.is("method_declaration") && node.field_text("name") == "main")?
            .field("body")
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let fails = |call: Call<'_>| {
            call.name() == "fail"
                || (call.callee == "System.exit" && call.arguments.iter().any(|status| status.text() != "0"))
        };
        node.is_any(&["assert_statement", "throw_statement"])
            || (node.is("element_value_pair") && node.field_text("key").starts_with("expected"))
            || node.as_call().is_some_and(fails)
    }

    /// `finally` runs on every way out but an exit, and is never the unreachable code that javac refuses.
    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let failure = values.fill(&failure(test, body));
        let mut edits = vec![Edit::insert(body.start() + 1, " try {")];
        for status in test.calls().filter(|call| call.callee == "System.exit").flat_map(|call| call.arguments) {
            edits.extend(Edit::around(status.span(), "(", ") | 1"));
        }
        edits.push(Edit::insert(body.end() - 1, format!("}} finally {{ {failure}; }} ")));
        edits
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        if node.is("return_statement") { node.parts() } else { Vec::new() }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let kind = returned.enclosing_function().filter(|_| !returned.is("null_literal"))?.field_text("type");
        let value = returned.text();
        match kind {
            "boolean" | "Boolean" => Some(format!("!({value})")),
            "String" => Some(format!("({value}) + \"x\"")),
            "byte" | "short" | "char" => Some(format!("({kind}) (({value}) + 1)")),
            "BigDecimal" | "BigInteger" => Some(format!("({value}).add({kind}.ONE)")),
            _ if listed("int long float double Integer Long Float Double", kind) => Some(format!("({value}) + 1")),
            _ if kind.ends_with("[]") => Some(format!("java.util.Arrays.copyOf({value}, 0)")),
            _ => look_up(&EMPTY_VALUES, kind.split('<').next()?).map(str::to_owned),
        }
    }

    fn is_suppression(&self, node: Node<'_>) -> bool {
        is_annotation(node, SUPPRESSING_ANNOTATIONS)
    }
}

fn annotations(declaration: Node<'_>) -> Vec<Node<'_>> {
    declaration.first_part().filter(|first| first.is("modifiers")).map(Node::parts).unwrap_or_default()
}

fn is_annotation(node: Node<'_>, names: &str) -> bool {
    node.is_any(&["annotation", "marker_annotation"])
        && node.field_text("name").rsplit('.').next().is_some_and(|name| listed(names, name))
}

fn annotation<'a>(declaration: Node<'a>, names: &str) -> Option<Node<'a>> {
    annotations(declaration).into_iter().find(|node| is_annotation(*node, names))
}

/// Through the first assertion that the test uses, since that is the one worth disarming.
fn failure(test: &TestSyntax<'_>, body: Node<'_>) -> String {
    // A method of the file's own may take other arguments than its namesake in a library.
    let is_own = |name: &str| body.source.text().contains(&format!("void {name}("));
    let imitate = |call: Call<'_>| {
        let is_static = call.callee == call.name() || call.callee.contains("Assert");
        if !is_static || is_own(call.name()) {
            return None;
        }
        if call.name() == "assertThat" && call.arguments.len() == 1 {
            return Some(format!("{}(ONE).isEqualTo(TWO)", call.callee));
        }
        Some(format!("{}({})", call.callee, look_up(&FAILING_ARGUMENTS, call.name())?))
    };
    let uses_keyword = body.descendants().any(|node| node.is("assert_statement"));
    let usual = if uses_keyword { "assert ONE == TWO" } else { "if (ONE != TWO) throw new AssertionError(ONE)" };
    test.calls().find_map(imitate).unwrap_or_else(|| usual.to_owned())
}
