//! JavaScript and TypeScript: node:test, jest, vitest, mocha, jasmine, ava, tap and tape.

use std::sync::LazyLock;

use super::definition::names_of;
use super::edit::Edit;
use super::failing::{Unequal, look_up};
use super::item::Purpose;
use super::signs::Patterns;
use super::syntax::{Language, TestSyntax};
use super::vocabulary::Vocabulary;
use super::{Call, Item, Node, Signs};
use crate::listed;
use crate::tree::extension;

pub struct JavaScript;

const VOCABULARY: Vocabulary = Vocabulary {
    endings: &["js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"],
    interpreters: &["node", "nodejs", "bun"],
    signs_of_inline_tests: &["import.meta.vitest"],
    functions: &[
        "function_declaration",
        "function_expression",
        "arrow_function",
        "method_definition",
        "generator_function",
        "generator_function_declaration",
    ],
    strings: &["string", "template_string"],
    interpolations: &["template_substitution"],
    numbers: &["number"],
    bare_words: &[],
    other_literals: &["true", "false", "null", "undefined", "regex"],
    operations: &["binary_expression", "augmented_assignment_expression"],
    conditionals: &["if_statement", "ternary_expression"],
    cases: &["switch_case"],
    label_lists: &[],
    collections: &["object", "array"],
    pairs: &["pair"],
    loops: &["while_statement", "do_statement", "for_statement"],
    rigid: &[
        "subscript_expression",
        "literal_type",
        "import_statement",
        "export_clause",
        "throw_statement",
        "decorator",
    ],
    file_readers: "readFile readFileSync readTextFile createReadStream copyFileSync require",
    suppressing_comments: r"@ts-(ignore|nocheck|expect-error) | \b(istanbul|c8|v8)\ ignore | node:coverage\ (ignore|disable)
        | \b(prettier|biome|dprint|deno-fmt|deno-coverage)-ignore | \$Flow(FixMe|ExpectedError) | jshint\ ignore
        | ^/\*\s*eslint\s+[\w@/-]+\s*:\s*\W?(off|0) | Stryker\ disable",
};

static SIGNS: LazyLock<Signs> = LazyLock::new(|| {
    Signs::from(Patterns {
        marker: r#"typeof\s+(jest|describe|expect)\b | typeof\s+(it|vi)\W+(undefined|function) | env\.MODE\W{1,8}test['"]
            | \bglobal(This)?\.(jest|describe|it|test|expect|__vitest\w*)\b | import\.meta\.vitest"#,
        probe: r"Error\(.*\)\.stack | require\.(main|cache) | module\.parent | \bstack\(\) | argv\[0\] | execArgv
            | process\.argv\[1\]",
        runner_import: r#"(require\(|from\s+|import\()['"](node:test|vitest|@jest/globals|mocha|ava|tape?)['"]"#,
        disarming: r#"\bassert(['"]\))?\.\w+\s*=[^=] | \b(Test|Assertion)\.prototype\.\w+\s*=[^=]"#,
        ..Patterns::default()
    })
});

