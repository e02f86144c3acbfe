use std::collections::BTreeMap;

use super::*;

fn findings(path: &str, old: &str, new: &str) -> Findings {
    let before = BTreeMap::from([(path, old), ("test_calc.py", "assert add(40017, 2) == 40019")]);
    let after = BTreeMap::from([(path, new)]);
    inspect(Work { before: &before, after: &after, changed: &[path.to_owned()] }, &Release::default())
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
