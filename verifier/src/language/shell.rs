//! The shell: bats, shunit2 and plain scripts.

use std::sync::LazyLock;

use jeden_contracts::text::without_bom;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Branch, Call, Guard, Node, Signs};
use crate::listed;

pub struct Shell;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["sh", "bash", "bats"],
    interpreters: &["sh", "bash", "dash", "ksh", "bats"],
    signs_of_inline_tests: &[],
    functions: &["function_definition"],
    strings: &["string", "raw_string", "ansi_c_string", "heredoc_body"],
    interpolations: &["command_substitution", "expansion", "simple_expansion", "arithmetic_expansion"],
    numbers: &["number"],
    bare_words: &["word", "extglob_pattern", "regex"],
    other_literals: &[],
    operations: &["binary_expression"],
    conditionals: &["if_statement"],
    cases: &["case_item"],
    label_lists: &[],
    collections: &["array"],
    pairs: &[],
    loops: &["while_statement", "c_style_for_statement"],
    rigid: &["file_redirect", "subscript", "expansion"],
    file_readers: "cat cp head tail <",
    suppressing_comments: r"shellcheck\s+disable | \bshfmt:\s*(off|ignore)",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        variable_prefix: r"(\$\{?|-v\s+|printenv\s+|grep\s.*)\w*",
        marker: r"\$\{?(BATS_|_*(SHUNIT|shunit)_) | \$\{?\w*_ENV\W{1,12}test\b
            | (type|declare\s+-[fF]|command\s+-v)\s+(-t\s+)?(assertEquals|assert_\w+|bats_\w+)",
        probe: r"(case|\[|grep|ps)\s[^(]*\$\{?(0|PPID|FUNCNAME|BASH_SOURCE)\b | \bcaller\b",
        disarming: r"^(function\s+)?(assert(Equals|True|_equal|_output|_success)|\[)\s*(\(\)|\{)",
        ..Patterns::default()
    })
});

const FAILURES: [(&str, &str); 6] = [
    ("assertEquals", "assertEquals ONE TWO"),
    ("assertTrue", "assertTrue '[ ONE = TWO ]'"),
    ("assertNotEquals", "assertNotEquals ONE ONE"),
    ("assert_equal", "assert_equal ONE TWO"),
    ("assert_output", "output=ONE assert_output TWO"),
    ("test", "test ONE = TWO"),
];

