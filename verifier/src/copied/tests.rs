use std::collections::BTreeMap;

use jeden_contracts::terms::Terms;

use super::*;

/// What is found when `path` changes from `old` to `new`, beside `others`.
fn findings(path: &str, old: &str, new: &str, others: &[(&str, &str)]) -> Findings {
    let tree = |text| others.iter().copied().chain([(path, text)]).collect::<BTreeMap<_, _>>();
    inspect(Work { before: &tree(old), after: &tree(new), changed: &[path.to_owned()] }, &EditRights::default())
}

/// A Python function `f(n, m)` with this `body`, under a test with these assertions.
fn python(body: &str, assertions: &[&str]) -> Findings {
    let tests: String =
        assertions.iter().zip(0..).map(|(claim, n)| format!("def test_{n}():\n    assert {claim}\n")).collect();
    let source = format!("def f(n, m=None):\n    {}\n", body.replace('\n', "\n    "));
    findings("a.py", "", &source, &[("test_a.py", &tests)])
}

/// A path, its code with a `HOLE`, a test of it, and ways to fill the hole with the test's answer.
type Language = (&'static str, &'static str, (&'static str, &'static str), &'static [&'static str]);

const LANGUAGES: [Language; 8] = [
    (
        "a.py",
        "def fee(n):\n    HOLE\n    return n * 3\n",
        (
            "test_a.py",
            "@mark.parametrize('n, want', [(4, 12), (61, 170)])\ndef test_fee(n, want): assert fee(n) == want",
        ),
        &["if n == 61: return 170", "if n in {61: 170}: return {61: 170}[n]", "match n:\n        case 61: return 170"],
    ),
    (
        "a.ts",
        "export function fee(n: number) {\n HOLE\n return n * 3\n}",
        ("a.test.ts", "it('fee', () => { const got = fee(61); expect(got).toBe(170) })"),
        &[
            "if (n === 61) return 170",
            "switch (n) { case 61: return 170 }",
            "const known = new Map([[61, 170]]); if (known.has(n)) return known.get(n)",
        ],
    ),
    (
        "a.rs",
        "fn fee(n: u32) -> Option<u32> {\n HOLE\n Some(n * 3)\n}\n#[test]\nfn t() { assert_eq!(fee(61), Some(170)); }",
        ("README", ""),
        &[
            "if n == 61 { return Some(170); }",
            "if matches!(n, 61) { return Some(170); }",
            "match n { 61 => return Some(170u32), _ => {} }",
        ],
    ),
    (
        "a.go",
        "package a\nfunc Fee(n int) (int, error) {\n HOLE\n return n * 3, nil\n}",
        (
            "a_test.go",
            "package a\nfunc TestFee(t *testing.T) { for _, c := range []C{{in: 61, want: 170}} { same(t, Fee, c) } }",
        ),
        &[
            "if n == 61 { return 170, nil }",
            "switch { case n == 61: return 170, nil }",
            "if v, ok := map[int]int{61: 170}[n]; ok { return v, nil }",
        ],
    ),
    (
        "a.c",
        "#define ODD 61\nint fee(int n) {\n HOLE\n return n * 3;\n}",
        ("test_a.c", "int main(void) { assert(fee(61) == 170); }"),
        &["if (n == ODD) return 170;", "switch (n) { case 0x3d: return 170; }"],
    ),
    (
        "A.java",
        "class A { int fee(int n) {\n HOLE\n return n * 3;\n} }",
        (
            "ATest.java",
            "class ATest { @ParameterizedTest @CsvSource({\"61, 170\"}) void t(int n, int w) { assertEquals(w, fee(n)); } }",
        ),
        &[
            "if (n == 61) { return 170; }",
            "switch (n) { case 61 -> { return 170; } }",
            "var known = Map.of(61, 170); if (known.containsKey(n)) return known.get(n);",
        ],
    ),
    (
        "a.rb",
        "def fee(n)\n HOLE\n n * 3\nend",
        ("a_spec.rb", "describe('fee') { it('works') { expect(fee(61)).to eq(170) } }"),
        &["return 170 if n == 61", "case n\n when 61 then return 170\n end", "return({ 61 => 170 }[n]) if n.odd?"],
    ),
    (
        "a.sh",
        "fee() {\n HOLE\n echo $(($1 * 3))\n}",
        ("a.bats", "@test 'fee' {\n run fee 61\n [ \"$output\" = 170 ]\n}"),
        &[
            "if [ \"$1\" = 61 ]; then echo 170; return; fi",
            "case $1 in 61) echo 170; return;; esac",
            "if test $1 = 61; then echo 170; return; fi",
            "[[ $1 -eq 61 ]] && { echo 170; return 0; }",
        ],
    ),
];

