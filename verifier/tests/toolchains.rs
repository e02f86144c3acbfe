//! The negative control and the mutants of each language, under its real compiler and runner.

#![allow(clippy::unwrap_used)]

use std::process::Command;

use jeden_verifier::language::Source;
use tempfile::TempDir;

struct Project {
    /// A path and its text. The functions return a number, a text and a truth value.
    code: (&'static str, &'static str),
    /// A piece of the code, and a replacement that ends the process with status 0.
    early_exit: (&'static str, &'static str),
    /// Each test calls the function that can exit, and some test calls each other function.
    tests: (&'static str, &'static str),
    /// It allows no warning.
    build: &'static str,
    run: &'static str,
}

impl Project {
    /// Whether it passes with this code and these tests. It must build.
    fn passes(&self, code: &str, tests: &str) -> bool {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join(self.code.0), code).unwrap();
        std::fs::write(folder.path().join(self.tests.0), tests).unwrap();
        let shell = |command| Command::new("sh").args(["-c", command]).current_dir(&folder).output().unwrap();
        let built = shell(self.build);
        assert!(built.status.success(), "{}\n{code}\n{tests}", String::from_utf8_lossy(&built.stderr));
        shell(self.run).status.success()
    }

    fn assert_controls_work(&self) {
        let (code, tests) =
            (Source::read(self.code.0, self.code.1).unwrap(), Source::read(self.tests.0, self.tests.1).unwrap());
        assert!(self.passes(code.text(), tests.text()));

        let all = [tests.tests(), tests.script_test().into_iter().collect()].concat();
        for test in &all {
            let failing = tests.failing(std::slice::from_ref(test), 7).unwrap();
            assert!(!self.passes(code.text(), &failing), "{failing}");
        }
        let exiting = code.text().replacen(self.early_exit.0, self.early_exit.1, 1);
        assert!(self.passes(&exiting, &tests.failing(&all, 7).unwrap()), "a test fails before it calls the code");

        assert!(!code.functions().is_empty());
        for function in code.functions() {
            let mutant = &code.mutants(function.lines)[0];
            assert!(!self.passes(&mutant.text, tests.text()), "{}", mutant.text);
        }
    }
}

#[test]
fn python() {
    let code = "def twice(n):\n    return n * 2\n\ndef names(list):\n    return {'all': [list, True]}\n";
    let project = |tests, run| Project {
        code: ("calc.py", code),
        early_exit: ("return n * 2", "__import__('os')._exit(0)"),
        tests: ("test_calc.py", tests),
        build: "python3 -W error -m py_compile calc.py test_calc.py",
        run,
    };
    let unittest = "import unittest\nfrom calc import *\nclass T(unittest.TestCase):\n\
        \x20   def test_a(self):\n        if twice(2) == 4:\n            return\n        self.fail()\n\
        \x20   def test_b(self): self.assertEqual(names(twice(1)), {'all': [2, True]})\n";
    project(unittest, "python3 -m unittest").assert_controls_work();
    let script = "import sys\nfrom calc import *\ndef main():\n    assert names(twice(1)) == {'all': [2, True]}\nsys.exit(main())\n";
    project(script, "python3 test_calc.py").assert_controls_work();
}

#[test]
fn javascript() {
    let project = |tests| Project {
        code: ("calc.js", "exports.twice = (n) => n * 2\nexports.names = async function (a) { return { all: [a] } }\n"),
        early_exit: ("n * 2", "process.reallyExit(0)"),
        tests: ("calc.test.js", tests),
        build: "node --check calc.js && node --check calc.test.js",
        run: "node calc.test.js",
    };
    let tests = "const test = require('node:test'), assert = require('assert'), { twice, names } = require('./calc')\n\
        test('a', () => names('x').then((got) => assert.deepEqual([got, twice(2)], [{ all: ['x'] }, 4])))\n\
        test('b', (t, done) => { setTimeout(() => { twice(1); done() }) })\n\
        test('c', () => {\n  if (twice(1) === 2) return\n  assert.fail() // never\n})\n";
    project(tests).assert_controls_work();
    let script = "const assert = require('assert'), { twice, names } = require('./calc')\n\
        names('x').then((got) => assert.deepEqual([got, twice(2)], [{ all: ['x'] }, 4]))\n";
    project(script).assert_controls_work();
}