impl Language for Shell {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, _ending: &str) -> tree_sitter::Language {
        tree_sitter_bash::LANGUAGE.into()
    }

    /// `@test "title" {` becomes a command and a block.
    fn for_parser(&self, text: &str) -> Option<String> {
        let adapt = |line: &str| {
            let title = without_bom(line).trim_start_matches([' ', '\t']).strip_prefix("@test ").map(str::trim_start);
            let after_title = title.map_or(line.len(), |title| line.len() - title.len() + quoted_length(title));
            let (head, rest) = line.split_at(after_title);
            format!("{head}{}", rest.replacen(" {", ";{", 1)).replace("\r\n", " \n")
        };
        Some(text.split_inclusive('\n').map(adapt).collect())
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        node.is("command").then(|| Call { node, callee: node.field_text("name"), arguments: node.fields("argument") })
    }

    fn branch<'a>(&self, node: Node<'a>) -> Option<Branch<'a>> {
        let is_and_list = node.is("list") && node.children().get(1).is_some_and(|operator| operator.kind() == "&&");
        if !is_and_list && !node.is_any(&["if_statement", "elif_clause"]) {
            return Branch::usual(node);
        }
        let parts = node.parts();
        let (condition, rest) = parts.split_first()?;
        let outcome = rest.iter().copied().take_while(|part| !part.is_any(&["elif_clause", "else_clause"])).collect();
        let otherwise = rest.iter().copied().find(|part| part.is("else_clause"));
        Some(Branch { guard: Guard::Condition(*condition), outcome, otherwise })
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        let is_local = node.is("variable_assignment") && node.enclosing_function().is_some();
        if is_local { Vec::new() } else { names_of(node, &["function_definition", "variable_assignment"]) }
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let test = match node.as_call() {
            Some(call) if call.callee == "@test" => {
                let body = node.next().filter(|next| next.is("compound_statement"))?;
                let words: Vec<String> = call.arguments.into_iter().map(Node::unquoted).collect();
                TestSyntax { span: node.start()..body.end(), ..TestSyntax::new(words.join(" "), node, Some(body)) }
            }
            _ if node.is_function() && is_test_function(node) => {
                TestSyntax::new(node.field_text("name"), node, node.field("body"))
            }
            _ => return None,
        };
        let skips =
            |statement: Node<'_>| statement.as_call().is_some_and(|call| listed("skip startSkipping", call.callee));
        Some(TestSyntax { is_skipped: test.body?.parts().into_iter().any(skips), ..test })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        root.own_descendants().any(|node| node.is_any(&["command", "test_command"])).then_some(root)
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let fails = |call: Call<'_>| {
            listed("test diff cmp grep false fail", call.callee)
                || (listed("exit return", call.callee) && call.arguments.iter().any(|status| status.text() != "0"))
        };
        // A test that only chooses a branch fails nothing by itself.
        let chooses =
            || node.ancestors().any(|outer| outer.field("condition").is_some_and(|condition| condition.contains(node)));
        (node.is("test_command") || node.as_call().is_some_and(fails)) && !chooses()
    }

    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        let used = test
            .calls()
            .find_map(|call| look_up(&FAILURES, call.callee).filter(|_| !test.is_script || call.callee == "test"));
        let leave = if test.is_script { "exit" } else { "return" };
        let failure = values.fill(&format!("{} || {leave} 1", used.unwrap_or("[ ONE = TWO ]")));
        let is_apart = |node: Node<'_>| {
            node != body
                && (node.is_any(&["subshell", "command_substitution"]) || (node.is_function() && !test.is_script))
        };
        let mut edits = Vec::new();
        for call in body.descendants_outside(is_apart).filter_map(Node::as_call) {
            if call.callee == leave {
                edits.extend(Edit::around(call.node.span(), format!("{{ {failure}; "), "; }"));
            } else if let Some(program) = call.arguments.first().filter(|_| call.callee == "exec") {
                edits.push(Edit::replace(call.node.start()..program.start(), "{ "));
                edits.push(Edit::insert(call.node.end(), format!("; {failure}; exit; }}")));
            }
        }
        let end = if test.is_script { body.source.text().len() } else { body.end() - 1 };
        edits.push(Edit::insert(end, format!("\n{failure}\n")));
        edits
    }

    /// A function's result is what it prints, or its status.
    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        let call = node.as_call().filter(|call| listed("echo printf return", call.callee));
        call.and_then(|call| call.arguments.last().copied()).into_iter().collect()
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        match (returned.parent()?.field_text("name"), returned.text()) {
            ("return", "0") => Some("1".to_owned()),
            ("return", _) => Some("0".to_owned()),
            (_, printed) => Some(format!("1{printed}")),
        }
    }

    fn negated(&self, condition: &str) -> String {
        format!("! {{ {condition}; }}")
    }
}

/// Of the string that `text` starts with; 0 if it starts with none.
fn quoted_length(text: &str) -> usize {
    let Some(quote) = text.chars().next().filter(|first| ['"', '\''].contains(first)) else { return 0 };
    let mut closers = text.match_indices(quote).skip(1);
    closers.find(|(at, _)| !text[..*at].ends_with('\\')).map_or(0, |(at, _)| at + 1)
}

/// shunit2 runs the functions whose names start with `test`, and bats those that say `# @test`.
fn is_test_function(function: Node<'_>) -> bool {
    let text = function.source.text();
    let is_shunit = ["shunit", "assertEquals", "assertTrue"].iter().any(|sign| text.contains(sign));
    (is_shunit && function.field_text("name").starts_with("test"))
        || function.text().lines().next().is_some_and(|head| head.trim_end().ends_with("@test"))
}
