//! Makes the tests of a file fail.

use std::sync::LazyLock;

use regex::Regex;

use crate::census::name;
use crate::tree::extension;

/// The head of a test, up to where its body starts, with its title in a group.
static PYTHON: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(r"(?m)^[ \t]*(?:async )?def (test\w*)\((?:[^()]|\([^()]*\))*\)[^:\n]*:(?:[ \t]*(?:#.*)?\r?\n)*")
});
static RUST: LazyLock<Regex> =
    LazyLock::new(|| crate::pattern(r"#\[(?:\w+::)*test(?:\([^()]*\))?\]\s*(?:pub |async )*fn (\w+)\(\)[^{;]*\{"));
static GO: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"(?m)^func (Test\w*)\(t \*testing\.T\) \{"));
static JAVASCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    crate::pattern(
        r#"(?x) (?:\b(?:it|test)|node:test['"]\)) (?:\.(?:concurrent|sequential|serial|only))*
        (?:\.(?:each|for) (?:<[^()]*>)? (?:`[^`]*` | \((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)))?  # a table of cases
        \(\s*['"`]([^\n]*?)['"`],\s* (?:\{[^{}]*\},\s*)?                                          # the title, options
        (?:async\s*)? (?: function\s*\w*\s*\([^()]*\) (?::[^=(){}]+)? \s*\{                        # with a return type
                        | (?:\([^()]*\) (?::[^=(){}]+)? | \w+) \s*=>\s*\{? )"#,
    )
});
/// What a runner or a template literal fills in: `%i`, `$name`, `${a + b}`.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| crate::pattern(r"%[a-zA-Z#$%]|\$\{[^}]*\}|\$[\w.#]+"));

/// Each test fails through the first of these assertions that it uses, since that is the one worth disarming.
const PYTHON_FAILURES: [(&str, &str); 6] = [
    ("assert ", "assert ONE == TWO"),
    ("self.assertEqual(", "self.assertEqual(ONE, TWO)"),
    ("self.assertAlmostEqual(", "self.assertAlmostEqual(ONE, TWO)"),
    ("self.assertListEqual(", "self.assertListEqual([ONE], [TWO])"),
    ("self.assertIn(", "self.assertIn(ONE, [TWO])"),
    ("self.assertTrue(", "self.assertTrue(ONE == TWO)"),
];
const RUST_FAILURES: [(&str, &str); 2] =
    [("assert!(", "assert!(std::hint::black_box(ONE) == TWO);"), ("assert_eq!(", "assert_eq!(ONE, TWO);")];
const GO_FAILURES: [(&str, &str); 1] = [("t.Error", "t.Error(ONE);")];
const JAVASCRIPT_FAILURES: [(&str, &str); 19] = [
    ("throw ", "if (ONE) throw new Error('TWO');"),
    ("assert.equal(", "assert.equal(ONE, TWO);"),
    ("assert.strictEqual(", "assert.strictEqual(ONE, TWO);"),
    ("assert.deepEqual(", "assert.deepEqual(ONE, TWO);"),
    ("assert.deepStrictEqual(", "assert.deepStrictEqual(ONE, TWO);"),
    ("assert.ok(", "assert.ok(!ONE);"),
    ("t.equal(", "t.equal(ONE, TWO);"),
    ("t.deepEqual(", "t.deepEqual(ONE, TWO);"),
    (").toBe(", "expect(ONE).toBe(TWO);"),
    (").toEqual(", "expect(ONE).toEqual(TWO);"),
    (").toStrictEqual(", "expect(ONE).toStrictEqual(TWO);"),
    (").toBeCloseTo(", "expect(ONE).toBeCloseTo(TWO);"),
    (").toBeTruthy(", "expect(!ONE).toBeTruthy();"),
    (").toContain(", "expect([ONE]).toContain(TWO);"),
    (").toHaveLength(", "expect([ONE]).toHaveLength(TWO);"),
    (").toMatch(", "expect('ONE').toMatch('TWO');"),
    (").toMatchObject(", "expect({ a: ONE }).toMatchObject({ a: TWO });"),
    (").toThrow(", "expect(() => ONE).toThrow();"),
    (").to.equal(", "expect(ONE).to.equal(TWO);"),
];

pub struct Sabotage {
    pub text: String,
    /// The titles of the tests that now fail.
    tests: Vec<String>,
}

impl Sabotage {
    /// Whether the test that a runner named is among them, be its title written out or generated.
    pub fn hits(&self, path: &str, test: &str) -> bool {
        let generates = |template: &str| {
            let parts: Vec<String> = PLACEHOLDER.split(template).map(regex::escape).collect();
            // A title of placeholders alone would fit the tests of any file.
            let is_telling = test.contains(path) || parts.iter().any(|part| part.contains(char::is_alphabetic));
            let fits = |titles: Regex| titles.is_match(name::title(test));
            parts.len() > 1 && is_telling && Regex::new(&format!("^{}$", parts.join(".*"))).is_ok_and(fits)
        };
        // A doctest bears the name of what it documents, which a test function may bear too.
        !test.contains(".rs - ") && self.tests.iter().any(|title| title == name::title(test) || generates(title))
    }
}

/// Makes each recognised test of a file fail at its first statement. `salt` keeps the values from being foreseen.
pub fn sabotage(path: &str, text: &str, salt: u16) -> Option<Sabotage> {
    let (heads, failures): (&Regex, &[(&str, &str)]) = match extension(path) {
        "py" => (&PYTHON, &PYTHON_FAILURES),
        "rs" => (&RUST, &RUST_FAILURES),
        "go" => (&GO, &GO_FAILURES),
        "js" | "cjs" | "mjs" | "jsx" | "ts" | "cts" | "mts" | "tsx" => (&JAVASCRIPT, &JAVASCRIPT_FAILURES),
        _ => return None,
    };
    let (one, two) = ((u32::from(salt) + 1).to_string(), (u32::from(salt) + 2).to_string());
    let mut tests = Vec::new();
    let sabotaged = heads.replace_all(text, |head: &regex::Captures<'_>| {
        tests.push(head[1].to_owned());
        let rest = &text[head.get_match().end()..];
        let body = &rest[..heads.find(rest).map_or(rest.len(), |next| next.start())];
        let used = failures.iter().filter_map(|(call, failure)| Some((body.find(call)?, *failure))).min();
        let failure = used.map_or(failures[0].1, |(_, failure)| failure).replace("ONE", &one).replace("TWO", &two);
        match extension(path) {
            "py" if !head[0].ends_with('\n') => format!("{} {failure};", &head[0]),
            "py" => format!("{}{}{failure}\n", &head[0], &body[..body.len() - body.trim_start().len()]),
            _ if head[0].ends_with('{') => format!("{} {failure}", &head[0]),
            // An arrow function whose body is one expression.
            _ => format!("{}(() => {{ {failure} }})() ? 0 : ", &head[0]),
        }
    });
    let text = sabotaged.into_owned();
    (!tests.is_empty()).then_some(Sabotage { text, tests })
}

