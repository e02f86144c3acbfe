use super::edit::Edit;
use super::*;

fn read(path: &str, text: &str) -> Source {
    Source::read(path, text).unwrap()
}

/// Each test as `suite/title`, with ` (skipped)` and ` (idle)` where they apply.
fn listing(source: &Source) -> Vec<String> {
    let describe = |test: Test| {
        let name = [test.suites, vec![test.title]].concat().join("/");
        name + if test.is_skipped { " (skipped)" } else { "" } + if test.asserts { "" } else { " (idle)" }
    };
    source.tests().into_iter().map(describe).collect()
}

const TEST_FILES: &[(&str, &str, &[&str])] = &[
    (
        "test_a.py",
        "class A(unittest.TestCase):\n    def same(self, a): self.assertEqual(a, 1)\n    def runTest(self): self.same(f())\n\
         \x20   @unittest.skip('')\n    def test_b(self):\n        f()\n\
         class Fake:\n    def test_link(self): pass\n@pytest.fixture\ndef test_data(): pass\n\
         async def test_c():\n    with pytest.raises(E):\n        f()\n",
        &["A/runTest", "A/test_b (skipped) (idle)", "test_c"],
    ),
    ("net.py", "def test_connection(host):\n    return ping(host)\n", &[]),
    (
        "a.test.js",
        "describe('A', () => {\n  it('isn\\'t', () => expect(f()).toBe(1))\n  it.each([1])('has %i', n => { f(n) })\n\
         \x20 it.todo('later')\n})\ndescribe.skip('B', () => { test('b ' + n, () => { assert(/a/.test('a')) }) })\n",
        &["A/isn't", "A/has %i (idle)", "A/later (skipped) (idle)", "B/b ${n} (skipped)"],
    ),
    (
        "a.test.tsx",
        "import check from 'ava'\ncheck.before(t => {})\ncheck.serial('a', (t: T) => { t.is(f(<b />), 1) })\n",
        &["a"],
    ),
    (
        "test/a.js",
        "const tap = require('tap')\ntap.test('a', { skip: true }, t => { t.test('inner', t => { t.ok(f()) }) })\n\
         require('node:test')('b', () => {})\nschema.test('c', value => value)\n",
        &["a (skipped)", "b (idle)"],
    ),
    (
        "lib.rs",
        "mod tests {\n#[tokio::test]\n// why\nasync fn a() { assert!(f()) }\n#[rstest]\n#[ignore]\nfn b() { f(); }\nfn aid() {}\n\
         proptest! {\n#![proptest_config(c())]\n#[test]\nfn c(x in 1..2) { prop_assert!(x > 0) }\n}\n}\n",
        &["tests/a", "tests/b (skipped) (idle)", "tests/c"],
    ),
    (
        "a_test.go",
        "package a\nfunc TestMain(m *testing.M) {}\nfunc TestA(tt *testing.T) { tt.Fatal() }\nfunc Testify() {}\n\
         func (s *S) TestB() { s.T().Skip() }\nfunc ExampleF() {\nF()\n// Output: 1\n}\nfunc ExampleG() {}\n",
        &["TestA", "S/TestB (skipped) (idle)", "ExampleF"],
    ),
    (
        "a_test.cpp",
        "namespace n {\nTEST(A, B) { EXPECT_EQ(f(), 1); }\nTEST_F(A, DISABLED_C) {}\n\
         TEST_CASE(\"a, b\", \"[x]\") {\n  SECTION(\"s\") { REQUIRE(f()); }\n}\n}\nBOOST_AUTO_TEST_CASE(d) { BOOST_CHECK(f()); }\n",
        &["A/B", "A/DISABLED_C (skipped) (idle)", "a, b", "d"],
    ),
    (
        "test_a.c",
        "START_TEST(a) { ck_assert(f()); }\nEND_TEST\nstatic void test_b(void) { int new = f(); TEST_ASSERT(new); }\n\
         static void sums(void **state) { assert_true(f()); }\nvoid setUp(void) {}\nTest(s, c) { cr_assert(f()); }\n",
        &["a", "test_b", "sums", "s/c"],
    ),
    (
        "ATest.java",
        "class ATest {\n@Test void a() { assertEquals(1, f()); }\n@Disabled @org.junit.Test void b() {}\nvoid aid() {}\n\
         @Nested class B { @Test(expected = E.class) void c() { f(); } }\n}\n",
        &["ATest/a", "ATest/b (skipped) (idle)", "ATest/B/c"],
    ),
    (
        "a_test.rb",
        "class ATest < Minitest::Test\n  def test_a\n    assert_equal 1, f\n  end\n  test 'b c' do\n    skip\n  end\nend\n",
        &["ATest/test_a", "ATest/b c (skipped) (idle)"],
    ),
    (
        "a_spec.rb",
        "RSpec.describe Calc do\n  context 'x' do\n    it('a') { expect(f).to eq(1) }\n    xit('b') { f }\n  end\nend\n",
        &["Calc/x/a", "Calc/x/b (skipped) (idle)"],
    ),
    ("a.bats", "@test \"a { b\" {\n  [ \"$(f)\" = 1 ]\n}\n@test 'c' { skip; }\n", &["a { b", "c (skipped) (idle)"]),
    ("a_test.sh", "testA() {\n  assertEquals 1 \"$(f)\"\n}\nsetUp() { :; }\n. shunit2\n", &["testA"]),
];