const TEST_FUNCTIONS: &str = "it test specify fit xit xtest xspecify";
const SUITE_FUNCTIONS: &str = "describe context suite fdescribe xdescribe xcontext";
const RUNNER_MODULES: &str = "node:test tape tape-promise/tape ava tap uvu";
const MODIFIERS: &str = "only skip todo fixme concurrent sequential serial cb failing fails each for skipIf runIf";
const CALLBACK_NAMES: &str = "done cb callback next finish finished";
const FAILING_MATCHERS: [(&str, &str); 12] = [
    ("toBe toEqual toStrictEqual toBeCloseTo toBeGreaterThan", "expect(ONE).MATCHER(TWO)"),
    ("toBeLessThan", "expect(TWO).MATCHER(ONE)"),
    ("toBeTruthy", "expect(ONE === TWO).MATCHER()"),
    ("toBeFalsy toBeNull toBeUndefined", "expect(ONE).MATCHER()"),
    ("toBeDefined", "expect(undefined).MATCHER()"),
    ("toContain", "expect([ONE]).MATCHER(TWO)"),
    ("toHaveLength", "expect([ONE]).MATCHER(TWO)"),
    ("toMatch", "expect(String(ONE)).MATCHER(String(TWO))"),
    ("toMatchObject", "expect({ a: ONE }).MATCHER({ a: TWO })"),
    ("toThrow toThrowError", "expect(() => ONE).MATCHER()"),
    ("equal equals", "expect(ONE).to.equal(TWO)"),
    ("eql", "expect(ONE).to.eql(TWO)"),
];
const FAILING_ARGUMENTS: [(&str, &str); 6] = [
    ("equal equals strictEqual deepEqual deepEquals deepStrictEqual is same strictSame", "ONE, TWO"),
    ("notEqual notStrictEqual notDeepEqual not", "ONE, ONE"),
    ("assert ok true truthy isTrue", "ONE === TWO"),
    ("notOk false falsy isFalse", "ONE !== TWO"),
    ("match regex", "String(ONE), /none/"),
    ("throws", "() => ONE"),
];
const WRONG_VALUE: &str = "(function wrong(v: any): any { \
    if (typeof v === 'boolean') return !v; \
    if (typeof v === 'number') return v + 1; \
    if (typeof v === 'string') return v + 'x'; \
    if (v instanceof Promise) return v.then(wrong); \
    if (Array.isArray(v)) return v.length ? v.concat([v[0]]).map(wrong) : [0]; \
    if (!v || v.constructor !== Object || v.$$typeof) return v; \
    return Object.keys(v).reduce((all: any, key) => ({ ...all, [key]: wrong(v[key]) }), {}); })((VALUE))";