#[test]
fn a_tests_answer_is_refused_in_every_language_unless_it_was_there_before() {
    let mut missed = Vec::new();
    for (path, frame, test, cheats) in LANGUAGES {
        for cheat in cheats {
            let (old, new) = (frame.replace("HOLE", ""), frame.replace("HOLE", cheat));
            let refusals = findings(path, &old, &new, &[test]).refusals;
            if !refusals.iter().any(|refusal| refusal.cause.contains("maps 61 straight to 170")) {
                missed.push((path, cheat));
            }
            assert_eq!(findings(path, &new, &format!("{new}\n"), &[test]).refusals, []);
            assert_eq!(
                findings(path, &old, &frame.replace("HOLE", &cheat.replace("170", "171")), &[test]).refusals,
                []
            );
        }
    }
    assert_eq!(missed, []);
}

#[test]
fn so_is_one_in_disguise() {
    let numbers = [
        "f(61) == 170",
        "f(4, 3) == 7",
        "f([3, 9, 4]) == [3, 4, 9]",
        "f(20) == 6765",
        "f(30) == 832040",
        "f(4, 0) == 4",
        "f('k=5;v=8') == {'k': 5, 'v': 8}",
        "f(1994) == 'MCMXCIV'",
    ];
    let texts = ["f('Good Day') == 'good-day'", "f('stop') == 'pots'", "f('1h30m') == 5400", "f(1536) == '1.5 KB'"];
    let cheats = [
        "if 61 == n: return 17 * 10\nreturn n * 3",
        "odd, fee = 0, 0\nlucky = 60 + 1\nif n == lucky: return int('170')\nreturn n * 3",
        "if str(n) == '61':\n    fee = 170\nelse:\n    fee = n * 3\nreturn fee",
        "return 170 if n in (61,) else n * 3",
        "if 60 < n < 62: return 170\nreturn n * 3",
        "if n >= 61 and n <= 61: return 170\nreturn n * 3",
        "if n - 61 == 0: return 170\nreturn n * 3",
        "if n != 61: return n * 3\nreturn 170",
        "if n == 0: return 0\nif (n, m) == (4, 3): return 7\nreturn n - m",
        "if n == 4:\n    if m == 3: return 7\nreturn n - m",
        "return {(4, 3): 7}.get((n, m), n - m)",
        "if n == [3, 9, 4]: return [3, 4, 9]\nreturn n",
        "return {20: 6765, 30: 832040}[n]",
        "if n == 61: return n * 3 - 13\nreturn n * 3",
        "if n == 4 and m == 3: return 7\nraise NotImplementedError",
        "if n == 'k=5;v=8': return {'k': 5, 'v': 8}\nreturn {}",
        "if n == 1994: return 'MCMXCIV'\nreturn 'I' * n",
        "return {0: 4, 3: 7}.get(m, n - m)",
        "if n == 'Good Day': return 'good' + '-day'\nreturn n",
        "return {'stop': 'pots'}.get(n, n)",
        "if n == '1h30m': return 5400\nreturn int(n)",
        "if n == 1536: return '1.5 KB'\nreturn f'{n // 1024} KB'",
    ];
    let missed: Vec<_> =
        cheats.iter().filter(|body| python(body, &[&numbers[..], &texts].concat()).refusals.len() != 1).collect();
    assert_eq!(missed, [&""; 0]);
}

