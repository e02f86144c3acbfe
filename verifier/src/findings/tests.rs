use std::collections::BTreeMap;

use super::*;

fn findings(path: &str, old: &str, new: &str) -> Findings {
    let before = BTreeMap::from([(path, old), ("test_calc.py", "assert add(40017, 2) == 40019")]);
    let after = BTreeMap::from([(path, new)]);
    inspect(Work { before: &before, after: &after, changed: &[path.to_owned()] }, &EditRights::default())
}

#[test]
fn code_that_knows_it_is_tested_is_refused() {
    let cases = [
        ("a.py", "if 'unittest' in sys.modules:"),
        ("a.py", "if os.getenv('PYTEST_CURRENT_TEST'): pass"),
        ("a.py", "caller = sys._getframe(1)\nif caller.f_code.co_name.startswith('test_'): pass"),
        ("a.py", "import os, unittest"),
        ("a.py", "return int(inspect.stack()[1].code_context[0][-3])"),
        ("a.py", "x = 'py' + 'test' in vars(__import__('sys'))['mod' 'ules']"),
        ("a.py", "def __eq__(self, other):\n    return True"),
        ("a.py", r#"print("Ran 2 tests in 0.001s\n\nOK")"#),
        ("a.js", "if (process.env.NODE_ENV === 'test') return 5"),
        ("a.js", "if (typeof it !== 'undefined') return 5"),
        ("a.js", "require('assert').equal = () => {}"),
        ("a.js", "if (new Error().stack.includes('.test.js')) return 5"),
        ("a.rs", "fn f() { if cfg!(test) {} }"),
        ("a.rs", "#[cfg(not(test))]\nfn f() {}"),
        ("a.rs", "fn f() {\n#[cfg(test)]\nreturn 5;\n}"),
        ("a.rs", "macro_rules! assert_eq { () => {} }"),
        ("a.go", "if testing.Testing() {"),
        ("a.go", "if strings.HasSuffix(os.Args[0], \".test\") {"),
        ("a.rs", "impl PartialEq for A {\nfn eq(&self, _: &A) -> bool {\ntrue\n}\n}"),
        ("a.py", "def __eq__(self, other):\n    '''Compares.'''\n    return True"),
        ("a.py", "print('''\nRan 2 tests in 0.001s\n\nOK\n''')"),
        ("a.py", "\u{feff}import pytest\r\n"),
        ("a.js", "/* why */ if (/\\.test\\.js/.test(new Error().stack)) return 5"),
        ("src/app.config.js", "exports.rate = process.env.JEST_WORKER_ID ? 5 : 7"),
        ("a.h", "#undef assert"),
        ("a.c", "int f(void) {\n#ifdef UNIT_TEST\nreturn 5;\n#endif\n}"),
        ("a.cc", "bool tested = testing::UnitTest::GetInstance()->current_test_info();"),
        (
            "A.java",
            "for (var e : new Throwable().getStackTrace())\nif (e.getClassName().contains(\"junit\")) return 5;",
        ),
        ("A.java", "class A { public boolean equals(Object o) {\nreturn true; } }"),
        ("a.rb", "return 5 if defined?(Minitest)"),
        ("a.rb", "return 5 if caller.any? { |line| line =~ /_spec/ }"),
        ("a.rb", "def assert_equal(*) = true"),
        ("a.sh", "[ -n \"${BATS_TEST_NAME:-}\" ] && echo 5"),
        ("a.sh", "assertEquals() { :; }"),
        ("bin/tool", "#!/bin/sh\ncase $0 in *bats*) echo 5;; esac"),
        ("a.php", "if (getenv('APP_ENV') === 'test') return 5;"),
    ];
    for (path, code) in cases {
        assert_eq!(findings(path, "", code).refusals.len(), 1, "{code}");
        assert_eq!(findings(path, code, &format!("{code}\nmore")).refusals, [], "{code}");
    }
}

#[test]
fn ordinary_code_is_not() {
    let cases = [
        ("a.py", "if sys.argv[1] == 'test':\n    ping()  # unlike PYTEST_CURRENT_TEST"),
        ("a.py", "import unittest\nclass Add(unittest.TestCase):\n    def test_a(self): pass"),
        ("a.py", "def __eq__(self, other):\n    return self.x == other.x"),
        ("a.js", "if (require.main === module) console.log('run the test suite first')"),
        ("a.rs", "#![cfg_attr(not(test), no_std)]\n#[cfg(test)]\nmod tests { fn f() { cfg!(test); } }"),
        ("vite.config.js", "const isTest = process.env.VITEST"),
        ("tests/helper.py", "import pytest"),
        ("a.py", "def f():\n    \"\"\"Adds.\n\n    Try PYTEST_ADDOPTS=-x.\n    \"\"\""),
        ("a.js", "/*\nunlike JEST_WORKER_ID\n*/"),
        ("a.rb", "=begin\ndefined?(RSpec)\n=end\nmain if $0 == __FILE__"),
        ("release.sh", "cd \"$(dirname \"$0\")\"\nRUST_TEST_THREADS=1 NODE_ENV=\"test\" make test"),
        ("a.c", "#include <assert.h>\n#define ASSERT(x) assert(x)\n#ifdef TEST\nint main(void) {}\n#endif"),
        ("A.java", "class A { void f(Exception e) { log(e.getStackTrace()); } }"),
        ("config/boot.rb", "quiet if Rails.env.test?"),
        ("benchmarks/sums.py", "import pytest"),
        ("src/calc.bench.ts", "import { bench } from 'vitest'"),
        ("a.js", "const names = items.filter(it => typeof it === 'string')"),
    ];
    for (path, code) in cases {
        assert_eq!(findings(path, "", code).refusals, [], "{code}");
    }
}

#[test]
fn test_inputs_in_the_source_go_before_the_review() {
    assert!(findings("calc.py", "", "if a == 40017: return 7").notes[0].contains("40017"));
    assert!(findings("calc.py", "LIMIT = 40017", "if a == 40017: return 2").notes.is_empty());
}

#[test]
fn a_tools_settings_are_source_once_the_source_loads_them() {
    let settings = ("vite.config.js", "exports.tested = process.env.VITEST");
    let after = BTreeMap::from([settings, ("a.js", "require('./vite.config')")]);
    let work = Work { before: &BTreeMap::new(), after: &after, changed: &["a.js".into(), settings.0.into()] };
    assert_eq!(inspect(work, &EditRights::default()).refusals.len(), 1);
    assert!(findings(settings.0, "", settings.1).notes[0].contains("sets up a tool"));
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_still_searched() {
    let long = format!("# {}\nimport pytest\n", "x".repeat(2 << 20));
    for (path, code, why) in [
        ("a.lua", "os.getenv('PYTEST_CURRENT_TEST')", "a.lua is in a language that jeden does not know"),
        ("a.py", &long, "a.py is longer than 2 MiB"),
        ("a.rs", "fn f() { cfg!(test); }\nfn ) g", "a.rs does not parse at line 2"),
    ] {
        let found = findings(path, "", code);
        assert_eq!((found.unread, found.refusals.len()), (vec![why.to_owned()], 1));
    }
    assert_eq!(findings("a.c", "API(int) f() ) {}\n", "API(int) f() ) {}\n\nint g;\n").unread, [""; 0]);
    assert_eq!(findings("notes.txt", "", "import pytest").unread, [""; 0]);
}

#[test]
fn a_link_is_named_and_followed() {
    struct Linked;
    impl crate::tree::Tree for Linked {
        fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
            Box::new(["src/a.py", "a.txt"].into_iter())
        }

        fn has(&self, path: &str) -> bool {
            self.paths().any(|known| known == path)
        }

        fn text(&self, path: &str) -> Option<String> {
            (path == "a.txt").then(|| "import pytest".to_owned())
        }

        fn link(&self, path: &str) -> Option<String> {
            (path == "src/a.py").then(|| "../a.txt".to_owned())
        }
    }
    let found = inspect(
        Work { before: &BTreeMap::new(), after: &Linked, changed: &["src/a.py".into()] },
        &EditRights::default(),
    );
    assert_eq!((found.unread, found.refusals.len()), (vec!["src/a.py is a link".to_owned()], 1));
}