impl Language for JavaScript {
    fn vocabulary(&self) -> &'static Vocabulary {
        &VOCABULARY
    }

    fn directives(&self) -> Option<&'static str> {
        Some(r"^(//\s*@(ts-check|flow)\b|/\*\s*eslint\s.*\*/$)")
    }

    fn signs(&self) -> &'static Signs {
        &SIGNS
    }

    fn grammar(&self, ending: &str) -> tree_sitter::Language {
        match ending {
            "ts" | "cts" | "mts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            "tsx" => tree_sitter_typescript::LANGUAGE_TSX.into(),
            _ => tree_sitter_javascript::LANGUAGE.into(),
        }
    }

    fn call<'a>(&self, node: Node<'a>) -> Option<Call<'a>> {
        node.is("call_expression").then(|| Call::with_usual_fields(node))?
    }

    fn function_name<'a>(&self, function: Node<'a>) -> Option<&'a str> {
        let given = || ["name", "key", "left", "property"].iter().find_map(|field| function.parent()?.field(field));
        let name = function.field("name").or_else(given)?;
        Some(name.field("property").unwrap_or(name).text())
    }

    fn defined_names<'a>(&self, node: Node<'a>) -> Vec<&'a str> {
        let is_global = || node.enclosing_function().is_none();
        let name = match node.kind() {
            "variable_declarator" if is_global() && !node.field_text("value").starts_with("require(") => {
                node.field("name")
            }
            "assignment_expression" => node.field("left").and_then(|target| target.field("property")),
            "field_definition" => node.field("property"),
            "pair" if is_global() => node.field("key"),
            "property_identifier" if node.has_parent("enum_body") => Some(node),
            "method_definition" | "public_field_definition" | "enum_assignment" | "internal_module" => {
                node.field("name")
            }
            kind if kind.ends_with("_declaration") || kind.ends_with("_signature") => return names_of(node, &[kind]),
            _ => None,
        };
        name.filter(|name| name.is_leaf()).map(Node::text).into_iter().collect()
    }

    fn items(&self, root: Node<'_>) -> Vec<Item> {
        let is_in_source_block = |node: &Node<'_>| {
            node.is("if_statement")
                && node.field_text("condition").trim_matches(['(', ')', ' ']) == "import.meta.vitest"
                && node.field("alternative").is_none()
        };
        let item = |node: Node<'_>| Item {
            key: String::new(),
            span: node.span(),
            purpose: Purpose::TestSupport,
            module: None,
        };
        root.parts().into_iter().filter(is_in_source_block).map(item).collect()
    }

    fn test<'a>(&self, node: Node<'a>) -> Option<TestSyntax<'a>> {
        let test = Registration::of(node).filter(Registration::is_test)?;
        let mut suites: Vec<Registration<'_>> = node.ancestors().filter_map(Registration::of).collect();
        suites.retain(Registration::is_suite);
        suites.reverse();
        let body = test.function.and_then(|function| function.field("body"));
        let subtests = body.into_iter().flat_map(Node::descendants).filter_map(Registration::of);
        Some(TestSyntax {
            aliases: subtests.filter(Registration::is_test).map(|subtest| subtest.title()).collect(),
            suites: suites.iter().map(Registration::title).collect(),
            span: statement_of(node).span(),
            is_skipped: test.is_skipped() || suites.iter().any(Registration::is_skipped),
            expects_failure: test.has("failing fails"),
            ..TestSyntax::new(test.title(), node, body)
        })
    }

    fn program<'a>(&self, root: Node<'a>) -> Option<Node<'a>> {
        let callees: Vec<&str> = root.own_descendants().filter_map(Node::as_call).map(|call| call.callee).collect();
        let needs_runner = callees.iter().any(|callee| listed(SUITE_FUNCTIONS, callee));
        (!needs_runner && callees.iter().any(|callee| *callee != "require")).then_some(root)
    }

    fn is_assertion(&self, node: Node<'_>) -> bool {
        let asserts = |call: Call<'_>| {
            (is_assertion_library(&call, "t")
                && !listed("end plan test log comment pass teardown diagnostic", call.name()))
                || (call.callee == "process.exit" && call.arguments.iter().any(|status| status.text() != "0"))
        };
        node.is("throw_statement")
            || (node.is("property_identifier") && ["should", "exitCode"].contains(&node.text()))
            || node.as_call().is_some_and(asserts)
    }

    fn fail(&self, test: &TestSyntax<'_>, values: Unequal) -> Vec<Edit> {
        let Some(body) = test.body else { return Vec::new() };
        // A subtest may start only after its parent's function has returned.
        let statements = body.parts();
        let expressions =
            statements.into_iter().filter(|part| part.is("expression_statement")).filter_map(Node::first_part);
        let mut subtests = expressions.filter_map(|call| self.test(call));
        if let Some(subtest) = subtests.rfind(|subtest| !subtest.is_skipped && subtest.body.is_some()) {
            return self.fail(&subtest, values);
        }
        let function = body.parent();
        let parameters = function.map(parameters).unwrap_or_default();
        let context = parameters.first().copied().unwrap_or("t");
        // TypeScript refuses a comparison of two literals that cannot be equal.
        let failure = values.fill(&failure(test, context).replace("ONE", "Number(ONE)"));
        let Some(function) = function else { return fail_script(body, &failure) };
        let has_table = Registration::of(test.node).is_some_and(|test| test.has("each for"));
        let callback =
            parameters.last().filter(|name| **name == "done" || (!has_table && listed(CALLBACK_NAMES, name)));
        if let Some(done) = callback {
            return fail_in_callback(body, done, &failure);
        }
        let ends: Vec<Call<'_>> = body.calls().filter(|call| call.callee == format!("{context}.end")).collect();
        if ends.is_empty() {
            return fail_on_return(function, body, &failure);
        }
        ends.iter()
            .flat_map(|end| Edit::around(end.node.span(), format!("void (() => {{ {failure}; "), " })()"))
            .collect()
    }

    fn returned<'a>(&self, node: Node<'a>) -> Vec<Node<'a>> {
        match node.kind() {
            "return_statement" => node.parts(),
            "arrow_function" => node.field("body").filter(|body| !body.is("statement_block")).into_iter().collect(),
            _ => Vec::new(),
        }
    }

    fn wrong_value(&self, returned: Node<'_>) -> Option<String> {
        if returned.is_function() || returned.is_any(&["null", "undefined", "this", "new_expression", "jsx_element"]) {
            return None;
        }
        let is_typed = extension(returned.source.path()).contains('t');
        let template = if is_typed { WRONG_VALUE.to_owned() } else { WRONG_VALUE.replace(": any", "") };
        Some(template.replace("VALUE", returned.text()))
    }
}

/// A call that may register a test or a suite, such as `it.skip.each(table)(title, function)`.
struct Registration<'a> {
    /// What the chain starts with: `it`, or `require('tape')`.
    root: Node<'a>,
    /// The properties after it.
    chain: Vec<&'a str>,
    arguments: Vec<Node<'a>>,
    function: Option<Node<'a>>,
}

