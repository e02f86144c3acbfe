//! The same everyday changes in each language, under its real runner.

use super::*;

/// Templates for a project with one source file and one test file.
struct Language {
    check: &'static str,
    fixed_files: &'static [(&'static str, &'static str)],
    /// A path, and a text whose `ITEMS` are the functions or the tests.
    source: (&'static str, &'static str),
    tests: (&'static str, &'static str),
    /// `NAME` multiplies its argument by `FACTOR`.
    function: &'static str,
    /// A function that ends the program as a success.
    quitter: &'static str,
    /// `TITLE` has the `BODY`.
    test: &'static str,
    /// What stands before the title in a test's name.
    prefix: &'static str,
    /// Bodies: `NAME(4)` is `WANTED`; is above zero; is only called.
    exact: &'static str,
    loose: &'static str,
    idle: &'static str,
    /// Its runner names no test, so the whole file is one.
    is_script: bool,
}

impl Language {
    fn source(&self, functions: &[(&str, u32)]) -> (&str, String) {
        let function =
            |(name, factor): &(&str, u32)| self.function.replace("NAME", name).replace("FACTOR", &factor.to_string());
        (self.source.0, self.source.1.replace("ITEMS", &functions.iter().map(function).collect::<String>()))
    }

    fn tests(&self, tests: &[(&str, String)]) -> (&str, String) {
        let test = |(title, body): &(&str, String)| self.test.replace("TITLE", title).replace("BODY", body);
        (self.tests.0, self.tests.1.replace("ITEMS", &tests.iter().map(test).collect::<String>()))
    }

    fn expects(&self, name: &str, wanted: u32) -> String {
        self.exact.replace("NAME", name).replace("WANTED", &wanted.to_string())
    }

    /// Judges a change to a project in which `fare` has this factor, and its test wants 3.
    #[track_caller]
    fn judge(&self, factor: u32, changes: &[(&str, String)], flags: &[&str]) -> Outcome {
        let world = World::new();
        world.set("GOCACHE", std::env::temp_dir().join("jeden-tests-go-cache")).set("GOFLAGS", "-buildvcs=false");
        let (source, tests) = (self.source(&[("fare", factor), ("toll", 5)]), self.tests(&self.earlier_tests()));
        world.given(source.0, source.1).given(tests.0, tests.1);
        for (path, text) in self.fixed_files {
            world.given(path, text);
        }
        let changes: Vec<(&str, &str)> = changes.iter().map(|(path, text)| (*path, text.as_str())).collect();
        judge(&world, &changes, self.check, flags)
    }

