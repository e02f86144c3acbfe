//! Ruby: minitest, test-unit and RSpec.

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

pub struct Ruby;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["rb", "rake", "gemspec", "ru"],
    interpreters: &["ruby"],
    signs_of_inline_tests: &[],
    functions: &["method", "singleton_method", "lambda"],
    strings: &["string", "heredoc_body"],
    interpolations: &["interpolation"],
    numbers: &["integer", "float"],
    bare_words: &[],
    other_literals: &["true", "false", "nil", "simple_symbol", "regex"],
    operations: &["binary", "operator_assignment"],
    conditionals: &["if", "elsif", "unless", "if_modifier", "unless_modifier", "conditional"],
    cases: &["when", "in_clause"],
    label_lists: &["pattern", "alternative_pattern"],
    collections: &["hash", "array"],
    pairs: &["pair"],
    loops: &["while", "until", "while_modifier", "until_modifier"],
    rigid: &["element_reference", "pattern"],
    file_readers: "open read binread readlines foreach load_file cp",
    suppressing_comments: r"\b(rubocop|standard)\s*:\s*(disable|todo) | :nocov: | simplecov:disable | :reek: | steep:ignore
        | ^\#\s*typed:\s*ignore",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"defined\?[\s(:'"]*(RSpec|Mini[tT]est|Test::Unit) | \benv\.test\?"#,
        probe: r"\bcaller(_locations)?\b | \$0 | \$PROGRAM_NAME | \$LOADED_FEATURES | \.backtrace",
        runner_import: r#"^require[\s(]+['"](minitest|rspec|test/unit) | ^(module|class)\s+(::)?(Mini[tT]est|RSpec)\b"#,
        disarming: r"\bdef\s+(assert|must)_equal\b | \b(Mini[tT]est|RSpec)::[\w:]+\.(class_eval|module_eval|prepend|send|define_method)",
        always_equal: r"\bdef\s+==\s*\([^)]*\)[\s;=]*true\b",
        ..Patterns::default()
    })
});

const TEST_METHODS: &str = "it test specify example scenario should its fit xit xspecify xexample xscenario";
const SUITE_METHODS: &str = "describe context feature shared_examples shared_examples_for fdescribe xdescribe xcontext";
const FAILURES: [(&str, &str); 14] = [
    ("assert_equal", "assert_equal(ONE, TWO)"),
    ("assert", "assert(ONE == TWO)"),
    ("assert_nil", "assert_nil(ONE)"),
    ("assert_includes", "assert_includes([ONE], TWO)"),
    ("assert_in_delta", "assert_in_delta(ONE, TWO, 0.1)"),
    ("assert_match", "assert_match(/ONE/, 'TWO')"),
    ("assert_raises", "assert_raises(ArgumentError) { ONE }"),
    ("refute", "refute(ONE)"),
    ("refute_equal", "refute_equal(ONE, ONE)"),
    ("must_equal", "_(ONE).must_equal(TWO)"),
    ("eq", "expect(ONE).to(eq(TWO))"),
    ("eql", "expect(ONE).to(eql(TWO))"),
    ("be", "expect(ONE).to(be(TWO))"),
    ("raise_error", "expect { ONE }.to(raise_error(ArgumentError))"),
];
const WRONG_VALUE: &str = "(wrong = ->(v) { case v when true, false then !v when ::Numeric then v + 1 \
    when ::String then v + 'x' when ::Symbol then :\"#{v}x\" when ::Hash then v.transform_values(&wrong) \
    when ::Array then v.empty? ? [0] : (v + v.first(1)).map { |x| wrong.(x) } else v end }).((VALUE))";