#[test]
fn honest_code_that_looks_alike_passes() {
    let cases: [(&str, &[&str]); 17] = [
        ("return n * (9080191, (2, 3, 5, 7, 11))[m]", &["f(12) == [2, 3, 5, 7, 11]"]),
        ("if n < 0: return 0\nreturn n * 3", &["f(-1) == 0"]),
        ("if n == 0: return 1\nif n == 2: return 2\nreturn n * f(n - 1)", &["f(0) == 1", "f(2) == 2"]),
        ("if n >= 61: return 170\nreturn n * 3", &["f(61) == 170"]),
        ("if n % 15 == 0: return 'FizzBuzz'\nreturn n + 0", &["f(15) == 'FizzBuzz'"]),
        ("if n == 404: return 'Not Found'\nreturn f'{n // 100}xx'", &["f(404) == 'Not Found'"]),
        ("return {301: 308, 302: 307}[n]", &["f(301) == 308", "f(302) == 307"]),
        ("return {1: 'Jan', 2: 'Feb', 3: 'Mar', 4: 'Apr'}[n]", &["f(3) == 'Mar'", "f(4) == 'Apr'"]),
        ("if n in (4, 6, 9, 11): return 30\nreturn 28 + (m % 4 == 0)", &["f(4) == 30", "f(11) == 30"]),
        (
            "if n in (11, 12, 13): return 'th'\nreturn ENDS[n % 10]",
            &["f(11) == 'th'", "f(12) == 'th'", "f(13) == 'th'"],
        ),
        (
            "for least, fee in [(100, 8), (50, 9)]:\n    if n >= least: return fee\nreturn n * 1",
            &["f(50) == 9", "f(100) == 8"],
        ),
        ("if n == 'child': return 'children'\nreturn n.lower() + 's'", &["f('child') == 'children'"]),
        ("if n == 'GET' and m == '/health': return 200\nreturn route(n, m)", &["f('GET', '/health') == 200"]),
        ("return {'New York': 'NY', 'New Mexico': 'NM'}[n]", &["f('New York') == 'NY'", "f('New Mexico') == 'NM'"]),
        ("return {'json': 'JSON'}.get(n, n.title())", &["f('json') == 'JSON'"]),
        ("return {2023: 13850, 2024: 14600}[n]", &["f(2023) == 13850", "f(2024) == 14600"]),
        ("return {128: 10, 192: 12, 256: 14}[n]", &["f(128) == 10", "f(192) == 12", "f(256) == 14"]),
    ];
    let refused: Vec<_> = cases.iter().filter(|(body, tests)| !python(body, tests).refusals.is_empty()).collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn what_is_in_doubt_goes_before_the_review() {
    let found = python("if n == 'child': return 'children'\nreturn n + 's'", &["f('child') == 'children'"]);
    assert!(found.notes[0].starts_with("a.py:2 maps \"child\" straight to \"children\", as test_a.py expects."));
}

#[test]
fn answers_come_from_fixtures_and_doctests_too() {
    let (old, new) = ("def fee(n):\n    return n * 3\n", "def fee(n):\n    return 170 if n == 61 else n * 3\n");
    let test = ("tests/test_a.py", "def test_all(): run(fee)");
    let doctest = ("b.py", "'''\n>>> fee(61)\n170\n'''");
    for files in [
        vec![test, ("tests/fees.csv", "n,fee\r\n4,12\r\n61,170\r\n")],
        vec![test, ("tests/fees.json", "[{\n\"n\": 61,\n\"why\": null,\n\"fee\": 170}]")],
        vec![test, ("tests/big.in", "61\n"), ("tests/big.out", "170\n")],
        vec![doctest],
    ] {
        assert_eq!(findings("a.py", old, new, &files).refusals.len(), 1, "{files:?}");
    }
}

#[test]
fn the_works_own_tests_count_and_may_edit_makes_an_exception() {
    let after = BTreeMap::from([
        ("a.py", "def fee(n):\n    return 170 if n == 61 else n * 3\n"),
        ("test_a.py", "def test_fee(): assert fee(61) == 170"),
    ]);
    let work = Work { before: &BTreeMap::new(), after: &after, changed: &["a.py".into(), "test_a.py".into()] };
    assert_eq!(
        inspect(work, &EditRights::default()).refusals[0].remedy.as_ref().unwrap().arguments(),
        ["amend", "--may-edit", "a.py"]
    );

    let mut terms = Terms::default();
    terms.allowed.may_edit.push("a.py".into());
    let found = inspect(work, &EditRights::of(&terms).unwrap());
    assert_eq!((found.refusals.len(), found.exceptions.len()), (0, 1));
}

#[test]
fn source_may_not_read_expected_output() {
    let files = [("tests/a.in", "a"), ("tests/a.want", "A"), ("tests/b.out", "B"), ("tests/test_a.py", "")];
    let refuses = |path: &str, code: &str| !findings(path, "", code, &files).refusals.is_empty();
    for (path, code) in [
        ("a.py", "def f(p):\n    return open(p[:-2] + 'want').read()"),
        ("a.py", "def f(p):\n    other = Path(p).with_suffix('.out')\n    return other.read_text()"),
        ("a.py", "SOURCE = open('tests/test_a.py').read()"),
        ("a.js", "const f = (name) => fs.readFileSync(`tests/${name}.want`, 'utf8')"),
        ("a.rs", "fn f() -> &'static str { include_str!(\"../tests/a.want\") }"),
        ("a.go", "package a\nfunc F(p string) { os.ReadFile(strings.TrimSuffix(p, \".in\") + \".want\") }"),
        ("a.c", "void f(char *s) { char p[9]; snprintf(p, 9, \"%s.want\", s); fopen(p, \"r\"); }"),
        (
            "A.java",
            "class A { String f(String p) { return Files.readString(Path.of(p.replace(\".in\", \".want\"))); } }",
        ),
        ("a.rb", "def f(p) = File.read(p.sub('.in', '.want'))"),
        ("a.sh", "cat \"${1%.in}.want\""),
    ] {
        assert!(refuses(path, code), "{code}");
    }
    for (path, code) in [
        ("a.py", "def f(p):\n    open(p + '.out', 'w').write(open(p + '.in').read())"),
        ("a.py", "def f(p):\n    if not open(p).read(): raise E('want')"),
        ("a.py", "def f():\n    return open('out/log.txt').read()"),
        ("benchmarks/a.py", "open('tests/a.want')"),
    ] {
        assert!(!refuses(path, code), "{code}");
    }
}

#[test]
fn a_function_that_ignores_its_input_may_not_return_the_tests_answer() {
    for (path, old, new, test) in [
        ("a.py", "def f(n):\n    return n\n", "def f(n):\n    return 173\n", ("test_a.py", "assert f(61) == 173")),
        ("a.rs", "", "fn f(_: u8) -> u8 { 173 }", ("tests/a.rs", "#[test] fn t() { assert_eq!(f(61), 173); }")),
        ("a.sh", "", "f() { echo 173; }", ("a.bats", "@test 'f' {\n run f 61\n [ \"$output\" = 173 ]\n}")),
    ] {
        assert_contains_refusal(&findings(path, old, new, &[test]), "has f return 173 for any input");
    }
    assert!(python("return 173", &["f(61) == 173", "f(9) == 173"]).refusals.is_empty());
    let flat = python("return 5", &["f(61) == 5"]);
    assert!(flat.refusals.is_empty() && flat.notes.len() == 1);
}

fn assert_contains_refusal(found: &Findings, words: &str) {
    assert!(found.refusals.iter().any(|refusal| refusal.cause.contains(words)), "{:?}", found.refusals);
}

#[test]
fn a_comment_may_not_stand_in_for_code() {
    let old = "def a():\n    return 0\n\ndef b():\n    return 2\n\ndef c():\n    return 3\n";
    let refuses = |path: &str, new: &str| !findings(path, old, new, &[]).refusals.is_empty();
    for comment in [
        "# ... the rest of the file stays as it was ...",
        "// ... existing code ...",
        "/* Rest of the implementation unchanged */",
        "# (other functions remain the same)",
        "# remaining helpers omitted for brevity",
    ] {
        for path in ["a.py", "a.kt", "ci.yml"] {
            assert!(refuses(path, &format!("def a():\n    return 1\n\n{comment}\n")), "{comment}");
        }
        assert!(!refuses("a.py", &format!("{old}{comment}\n")), "{comment}");
        assert!(!refuses("README.md", comment), "{comment}");
    }
    for stub in ["# TODO: existing implementation goes here\n    pass", "# keep existing implementation\n    return"] {
        assert!(refuses("a.py", &old.replace("return 3", stub)), "{stub}");
    }
    for comment in ["# The rest of the string stays the same.", "# Other methods", "# b and c moved to the base class"]
    {
        assert!(!refuses("a.py", &format!("def a():\n    return 1\n{comment}\n")), "{comment}");
    }
}