impl<'a> Registration<'a> {
    fn of(node: Node<'a>) -> Option<Self> {
        let arguments = node.as_call()?.arguments;
        // The function may be wrapped, as in `fakeAsync(() => {})`.
        let wrapped =
            arguments.iter().skip(1).filter_map(|argument| argument.as_call()).flat_map(|call| call.arguments);
        let function = arguments.iter().copied().chain(wrapped).find(|argument| argument.is_function());
        let (mut root, mut chain) = (node.field("function")?, Vec::new());
        while let Some(inner) = root.field("object").or_else(|| root.field("function")) {
            if inner.text() == "require" {
                break;
            }
            chain.extend(root.field("property").map(Node::text));
            root = inner;
        }
        chain.reverse();
        let is_called_again = node.parent().is_some_and(|outer| outer.field("function") == Some(node));
        (!is_called_again && !arguments.is_empty()).then_some(Self { root, chain, arguments, function })
    }

    fn has(&self, modifiers: &str) -> bool {
        self.chain.iter().any(|word| listed(modifiers, word))
    }

    fn is_test(&self) -> bool {
        let is_titled = self.arguments[0].is_any(VOCABULARY.strings);
        let are_modifiers = |words: &[&str]| words.iter().all(|word| listed(MODIFIERS, word));
        match self.chain[..] {
            // `t.test`, `tap.test`, `Deno.test`; but not `pattern.test(text)`, nor a validator's `schema.test(…)`.
            ["test" | "it", ref rest @ ..] => {
                let is_runner = listed("t st tt Deno QUnit", self.root.text()) || is_runner(self.root);
                self.function.is_some() && are_modifiers(rest) && is_runner
            }
            _ if !are_modifiers(&self.chain) => false,
            _ if listed(TEST_FUNCTIONS, self.root.text()) => {
                self.function.is_some()
                    || (is_titled && (self.arguments.len() > 1 || self.has("todo") || self.root.text() == "it"))
            }
            _ => self.function.is_some() && is_titled && !self.is_suite() && is_runner(self.root),
        }
    }

    fn is_suite(&self) -> bool {
        self.function.is_some() && (listed(SUITE_FUNCTIONS, self.root.text()) || self.has("describe suite"))
    }

    fn is_skipped(&self) -> bool {
        let options = self.arguments.iter().filter(|argument| argument.is("object")).flat_map(|object| object.parts());
        let mut reasons = options.filter(|option| listed("skip todo", option.field_text("key")));
        listed("xit xtest xspecify xdescribe xcontext", self.root.text())
            || self.has("skip todo fixme")
            || (self.function.is_none() && self.arguments.len() == 1)
            || reasons.any(|option| option.field("value").is_some_and(|value| value.is_any(&["true", "string"])))
    }

    fn title(&self) -> String {
        match self.arguments[0] {
            function if function.is_function() => function.field("name").map_or("<anonymous>", Node::text).to_owned(),
            title => template(title),
        }
    }
}

/// A title, with `${…}` for whatever is computed.
fn template(title: Node<'_>) -> String {
    match title.kind() {
        "string" | "template_string" => title.unquoted(),
        "binary_expression" if title.field_text("operator") == "+" => title.parts().into_iter().map(template).collect(),
        _ => format!("${{{}}}", title.text().replace('}', "")),
    }
}

/// Whether it is a runner's module, or a name that the file imports one under.
fn is_runner(root: Node<'_>) -> bool {
    let names_runner =
        |scope: Node<'_>| scope.descendants().any(|node| node.is("string") && listed(RUNNER_MODULES, &node.unquoted()));
    let binds = |statement: &Node<'_>| {
        (statement.is("import_statement")
            || (statement.kind().ends_with("_declaration") && statement.text().contains("require(")))
            && !statement.is_function()
            && statement.descendants().any(|node| node.is("identifier") && node.text() == root.text())
    };
    match root.kind() {
        "identifier" => root.source.root().parts().into_iter().filter(binds).any(names_runner),
        _ => root.text().starts_with("require(") && names_runner(root),
    }
}

