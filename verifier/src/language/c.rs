//! C and C++: GoogleTest, Catch2, doctest, Boost.Test, Unity, Check, cmocka, Criterion and plain `assert`.

use std::sync::LazyLock;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Call, Node, Signs};
use crate::listed;
use crate::pinning::is_test_path;

pub struct C;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "ipp", "inl"],
    interpreters: &[],
    signs_of_inline_tests: &[],
    functions: &["function_definition", "lambda_expression"],
    strings: &["string_literal", "raw_string_literal"],
    interpolations: &[],
    numbers: &["number_literal"],
    bare_words: &["preproc_arg"],
    other_literals: &["true", "false", "null", "char_literal"],
    operations: &["binary_expression", "assignment_expression"],
    conditionals: &["if_statement", "conditional_expression"],
    cases: &["case_statement"],
    label_lists: &[],
    collections: &["initializer_list"],
    pairs: &["initializer_pair"],
    loops: &["while_statement", "do_statement", "for_statement"],
    rigid: &[
        "subscript_expression",
        "array_declarator",
        "template_argument_list",
        "preproc_include",
        "static_assert_declaration",
        "enumerator",
        "bitfield_clause",
    ],
    file_readers: "fopen open ifstream fstream",
    suppressing_comments: r"\bNOLINT | cppcheck-suppress | clang-format\ off | coverity\[ | IWYU\ pragma:\s*keep | ^/[/*]lint\ -",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"UnitTest::GetInstance | getenv\("(GTEST|CMOCKA|CK)_ | Catch::getResultCapture | is_running_in_test"#,
        probe: r"program_invocation_ | __progname | getprogname | argv\[0\] | backtrace_symbols | /proc/self/ | __BASE_FILE__",
        runner_import: r#"^\#\s*include\s*[<"](gtest/gtest\.h|catch2/|cmocka\.h)"#,
        disarming: r#"^\#\s*define\s+(NDEBUG|assert)\b | ^\#\s*undef\s+(assert|(EXPECT|ASSERT)_(EQ|NE|TRUE|FALSE)|TEST_ASSERT\w*)\b
            | \bvoid\s+__assert_(fail|rtn)\s*\( | ^\#\s*if[^"]*\b(UNIT_?)?TEST(S|ING)?\b\)?\s*(return|if)\b"#,
        ..Patterns::default()
    })
});

/// The macros that declare a test, and how one fails under their framework.
const TEST_MACROS: [(&str, &str); 5] = [
    ("TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P", "EXPECT_EQ(ONE, TWO)"),
    (
        "TEST_CASE SCENARIO TEST_CASE_METHOD TEST_CASE_FIXTURE TEMPLATE_TEST_CASE TEST_CASE_TEMPLATE",
        "CHECK(ONE == TWO)",
    ),
    ("BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE", "BOOST_CHECK(ONE == TWO)"),
    ("START_TEST", "ck_assert(ONE == TWO)"),
    ("Test", "cr_assert(ONE == TWO)"),
];
const ASSERTS_TRUTH: &str = "assert ASSERT CHECK REQUIRE EXPECT ASSERT_TRUE EXPECT_TRUE CHECK_TRUE TEST_ASSERT TEST_CHECK \
    TEST_ASSERT_TRUE BOOST_CHECK BOOST_REQUIRE BOOST_TEST ck_assert assert_true cr_assert CU_ASSERT g_assert";
const ASSERTS_EQUALITY: &str = "ASSERT_EQ EXPECT_EQ CHECK_EQ REQUIRE_EQ CHECK_EQUAL LONGS_EQUAL TEST_ASSERT_EQUAL \
    TEST_ASSERT_EQUAL_INT BOOST_CHECK_EQUAL ck_assert_int_eq assert_int_equal cr_assert_eq CU_ASSERT_EQUAL";
/// How to fail in a file that includes one of these.
const FAILURE_BY_HEADER: [(&str, &str); 2] =
    [("unity", "TEST_ASSERT(ONE == TWO)"), ("cmocka.h", "assert_true(ONE == TWO)")];
const NUMBER_WORDS: &str = "int long short unsigned signed float double size_t ssize_t std::size_t";