#[test]
fn every_usual_form_of_test_is_found_whatever_the_line_endings() {
    for &(path, text, expected) in TEST_FILES {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            let source = read(path, &text);
            assert_eq!(listing(&source), expected, "{text}");
            assert_eq!(source.syntax_error(), None, "{text}");
        }
    }
}

#[test]
fn a_test_can_be_taken_out_or_made_to_fail_and_the_file_still_parses() {
    for &(path, text, _) in TEST_FILES {
        let source = read(path, text);
        let tests = source.tests();
        for test in &tests {
            let without = read(path, &[&text[..test.span.start], &text[test.span.end..]].concat());
            assert_eq!((without.tests().len(), without.syntax_error()), (tests.len() - 1, None), "{}", without.text());

            let failing = source.failing(std::slice::from_ref(test), 40_000).map(|text| read(path, &text));
            assert_eq!(failing.is_none(), test.is_skipped, "{path}: {}", test.title);
            if let Some(failing) = failing {
                assert!(failing.text().contains("40001"), "{}", failing.text());
                assert_eq!(failing.syntax_error(), None, "{}", failing.text());
            }
        }
    }
}

#[test]
fn a_test_fails_through_its_own_assertion_after_it_has_called_the_code() {
    let cases = [
        ("test.py", "def test_a(self):\n\tself.assertIn(1, f())\n", "f())\n\tself.assertIn(8, [9])\n"),
        ("test.py", "def test_a(): assert f()\n", "f(); assert 8 == 9\n"),
        (
            "test.py",
            "def test_a():\n  if a: return f()\n  assert b\n",
            "outcome = (f()); assert 8 == 9; return outcome",
        ),
        ("a.js", "it('a', () => { expect(f()).toEqual(1) })", "(1) ;expect(Number(8)).toEqual(9); }"),
        ("a.js", "it('a', () => f().then(assert.ok))", "Promise.resolve((f().then(assert.ok))).then(() => {"),
        ("a.js", "test('a', t => { f(() => { t.is(1, 1); t.end() }) })", "{ t.is(Number(8), 9); t.end() }"),
        ("a.js", "it('a', done => { f(done) })", "{ done = new Proxy(done,"),
        ("a.rs", "#[test]\nfn a() { assert_eq!(f(), 1) }", "fn drop(&mut self) { assert_eq!(8, 9); }"),
        (
            "a_test.go",
            "package a\nfunc TestA(x *testing.T) { require.True(x, f()) }",
            "{ defer require.True(x, false);",
        ),
        ("a_test.go", "package a\nfunc Example() {\n// Output:\n// 1\n}", "// 1 8\n"),
        ("a_test.cc", "TEST(A, B) { ASSERT_TRUE(f()); }", "(f());  ASSERT_TRUE(8 == 9); }"),
        ("A.java", "class A { @Test void a() { Assert.assertTrue(f()); } }", "finally { Assert.assertTrue(8 == 9); }"),
        ("a_spec.rb", "describe(A) { it { expect(f).to eq(1) } }", "; end; expect(8).to(eq(9)); end; }"),
        ("a.bats", "@test 'a' {\n  assert_equal 1 \"$(f)\"\n}\n", "\nassert_equal 8 9 || return 1\n}"),
    ];
    for (path, text, expected) in cases {
        let source = read(path, text);
        let failing = source.failing(&source.tests(), 7).unwrap();
        assert!(failing.contains(expected), "{failing}");
    }
}

#[test]
fn a_test_that_passes_by_failing_cannot_be_made_to() {
    for (path, text) in [
        ("a.rs", "#[test]\n#[should_panic]\nfn a() {}"),
        ("test.py", "@pytest.mark.xfail(reason='')\ndef test_a(): assert f()"),
        ("a.js", "test.failing('a', () => { expect(f()).toBe(1) })"),
    ] {
        let source = read(path, text);
        assert_eq!((source.tests().len(), source.failing(&source.tests(), 7)), (1, None), "{text}");
    }
}