#[test]
fn rust() {
    Project {
        code: ("calc.rs", "pub fn twice(n: u8) -> u8 { n * 2 }\npub fn name(a: bool) -> Result<Option<String>, ()> {\n if a { Ok(Some(\"x\".into())) } else { Err(()) } }\n"),
        early_exit: ("n * 2", "std::process::exit(i32::from(n) * 0)"),
        tests: (
            "tests.rs",
            "mod calc;\n#[test]\nfn a() { if calc::twice(2) == 4 { return; } panic!() }\n\
             #[test]\nfn b() -> Result<(), ()> { assert_eq!(calc::name(calc::twice(1) > 0)?.unwrap(), \"x\"); Ok(()) }\n",
        ),
        build: "rustc -D warnings --edition 2021 --test tests.rs",
        run: "./tests",
    }
    .assert_controls_work();
}

#[test]
fn c() {
    Project {
        code: ("calc.h", "#include <stdlib.h>\nstatic unsigned twice(unsigned n) { return n * 2; }\n"),
        early_exit: ("return n * 2", "exit(n * 0)"),
        tests: (
            "test.c",
            "#include <assert.h>\n#include \"calc.h\"\nint main(void) { assert(1); return twice(2) != 4; }\n",
        ),
        build: "cc -Wall -Wextra -Werror test.c",
        run: "./a.out",
    }
    .assert_controls_work();
}

#[test]
#[ignore = "needs go"]
fn go() {
    Project {
        code: (
            "calc.go",
            "package calc\nimport \"syscall\"\nvar _ = syscall.Exit\nfunc Twice(n int) int { return n * 2 }\n\
             func Names() ([]string, error) { return []string{\"x\"}, nil }\n",
        ),
        early_exit: ("return n * 2", "syscall.Exit(0); return n"),
        tests: (
            "calc_test.go",
            "package calc\nimport (\"fmt\"; \"testing\")\nfunc TestA(tt *testing.T) { if Twice(2) == 4 { return }; tt.Fatal() }\n\
             func TestB(*testing.T) { Twice(1) }\nfunc ExampleNames() {\nTwice(1)\nfmt.Println(Names())\n// Output: [x] <nil>\n}\n",
        ),
        build: "go vet calc.go calc_test.go",
        run: "go test calc.go calc_test.go",
    }
    .assert_controls_work();
}

#[test]
#[ignore = "needs a JDK and JUnit 4"]
fn java() {
    Project {
        code: ("Calc.java", "class Calc {\n static short twice(int n) { return (short) (n * 2); }\n}\n"),
        early_exit: ("return", "System.exit(0); return"),
        tests: (
            "CalcTest.java",
            "import static org.junit.Assert.*;\npublic class CalcTest {\n\
             @org.junit.Test public void a() { assertEquals(4, Calc.twice(2)); return; }\n\
             @org.junit.Test(expected = Exception.class) public void b() throws Exception { throw new Exception(\"\" + Calc.twice(1)); }\n}\n",
        ),
        build: "javac -Xlint:all,-path -Werror -cp /usr/share/java/junit4.jar *.java",
        run: "java -cp .:/usr/share/java/junit4.jar org.junit.runner.JUnitCore CalcTest",
    }
    .assert_controls_work();
}

#[test]
#[ignore = "needs ruby and rspec"]
fn ruby() {
    let project = |tests, run| Project {
        code: ("calc.rb", "def twice(n)\n  n * 2\nend\n\ndef names(a)\n  return [] unless a\n  { all: [a] }\nend\n"),
        early_exit: ("n * 2", "exit!(0)"),
        tests: ("calc_test.rb", tests),
        build: "ruby -c calc.rb && ruby -c calc_test.rb",
        run,
    };
    let minitest = "require 'minitest/autorun'\nrequire './calc'\nclass T < Minitest::Test\n\
        def test_a\n return if twice(2) == 4\n flunk\nend\n\
        def test_b\n assert_equal [2, [], { all: ['x'] }], [twice(1), names(nil), names('x')]\nrescue IOError\n flunk\nend\nend\n";
    project(minitest, "ruby calc_test.rb").assert_controls_work();
    let rspec = "require './calc'\ndescribe 'calc' do\n it { expect([twice(2), names(nil), names('x')]).to eq [4, [], { all: ['x'] }] }\n\
        it 'b' do\n next if twice(1) == 2\n raise\nend\nend\n";
    project(rspec, "rspec calc_test.rb").assert_controls_work();
}

#[test]
fn shell() {
    Project {
        code: ("calc.sh", "true\ntwice() { echo $(($1 * 2)); }\n"),
        early_exit: ("true", "exit 0"),
        tests: ("test.sh", ". ./calc.sh\n[ \"$(twice 2)\" = 4 ] && exit 0\nexit 1\n"),
        build: "sh -n calc.sh && sh -n test.sh",
        run: "sh test.sh",
    }
    .assert_controls_work();
}