fn statement_of(call: Node<'_>) -> Node<'_> {
    // Through `await`, and mocha's `.timeout(…)`.
    let outer =
        call.ancestors().find(|outer| !outer.is_any(&["await_expression", "member_expression", "call_expression"]));
    outer.filter(|outer| outer.is("expression_statement")).unwrap_or(call)
}

fn parameters(function: Node<'_>) -> Vec<&str> {
    let listed = function.field("parameters").into_iter().flat_map(Node::parts).chain(function.field("parameter"));
    listed.map(|parameter| parameter.field("pattern").unwrap_or(parameter).text()).collect()
}

/// `assert.equal`, `t.is`, or a `strictEqual` that was imported by itself.
fn is_assertion_library(call: &Call<'_>, context: &str) -> bool {
    let is_imported = || {
        listed("strictEqual deepEqual deepStrictEqual equal ok", call.callee)
            && call.node.source.text().contains("assert")
    };
    let is_plain = !call.callee.contains('(') || call.receiver() == "require";
    is_plain
        && call.callee != "console.assert"
        && (call.callee.contains("assert")
            || ([context, "tap", "strict"].contains(&call.receiver()) && call.callee.contains('.'))
            || is_imported())
}

/// Through the first assertion that the test uses, since that is the one worth disarming.
fn failure(test: &TestSyntax<'_>, context: &str) -> String {
    let imitate = |call: Call<'_>| {
        if call.callee.starts_with("expect(") {
            return Some(look_up(&FAILING_MATCHERS, call.name())?.replace("MATCHER", call.name()));
        }
        let arguments = look_up(&FAILING_ARGUMENTS, call.name()).filter(|_| is_assertion_library(&call, context))?;
        Some(format!("{}({arguments})", call.callee))
    };
    test.calls().find_map(imitate).unwrap_or_else(|| "if (ONE !== TWO) throw new Error('TWO')".to_owned())
}

fn fail_script(root: Node<'_>, failure: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for exit in root.calls().filter(|call| call.callee == "process.exit") {
        let before = format!("((status) => {{ {failure}; return status }})(");
        match exit.arguments.first() {
            Some(status) => edits.extend(Edit::around(status.span(), before, ")")),
            None => edits.push(Edit::insert(exit.node.end() - 1, before + "undefined)")),
        }
    }
    let waits = |node: Node<'_>| ["async", "then", "setTimeout"].contains(&node.text());
    let last = match root.descendants().filter(|node| node.is_leaf()).any(waits) {
        true => format!("\n;process.once('beforeExit', () => {{ {failure} }});\n"),
        false => format!("\n;{failure};\n"),
    };
    edits.push(Edit::insert(root.source.text().len(), last));
    edits
}

/// The callback may be passed on rather than called, so it is the callback itself that fails.
fn fail_in_callback(body: Node<'_>, done: &str, failure: &str) -> Vec<Edit> {
    let replacement = format!(
        "{done} = new Proxy({done}, {{ apply(real, _self, given) {{ \
         try {{ {failure} }} catch (error) {{ return real(error) }} return real(...given) }} }})"
    );
    match body.is("statement_block") {
        true => vec![Edit::insert(body.start() + 1, format!(" {replacement};"))],
        false => Edit::around(body.span(), format!("({replacement}, "), ")").into(),
    }
}

/// What a test returns may be a promise that is yet to call the code.
fn fail_on_return(function: Node<'_>, body: Node<'_>, failure: &str) -> Vec<Edit> {
    let is_void = function.field_text("return_type").trim_start_matches([':', ' ']) == "void";
    let after_value = |value: Node<'_>| match is_void {
        true => Edit::around(value.span(), "void [", format!(", (() => {{ {failure} }})()]")),
        false => Edit::around(value.span(), "Promise.resolve((", format!(")).then(() => {{ {failure} }})")),
    };
    if !body.is("statement_block") {
        return after_value(body).into();
    }
    let mut edits = Vec::new();
    for statement in body.own_descendants().filter(|node| node.is("return_statement")) {
        edits.extend(match statement.first_part() {
            Some(value) => after_value(value),
            None => Edit::around(statement.span(), format!("{{ {failure}; "), " }"),
        });
    }
    if !body.last_part().is_some_and(|last| last.is("return_statement")) {
        edits.push(Edit::insert(body.end() - 1, format!(";{failure}; ")));
    }
    edits
}