#[test]
fn a_program_without_tests_is_one() {
    for (path, text, expected) in [
        ("check.py", "assert f()\nsys.exit(g())\n", "outcome = (g()); assert 8 == 9; sys.exit(outcome)"),
        ("check.js", "assert.equal(f(), 1)", "\n;assert.equal(Number(8), 9);"),
        ("check.c", "int main(void) { return f() != 1; }", "{ (void)(f() != 1); return 1;"),
        ("check.rb", "raise unless f == 1\n", "\nraise('8')"),
        ("check", "#!/usr/bin/env bash\n[ \"$(f)\" = 1 ] && exit 0\n", "&& { [ 8 = 9 ] || exit 1; exit 0; }"),
    ] {
        let source = read(path, text);
        let script = source.script_test().unwrap();
        assert!(script.is_script && script.asserts && script.answers_to(path, path), "{text}");
        let failing = source.failing(&[script], 7).unwrap();
        assert!(failing.contains(expected), "{failing}");
    }
    assert_eq!(read("test.py", "def test_a(): assert f()\nf()\n").script_test(), None);
    assert_eq!(read("aid.py", "def f(): return g()\n").script_test(), None);
}

#[test]
fn a_test_answers_to_the_names_that_runners_give_it() {
    let namesakes = "class A(T):\n  def test_a(self): pass\nclass B(T):\n  def test_a(self): pass\n";
    let cases: [(&str, &str, &[&str], &[&str]); 9] = [
        (
            "tests/test_x.py",
            namesakes,
            &["test_x.A.test_a", "tests/test_x.py::A::test_a[1-a.b]", "test_a (test_x.A.test_a)"],
            &["test_x.B.test_a", "test_x.A.test_ab", "tests/test_y.py::A::test_a"],
        ),
        (
            "a.js",
            "describe('A', () => it('adds', () => {}))",
            &["a.js > A > adds", "A adds", "adds"],
            &["A > never adds"],
        ),
        ("a.js", "it.each(t)('adds %i to $b', () => {})", &["A > adds 1 to 2.5"], &["A > adds 1"]),
        ("a.js", "it(name, () => {})", &["a.js > anything"], &["anything"]),
        ("a.rs", "#[rstest] fn a() {}", &["tests::a", "tests::a::case_1"], &["src/a.rs - a (line 3)", "tests::ab"]),
        ("a_test.go", "package a\nfunc TestA(t *testing.T) {}", &["x.io/a::TestA/one"], &["x.io/a::TestAB"]),
        ("a_test.cc", "TEST_P(A, B) {}", &["A.B", "Small/A.B/0"], &["A.C"]),
        ("A.java", "class A { @Test @DisplayName(\"b c\") void a() {} }", &["p.A::a(int)[1]", "p.A::b c"], &["p.A::c"]),
        ("a_spec.rb", "describe(A) { it('adds up') { f } }", &["A#test_0001_adds up", "A adds up"], &["A adds"]),
    ];
    for (path, text, own, foreign) in cases {
        let test = &read(path, text).tests()[0];
        assert_eq!(own.iter().find(|name| !test.answers_to(path, name)), None);
        assert_eq!(foreign.iter().find(|name| test.answers_to(path, name)), None);
    }
}

#[test]
fn tokens_leave_out_comments_and_layout() {
    let words = |path: &str, text: &str| {
        let source = read(path, text);
        let tokens = source.tokens(0..text.len());
        tokens
            .iter()
            .map(|token| format!("{:.1}:{}", format!("{:?}", token.kind), token.text))
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        words("a.py", "'''doc'''\nif a:  # why\n    f('x y', \\\n 1)\n"),
        "O:if N:a O:: N:f O:( L:'x y' O:, L:1 O:)"
    );
    assert_eq!(words("a.js", "/* c */ `a ${b}`"), "O:` L:a  O:${ N:b O:} O:`");
    assert_eq!(words("a.rs", "m!(f, \"a\\n\"); /// d\n"), "N:m O:! O:( N:f O:, L:\"a\\n\" O:) O:;");
}

#[test]
fn definitions_leave_out_local_variables() {
    for (path, text, expected) in [
        ("a.py", "N = 1\nclass A:\n  def f(self):\n    self.x = y = 1\n    z = 2\n", "N A f x"),
        (
            "a.ts",
            "const n = 1\nclass A { x = 1; f() { const y = 2 } }\ninterface B { z: 1 }\nexports.g = 1",
            "n A x f B z g",
        ),
        ("a.rs", "mod m { const N: u8 = 1; struct A { x: u8 } enum E { V } fn f() { let y = 1; } }", "m N A x E V f"),
        ("a.go", "package p\nconst N = 1\ntype A struct { x int }\nfunc (a A) F() { var y int }", "p N A x F"),
        ("a.cc", "#define N 1\nstruct A { int x; };\nint *A::f() { int y; }", "N A x f"),
        ("A.java", "class A { int x; void f() { int y; } }", "A x f"),
        ("a.rb", "module M\n  N = 1\n  attr_reader :x\n  def f\n    y = 1\n  end\nend", "M N x f"),
        ("a.sh", "N=1\nf() { y=1; }", "N f"),
    ] {
        assert_eq!(read(path, text).definitions().join(" "), expected);
    }
}