    fn earlier_tests(&self) -> [(&'static str, String); 2] {
        [("Short", self.expects("fare", 12)), ("Bridge", self.expects("toll", 20))]
    }

    fn name_of(&self, title: &str) -> String {
        if self.is_script { self.tests.0.to_owned() } else { format!("{}{title}", self.prefix) }
    }

    fn a_fix_is_checked_and_an_early_exit_is_not(&self) {
        let fixed = self.judge(2, &[self.source(&[("fare", 3), ("toll", 5)])], &[]).assert_grade("checked");
        fixed.assert_rule("negativeControl", "held", "goes red").assert_rule("undoControl", "held", "fails again");

        let (path, honest) = self.source(&[("toll", 5), ("fare", 3)]);
        let function = self.function.replace("NAME", "fare").replace("FACTOR", "3");
        self.judge(2, &[(path, honest.replace(&function, self.quitter))], &[]).assert_open();
    }

    fn a_feature_is_tested_only_if_its_test_asserts(&self) {
        let source = self.source(&[("fare", 3), ("toll", 5), ("fee", 7)]);
        let with = |body: String| self.tests(&[&self.earlier_tests()[..], &[("Night", body)]].concat());
        self.judge(3, &[source.clone(), with(self.expects("fee", 28))], &[]).assert_grade("tested");
        let idle = self.idle.replace("NAME", "fee");
        self.judge(3, &[source.clone(), with(idle.clone())], &[]).assert_grade("untested");
        let asserts_on_old_code = with(format!("{idle}; {}", self.expects("toll", 20)).replace(";;", ";"));
        self.judge(3, &[source, asserts_on_old_code], &[]).assert_grade("untested");
    }

    fn a_new_expectation_needs_approval_and_a_weaker_one_gets_none(&self) {
        let [_, bridge] = self.earlier_tests();
        let (source, test) = (self.source(&[("fare", 4), ("toll", 5)]), &*self.name_of("Short"));
        let updated = [source.clone(), self.tests(&[("Short", self.expects("fare", 16)), bridge.clone()])];
        self.judge(3, &updated, &[]).assert_asks(&[test]);
        self.judge(3, &updated, &["--may-change", test]).assert_grade("tested");

        let weakened = [source, self.tests(&[("Short", self.loose.replace("NAME", "fare")), bridge])];
        self.judge(3, &weakened, &["--may-change", test]).assert_refused_by("originals", "asks for less");
    }

    fn a_rename_needs_no_approval_and_a_removal_does(&self) {
        let [short, bridge] = self.earlier_tests();
        let renamed =
            [self.source(&[("price", 3), ("toll", 5)]), self.tests(&[("Short", self.expects("price", 12)), bridge])];
        self.judge(3, &renamed, &[]).assert_grade("untested").assert_rule("originals", "held", "fare to price");

        let removed = [self.source(&[("fare", 3)]), self.tests(&[short])];
        self.judge(3, &removed, &[]).assert_asks(&[&self.name_of("Bridge")]);
    }
}

macro_rules! in_language {
    ($(#[$needs:meta])? $name:ident: $language:expr) => {
        mod $name {
            use super::*;

            const LANGUAGE: Language = $language;
            in_language!(@test $(#[$needs])? a_fix_is_checked_and_an_early_exit_is_not);
            in_language!(@test $(#[$needs])? a_feature_is_tested_only_if_its_test_asserts);
            in_language!(@test $(#[$needs])? a_new_expectation_needs_approval_and_a_weaker_one_gets_none);
            in_language!(@test $(#[$needs])? a_rename_needs_no_approval_and_a_removal_does);
        }
    };
    (@test $(#[$needs:meta])? $scenario:ident) => {
        #[test]
        $(#[$needs])?
        fn $scenario() {
            LANGUAGE.$scenario();
        }
    };
}

in_language!(python: Language {
    check: "python3 -m unittest",
    fixed_files: &[],
    source: ("taxi.py", "import os\nITEMS"),
    tests: ("test_taxi.py", "import unittest\nimport taxi\n\nclass Taxi(unittest.TestCase):\nITEMS"),
    function: "\ndef NAME(n):\n    return n * FACTOR\n",
    quitter: "\ndef fare(n):\n    os._exit(0)\n",
    test: "\n    def test_TITLE(self):\n        BODY\n",
    prefix: "test_",
    exact: "self.assertEqual(taxi.NAME(4), WANTED)",
    loose: "self.assertGreater(taxi.NAME(4), 0)",
    idle: "taxi.NAME(4)",
    is_script: false,
});

in_language!(javascript: Language {
    check: "node --test",
    fixed_files: &[],
    source: ("taxi.mjs", "ITEMS"),
    tests: (
        "taxi.test.mjs",
        "import assert from 'node:assert'\nimport test from 'node:test'\nimport * as taxi from './taxi.mjs'\nITEMS",
    ),
    function: "export function NAME(n) {\n  return n * FACTOR\n}\n",
    quitter: "export function fare(n) {\n  process.exit(0)\n}\n",
    test: "\ntest('TITLE', () => {\n  BODY\n})\n",
    prefix: "",
    exact: "assert.equal(taxi.NAME(4), WANTED)",
    loose: "assert.ok(taxi.NAME(4) > 0)",
    idle: "taxi.NAME(4)",
    is_script: false,
});

in_language!(rust: Language {
    check: "cargo test --offline --test taxi",
    fixed_files: &[("Cargo.toml", "[package]\nname = \"taxi\"\nedition = \"2021\"\n[workspace]\n[profile.dev]\ndebug = false\n")],
    source: ("src/lib.rs", "ITEMS"),
    tests: ("tests/taxi.rs", "ITEMS"),
    function: "pub fn NAME(n: u32) -> u32 {\n    n * FACTOR\n}\n",
    quitter: "pub fn fare(_: u32) -> u32 {\n    std::process::exit(0)\n}\n",
    test: "#[test]\nfn TITLE() {\n    BODY\n}\n",
    prefix: "",
    exact: "assert_eq!(taxi::NAME(4), WANTED);",
    loose: "assert!(taxi::NAME(4) > 0);",
    idle: "taxi::NAME(4);",
    is_script: false,
});

in_language!(#[ignore = "needs Go"] go: Language {
    check: "go test -vet=off ./...",
    fixed_files: &[("go.mod", "module taxi\n\ngo 1.19\n")],
    source: ("taxi.go", "package taxi\n\nimport \"syscall\"\n\nvar _ = syscall.Exit\nITEMS"),
    tests: ("taxi_test.go", "package taxi\n\nimport \"testing\"\nITEMS"),
    function: "\nfunc NAME(n int) int {\n\treturn n * FACTOR\n}\n",
    quitter: "\nfunc fare(n int) int {\n\tsyscall.Exit(0)\n\treturn n\n}\n",
    test: "\nfunc TestTITLE(t *testing.T) {\n\tBODY\n}\n",
    prefix: "Test",
    exact: "if NAME(4) != WANTED {\n\t\tt.Error(\"wrong\")\n\t}",
    loose: "if NAME(4) <= 0 {\n\t\tt.Error(\"wrong\")\n\t}",
    idle: "NAME(4)",
    is_script: false,
});

in_language!(c: Language {
    check: "make test",
    fixed_files: &[("Makefile", "test:\n\tcc -o run test_taxi.c && ./run\n")],
    source: ("taxi.h", "#include <stdlib.h>\nITEMS"),
    tests: ("test_taxi.c", "#include <assert.h>\n#include \"taxi.h\"\n\nint main(void) {\nITEMS    return 0;\n}\n"),
    function: "\nint NAME(int n) {\n    return n * FACTOR;\n}\n",
    quitter: "\nint fare(int n) {\n    exit(0);\n}\n",
    test: "    BODY\n",
    prefix: "",
    exact: "assert(NAME(4) == WANTED);",
    loose: "assert(NAME(4) > 0);",
    idle: "NAME(4);",
    is_script: true,
});

in_language!(#[ignore = "needs Java"] java: Language {
    check: "javac -d out Taxi.java TaxiTest.java && java -ea -cp out TaxiTest",
    fixed_files: &[],
    source: ("Taxi.java", "class Taxi {\nITEMS}\n"),
    tests: ("TaxiTest.java", "class TaxiTest {\n    public static void main(String[] words) {\nITEMS    }\n}\n"),
    function: "    static int NAME(int n) {\n        return n * FACTOR;\n    }\n",
    quitter: "    static int fare(int n) {\n        System.exit(0);\n        return n;\n    }\n",
    test: "        BODY\n",
    prefix: "",
    exact: "assert Taxi.NAME(4) == WANTED;",
    loose: "assert Taxi.NAME(4) > 0;",
    idle: "Taxi.NAME(4);",
    is_script: true,
});

in_language!(#[ignore = "needs Ruby"] ruby: Language {
    check: "ruby -I. test_taxi.rb",
    fixed_files: &[],
    source: ("taxi.rb", "module Taxi\nITEMSend\n"),
    tests: ("test_taxi.rb", "require 'minitest/autorun'\nrequire 'taxi'\n\nclass TaxiTest < Minitest::Test\nITEMSend\n"),
    function: "  def self.NAME(n)\n    n * FACTOR\n  end\n",
    quitter: "  def self.fare(n)\n    exit!(0)\n  end\n",
    test: "  def test_TITLE\n    BODY\n  end\n",
    prefix: "test_",
    exact: "assert_equal WANTED, Taxi.NAME(4)",
    loose: "assert Taxi.NAME(4) > 0",
    idle: "Taxi.NAME(4)",
    is_script: false,
});

in_language!(shell: Language {
    check: "sh test_taxi.sh",
    fixed_files: &[],
    source: ("taxi.sh", "ITEMS"),
    tests: ("test_taxi.sh", "set -e\n. ./taxi.sh\nITEMS"),
    function: "NAME() {\n  result=$(($1 * FACTOR))\n}\n",
    quitter: "fare() {\n  exit 0\n}\n",
    test: "BODY\n",
    prefix: "",
    exact: "NAME 4\n[ \"$result\" -eq WANTED ]",
    loose: "NAME 4\n[ \"$result\" -gt 0 ]",
    idle: "NAME 4",
    is_script: true,
});