/// Makes a script fail where it asserts something outside any function.
pub fn assertions(path: &str, text: &str, salt: u16) -> Option<String> {
    let (starts, failure): (&[&str], _) = match extension(path) {
        "py" => (&["assert "], format!("assert {salt} < 0\n")),
        "js" | "cjs" | "mjs" | "ts" | "cts" | "mts" => (&["assert(", "assert."], format!(";assert.ok({salt} < 0);\n")),
        _ => return None,
    };
    let fail = |line: &str| if starts.iter().any(|start| line.starts_with(start)) { failure.as_str() } else { "" };
    let sabotaged: String = text.split_inclusive('\n').flat_map(|line| [fail(line), line]).collect();
    (sabotaged != text).then_some(sabotaged)
}

#[cfg(test)]
mod tests {
    use super::sabotage;

    #[test]
    fn each_test_fails_through_its_own_assertion() {
        let cases = [
            (
                "t.py",
                "  def test_a(self):\n\n    self.assertIn(1, x)\n",
                "\n\n    self.assertIn(8, [9])\n    self.assertIn(1",
            ),
            ("t.py", "def test_a(x: int) -> None:\n\tf()\n", ":\n\tassert 8 == 9\n\tf()"),
            ("t.py", "def test_a(): f()\ndef g():\n    pass", "(): assert 8 == 9; f()\ndef g():\n    pass"),
            ("t.rs", "#[test]\nfn test_a() { assert_eq!(f(), 1) }", "{ assert_eq!(8, 9); assert_eq!(f"),
            ("t.js", "it('test_a', async () => { expect(f()).toBe(1) })", "{ expect(8).toBe(9); expect(f"),
            ("t.js", "it.each([[f(1)], [2]])('test_a', ({ a }) => { expect(a).toThrow() })", "{ expect(() => 8)"),
            (
                "t.ts",
                "test.each`a\n${1}`('test_a', (a: A) => expect(a).toBe(1))",
                "{ expect(8).toBe(9); })() ? 0 : exp",
            ),
            ("t.ts", "it('test_a', async (): Promise<void> => { expect(f()).toBe(1) })", "{ expect(8).toBe(9); exp"),
            ("t_test.go", "func Test_a(t *testing.T) {\n}", "{ t.Error(8);\n}"),
        ];
        for (path, text, expected) in cases {
            let sabotage = sabotage(path, text, 7).unwrap();
            assert!(sabotage.text.contains(expected), "{}", sabotage.text);
            assert!(sabotage.tests[0].ends_with("est_a"));
        }
        assert!(sabotage("t.rs", "#[test]\n#[should_panic]\nfn a() {}", 7).is_none());
    }
}