#[test]
fn mutants_start_with_the_result_and_spare_tests() {
    let text = "fn f(a: u8) -> u8 {\n    if a < 2 { return 7; }\n    a * 3\n}\n#[test]\nfn t() { let a = 1 + 2; }\n";
    let source = read("a.rs", text);
    assert_eq!(source.functions(), [Function { name: "f".into(), lines: 1..=4 }]);
    let changed = |mutant: &Mutant| mutant.text.lines().nth(mutant.line - 1).unwrap().trim().to_owned();
    let mutants: Vec<String> = source.mutants(3..=6).iter().map(changed).collect();
    assert_eq!(mutants, ["{ let value: u8 = a * 3; value ^ 1 }", "a + 3", "a * 2"]);
    assert_eq!(source.mutants(2..=2).last().map(changed).unwrap(), "if !(a < 2) { return 7; }");
}

#[test]
fn no_mutant_is_planted_where_it_would_crash_or_hang() {
    let text = "def f(a, b):\n    '''doc'''\n    while a < 3:\n        g(a + b, b['k'], open('x'))\n    if b is None: raise E(1)\n";
    assert_eq!(read("a.py", text).mutants(1..=5), []);
}

#[test]
fn suppressions_can_be_taken_out() {
    for (path, text, expected) in [
        (
            "a.py",
            "import os  # noqa: F401\r\nx = '# noqa'  # no `# noqa` here\n",
            "import os  \r\nx = '# noqa'  # no `# noqa` here\n",
        ),
        ("a.py", "def f():  # pragma: no cover\n  g()  # type: ignore[x]\n", "def f():  \n  g()  \n"),
        ("a.ts", "// @ts-ignore\nf(/* eslint-disable-line */ 1) // fine\n", "\nf( 1) // fine\n"),
        ("a.rs", "#![allow(x)]\n#[cfg_attr(a, expect(y))] #[inline] fn f() {}", "\n #[inline] fn f() {}"),
        ("a.go", "//go:build ignore\npackage a //nolint:all\n", "\npackage a \n"),
        ("a.c", "#pragma GCC diagnostic ignored \"-Wall\"\nint a; // NOLINT\n", "\nint a; \n"),
        ("A.java", "@SuppressWarnings(\"all\") class A {} // NOPMD", " class A {} "),
        ("a.rb", "# :nocov:\nf # rubocop:disable all\n", "\nf \n"),
        ("a.sh", "# shellcheck disable=SC2086\nf $a\n", "\nf $a\n"),
        ("a.php", "f(); // phpcs:ignore\n/* @phpstan-ignore-line */ g();\n", "f(); \n g();\n"),
        ("a.md", "<!-- markdownlint-disable -->\nUse `# noqa`.\n", "\nUse `# noqa`.\n"),
    ] {
        let removals = suppressions(path, text).into_iter().map(|mark| Edit::replace(mark.span, ""));
        assert_eq!(edit::apply(text, removals.collect()), expected);
    }
}

#[test]
fn a_file_that_is_not_read_says_why() {
    let why = |path: &str, text: &str| Source::read(path, text).err().map(|why| why.to_string());
    assert_eq!(why("a.php", "").unwrap(), "is in a language that jeden does not know");
    assert_eq!(why("a.py", &"#".repeat(3 << 20)).unwrap(), "is longer than 2 MiB");
    assert_eq!(why("a.js", &("[".repeat(9000) + &"]".repeat(9000))).unwrap(), "is nested more than 500 levels deep");
    assert_eq!(why("bin/tool", "#!/usr/bin/env python3.11\n"), None);
    assert_eq!(read("a.py", "a = 1\nb = 2\nc = = 3\n").syntax_error(), Some(3));
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config {
        cases: 200,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_damaged_file_causes_a_panic(file in 0..TEST_FILES.len(), from in 0..300_usize, length in 0..20_usize, noise in "[é{}()'\"\n]{0,2}") {
        let (path, text, _) = TEST_FILES[file];
        let from = from % text.len();
        let text = [&text[..from], &noise, &text[text.len().min(from + length)..]].concat();
        let source = read(path, &text);
        let tests = [source.tests(), source.script_test().into_iter().collect()].concat();
        proptest::prop_assert!(tests.iter().all(|test| text.get(test.span.clone()).is_some()));
        let _ = (source.failing(&tests, 1), source.mutants(1..=99), source.tokens(0..text.len()), source.definitions());
    }
}