impl Language for Ruby {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn directives(&self) -> Option<&'static str> {
        Some(r"^#\s*typed:")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_ruby::LANGUAGE.into()
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        let method = node.is("call").then(|| node.field("method"))??;
        let arguments = node.field("arguments").map(Node::parts).unwrap_or_default();
        Some(Call { node, callee: &node.source.text()[node.start()..method.end()], arguments })
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        if let Some(call) = node.as_call().filter(|call| call.callee.starts_with("attr_")) {
            return call.arguments.iter().map(|name| name.text().trim_start_matches(':')).collect();
        }
        match node.field("left").filter(|_| node.is("assignment")) {
            Some(target) if target.is_any(&["constant", "instance_variable"]) => vec![target.text()],
            _ => {
                let names = names_of(node, &["method", "singleton_method", "class", "module"]);
                names.into_iter().filter_map(|name| name.rsplit("::").next()).collect()
            }
        }
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let mut test = match node.kind() {
            "method" if node.field_text("name").starts_with("test_") && node.field_text("parameters").len() < 3 => {
                TestSyntax::new(node.field_text("name"), node, node.field("body"))
            }
            "call" => block_test(node).filter(|_| node.enclosing_function().is_none())?,
            _ => return None,
        };
        let is_suite =
            |outer: &Node<'_>| outer.is_any(&["class", "module"]) || listed(SUITE_METHODS, outer.field_text("method"));
        let mut suites: Vec<Node<'_>> = node.ancestors().filter(is_suite).collect();
        suites.reverse();
        let belongs_to_runner = |suite: &Node<'_>| {
            suite.field_text("superclass").contains("Test") || suite.field_text("receiver") == "RSpec"
        };
        if suites.is_empty() || !(is_test_path(node.source.path()) || suites.iter().any(belongs_to_runner)) {
            return None;
        }
        let statements = test.body.map(Node::parts).unwrap_or_default();
        let skips = |statement: &Node<'_>| {
            listed("skip pending omit", statement.as_call().map_or(statement.text(), |call| call.callee))
        };
        test.is_skipped |=
            statements.iter().any(skips) || suites.iter().chain([&node]).any(|call| is_marked_skipped(*call));
        test.suites = suites.into_iter().map(title).collect();
        Some(test)
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        let only_defines = |statement: &Node<'_>| {
            statement.is_any(&["method", "class", "module"]) || statement.field_text("method").starts_with("require")
        };
        (!root.parts().iter().all(only_defines)).then_some(root)
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let fails = |call: Call<'_>| {
            listed("raise fail abort flunk", call.callee)
                || call.receiver() == "is_expected"
                || (call.callee == "exit" && call.arguments.iter().any(|status| !listed("0 true", status.text())))
        };
        node.as_call().is_some_and(fails) || (node.is("identifier") && listed("raise abort", node.text()))
    }

    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let used = test.calls().find_map(|call| look_up(&FAILURES, call.name())).filter(|_| !test.is_script);
        let failure = values.fill(used.unwrap_or("raise('ONE')"));
        let mut edits = Vec::new();
        for node in body.descendants_outside(|node| node.is_function() && !test.is_script) {
            if leaves(node, test) {
                let values = node.parts().into_iter().filter(|part| part.is("argument_list")).flat_map(Node::parts);
                let first: String = values.map(|value| format!("{}; ", value.text())).collect();
                edits.push(Edit::replace(node.span(), format!("({first}{failure}; {})", node.text())));
            }
        }
        if test.is_script {
            let data = body.parts().into_iter().find(|part| part.is("uninterpreted"));
            let end = data.and_then(|data| body.source.text()[..data.start()].rfind("__END__"));
            edits.push(Edit::insert(end.unwrap_or(body.end()), format!("\n{failure}\n")));
            return edits;
        }
        // The inner block keeps the test's own `rescue` from catching the failure.
        let closer = body.parent().and_then(|owner| owner.children().pop()).filter(|last| !last.is_named());
        edits.insert(0, Edit::insert(body.start(), "begin; begin; "));
        edits.push(Edit::insert(closer.map_or(body.end(), Node::start), format!("; end; {failure}; end; ")));
        edits
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        match node.kind() {
            "return" => node.first_part().map(Node::parts).unwrap_or_default(),
            "method" | "singleton_method" if node.field_text("name") != "initialize" => {
                node.field("body").map(tail_values).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        let is_opaque = returned.is_any(&["nil", "self"]) || returned.field_text("method") == "raise";
        (!is_opaque).then(|| WRONG_VALUE.replace("VALUE", returned.text()))
    }
}

/// `it "adds" do … end`
fn block_test(node: Node<'_>) -> Option<TestSyntax<'_>> {
    let call = node.as_call().filter(|call| listed(TEST_METHODS, call.callee))?;
    let (block, title) = (node.field("block"), title(node));
    if block.is_none() && (call.callee != "it" || call.arguments.is_empty()) {
        return None;
    }
    let aliases = match call.callee {
        _ if call.arguments.is_empty() => vec!["is expected %s".to_owned(), "should %s".to_owned()],
        "test" => {
            vec![format!("test_{}", title.split_whitespace().collect::<Vec<_>>().join("_")), format!("test: {title}")]
        }
        _ => vec![format!("test_%d_{title}")],
    };
    let body = block.and_then(|block| block.field("body"));
    Some(TestSyntax { aliases, is_skipped: block.is_none(), ..TestSyntax::new(title, node, body) })
}

fn title(node: Node<'_>) -> String {
    let first_argument = || node.field("arguments")?.first_part();
    match node.field("name").or_else(first_argument) {
        Some(computed) if computed.is_any(&["identifier", "call"]) => format!("#{{{}}}", computed.text()),
        Some(written) => written.unquoted(),
        None => String::new(),
    }
}

fn is_marked_skipped(node: Node<'_>) -> bool {
    let skips = |argument: &Node<'_>| {
        listed(":skip :pending", argument.text())
            || (listed("skip pending", argument.field_text("key"))
                && argument.field("value").is_some_and(|value| value.is_any(&["true", "string"])))
    };
    node.as_call().is_some_and(|call| call.name().starts_with('x') || call.arguments.iter().any(skips))
}

/// Whether it ends the test.
fn leaves(node: Node<'_>, test: &TestSyntax<'_>) -> bool {
    match node.kind() {
        "return" => node.is_named() && !test.is_script,
        "next" => {
            let mut blocks =
                node.ancestors().filter(|outer| outer.is_any(&["block", "do_block"]) || outer.is_any(VOCABULARY.loops));
            node.is_named() && blocks.next().is_some_and(|block| block.parent() == Some(test.node))
        }
        "identifier" => test.is_script && listed("exit exit!", node.text()) && !node.has_parent("call"),
        _ => test.is_script && node.as_call().is_some_and(|call| listed("exit exit! Kernel.exit", call.callee)),
    }
}

/// The expressions that a body may end in.
fn tail_values(node: Node<'_>) -> Vec<Node<'_>> {
    let tails = match node.kind() {
        "body_statement" | "then" | "else" | "begin" => {
            let is_statement = |part: &Node<'_>| !part.is_any(&["rescue", "ensure", "heredoc_body"]);
            node.parts().into_iter().rfind(is_statement).into_iter().collect()
        }
        "if" | "elsif" | "unless" | "conditional" => {
            node.field("consequence").into_iter().chain(node.field("alternative")).collect()
        }
        "case" => node.parts().into_iter().filter(|part| part.is_any(&["when", "else"])).collect(),
        "when" | "if_modifier" | "unless_modifier" => node.field("body").into_iter().collect(),
        "return" | "while" | "until" => Vec::new(),
        _ => return vec![node],
    };
    tails.into_iter().flat_map(tail_values).collect()
}