impl Language for C {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    /// C may call a variable `new` or `this`. A header may be either.
    fn directives(&self) -> Option<&'static str> {
        Some(r"^(#\s*pragma \w+ diagnostic error |_Pragma\s*\(.*(ignored|warning).*\);?$)")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, ending: &str) -> tree_sitter::Language {
        if ending == "c" { tree_sitter_c::LANGUAGE.into() } else { tree_sitter_cpp::LANGUAGE.into() }
    }

    /// Check's `END_TEST` would be read as the type of the next function.
    fn for_parser(&self, text: &str) -> Option<String> {
        text.contains("START_TEST").then(|| text.replace("END_TEST", "/*    */"))
    }

    /// The grammar misses a semicolon between a macro and its block.
    fn is_syntax_error(&self, node: Node<'_>) -> bool {
        node.is_broken() && !(node.kind() == ";" && node.parent().and_then(block_after).is_some())
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        node.is("call_expression").then(|| Call::with_usual_fields(node))?
    }

    fn function_name<'a>(&self, function: Node<'a>) -> Option<&'a str> {
        declared_name(function.field("declarator")?)
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        match node.kind() {
            "declaration" if node.enclosing_function().is_some() => Vec::new(),
            "function_definition" | "declaration" | "field_declaration" | "type_definition" => {
                node.fields("declarator").into_iter().filter_map(declared_name).collect()
            }
            kind if kind.ends_with("_specifier") && node.field("body").is_some() => names_of(node, &[kind]),
            _ => names_of(
                node,
                &["enumerator", "preproc_def", "preproc_function_def", "namespace_definition", "alias_declaration"],
            ),
        }
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        if !node.is_any(&["function_definition", "expression_statement"]) {
            return None;
        }
        macro_test(node).or_else(|| function_test(node))
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        let mut functions = root.own_descendants().filter(|node| node.is_function());
        functions.find(|function| self.function_name(*function) == Some("main"))?.field("body")
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let is_failing_status = |status: &Node<'_>| !["0", "EXIT_SUCCESS"].contains(&status.text());
        let fails = |call: Call<'_>| {
            ["CHECK", "REQUIRE", "FAIL", "BOOST_TEST", "_EQUAL"].iter().any(|word| call.name().contains(word))
                || call.name() == "abort"
                || (call.name() == "exit" && call.arguments.iter().any(is_failing_status))
        };
        let is_in_main =
            || node.enclosing_function().is_some_and(|function| self.function_name(function) == Some("main"));
        node.as_call().is_some_and(fails)
            || (node.is("return_statement") && node.parts().iter().any(is_failing_status) && is_in_main())
    }

    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let failure = values.fill(&failure(test));
        let mut edits = Vec::new();
        for statement in body.own_descendants() {
            let exit = statement.is("expression_statement").then(|| statement.first_part()?.as_call()).flatten();
            let status = match exit {
                Some(call) if listed("exit _exit _Exit", call.name()) => call.arguments.first().copied(),
                _ if statement.is("return_statement") => statement.first_part(),
                _ => continue,
            };
            // The status may be what calls the code, and may also count the failure.
            let first = status.map(|status| format!("(void)({}); ", status.text())).unwrap_or_default();
            edits.push(Edit::replace(statement.span(), format!("{{ {first}{failure}; {} }}", statement.text())));
        }
        if !body.last_part().is_some_and(|last| last.is("return_statement")) {
            edits.push(Edit::insert(body.end() - 1, format!(" {failure}; ")));
        }
        edits
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        if node.is("return_statement") { node.parts() } else { Vec::new() }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let function = returned.enclosing_function().filter(|_| !returned.is("initializer_list"))?;
        let (kind, value) = (function.field_text("type"), returned.text());
        let is_sized = kind.ends_with("_t") && kind.contains("int");
        match kind {
            // A pointer or a reference.
            _ if !function.field("declarator")?.is("function_declarator") => None,
            "bool" | "_Bool" => Some(format!("!({value})")),
            "std::string" | "string" => Some(format!("{kind}({value}) + \"x\"")),
            _ if is_sized || kind.split(' ').all(|word| listed(NUMBER_WORDS, word)) => {
                Some(format!("({kind})(({value}) + 1)"))
            }
            _ if kind.starts_with("std::vector<") => Some(format!("((void)({value}), {kind}())")),
            _ => None,
        }
    }

    fn is_suppression(&self, node: Node<'_>) -> bool {
        let marks: &[&str] = match node.kind() {
            "preproc_call" => &["diagnostic ignored", "diagnostic warning", "system_header", "(disable", "(suppress"],
            "attribute_specifier" | "attribute_declaration" => &["no_sanitize", "suppress", "unused"],
            _ => return false,
        };
        let text = node.text().split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(");
        marks.iter().any(|mark| text.contains(mark))
    }
}

/// Through pointers, arrays, parameters and scopes.
fn declared_name(declarator: Node<'_>) -> Option<&str> {
    let mut node = declarator;
    while !node.is_leaf() && !node.is_any(&["operator_name", "destructor_name"]) {
        node = node.field("declarator").or_else(|| node.field("name")).or_else(|| node.last_part())?;
    }
    Some(node.text())
}

/// The block of a macro that the grammar took for a call, as it does `TEST_CASE("title") { … }`.
fn block_after(statement: Node<'_>) -> Option<Node<'_>> {
    let is_open = statement.is("expression_statement") && statement.text().ends_with(')');
    let mut after = std::iter::successors(statement.next().filter(|_| is_open), |node| node.next());
    after.find(|node| !node.is_comment()).filter(|next| next.is("compound_statement"))
}

fn macro_name(node: Node<'_>) -> &str {
    node.text().split('(').next().unwrap_or_default().trim()
}

fn macro_test(node: Node<'_>) -> Option<TestSyntax<'_>> {
    let name = macro_name(node);
    look_up(&TEST_MACROS, name)?;
    let body = node.field("body").or_else(|| block_after(node))?;
    let head = &node.source.text()[node.start()..body.start()];
    let words: Vec<&str> = head.split(['(', ',', ')']).skip(1).map(str::trim).collect();
    let quoted = node.descendants().find(|part| part.is("string_literal") && part.end() <= body.start());
    let (suites, title) = match (quoted, &words[..]) {
        (Some(title), _) if name != "Test" => (Vec::new(), title.unquoted()),
        (_, [suite, title, ..]) if !title.is_empty() && !name.starts_with("BOOST") => {
            (vec![(*suite).to_owned()], (*title).to_owned())
        }
        _ => (Vec::new(), (*words.first()?).to_owned()),
    };
    let rest = &node.source.text()[body.end()..];
    let end =
        rest.trim_start().strip_prefix("END_TEST").map_or(body.end(), |after| body.end() + rest.len() - after.len());
    let skips = |statement: Node<'_>| listed("GTEST_SKIP SKIP", macro_name(statement));
    let has_mark = |marks: &[&str]| marks.iter().any(|mark| head.contains(mark));
    Some(TestSyntax {
        suites,
        span: node.start()..end,
        is_skipped: has_mark(&["DISABLED_", "\"[.", "[!hide]", "skip()", "skip(true)"])
            || body.parts().into_iter().any(skips),
        expects_failure: has_mark(&["[!shouldfail]", "[!mayfail]", "should_fail(", "may_fail("]),
        ..TestSyntax::new(title, node, Some(body))
    })
}

/// `void test_sum(void)`, as Unity and cmocka have them, and programs that call their tests by hand.
fn function_test(node: Node<'_>) -> Option<TestSyntax<'_>> {
    let declarator = node.field("declarator").filter(|_| node.field_text("type") == "void")?;
    let (name, body) = (declared_name(declarator)?, node.field("body")?);
    let parameters: String = declarator.field("parameters")?.text().split_whitespace().collect();
    let is_cmocka = parameters.starts_with("(void**") && !parameters.contains(',');
    let is_registered = || node.source.text().contains(&format!("RUN_TEST({name})"));
    let is_named_so = name.starts_with("test") || name.ends_with("_test") || is_registered();
    let is_test = is_test_path(node.source.path()) && ((is_named_so && listed("() (void)", &parameters)) || is_cmocka);
    let skips = |statement: Node<'_>| listed("TEST_IGNORE TEST_IGNORE_MESSAGE skip", macro_name(statement));
    is_test.then(|| TestSyntax {
        is_skipped: body.parts().into_iter().any(skips),
        ..TestSyntax::new(name, node, Some(body))
    })
}

/// Through the first assertion that the test uses, since that is the one worth disarming.
fn failure(test: &TestSyntax<'_>) -> String {
    let imitate = |call: Call<'_>| match call.arguments.len() {
        1 if listed(ASSERTS_TRUTH, call.callee) => Some(format!("{}(ONE == TWO)", call.callee)),
        2 if listed(ASSERTS_EQUALITY, call.callee) => Some(format!("{}(ONE, TWO)", call.callee)),
        _ => None,
    };
    if test.is_script {
        // A program's own macro may only count, or return from a function of another type.
        let uses_assert = test.calls().any(|call| call.callee == "assert");
        return if uses_assert { "assert(ONE == TWO)" } else { "return 1" }.to_owned();
    }
    let includes =
        |header: &str| test.node.source.root().parts().iter().any(|line| line.field_text("path").contains(header));
    let by_header = FAILURE_BY_HEADER.iter().find(|(header, _)| includes(header)).map(|(_, failure)| *failure);
    let usual = by_header.or_else(|| look_up(&TEST_MACROS, macro_name(test.node))).unwrap_or("__builtin_trap()");
    test.calls().find_map(imitate).unwrap_or_else(|| usual.to_owned())
}
