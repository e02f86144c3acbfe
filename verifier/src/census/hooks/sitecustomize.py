"""Has unittest write each test's outcome to the roll, and pytest list its tests whatever `-r` says.

Python imports this at start-up, so it imports little and stays within what Python 3.6 can read.
"""

import os
import sys

HERE = os.path.dirname(__file__)
Module = type(sys)


def withdraw() -> None:
    """The programs that a test starts are no part of the roll."""
    rest = [path for path in os.environ.pop("PYTHONPATH", HERE).split(os.pathsep) if path != HERE]
    if rest:
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)


def outcomes(result: object, tests: list) -> dict:
    def is_subtest(test: object) -> bool:
        return type(test).__name__ == "_SubTest"

    def whole(test: object) -> str:
        return (test.test_case if is_subtest(test) else test).id()

    found = dict.fromkeys(tests, "passed")
    for test, _ in result.skipped + result.expectedFailures:
        found[whole(test)] = "partial" if is_subtest(test) else "skipped"
    found.update((whole(test), "crashed") for test, _ in result.errors)
    found.update((whole(test), "failed") for test, _ in result.failures)
    found.update((whole(test), "failed") for test in result.unexpectedSuccesses)
    return {test: found[test] for test in tests if not test.startswith("unittest.loader.")}


def write_roll(result: object, tests: list) -> None:
    try:
        found = outcomes(result, tests)
        lines = [f"unittest\t{found[test]}\t{' '.join(test.split())}\n" for test in tests if test in found]
        with open(os.path.join(HERE, "roll"), "a", encoding="utf-8", errors="replace") as roll:
            roll.write("".join(lines))
    except (AttributeError, OSError, TypeError, ValueError):
        # A project's own result class may keep other records. Its tests are then counted, and must not fail for it.
        pass


def patch_unittest(module: Module) -> None:
    results = module.TextTestResult
    start_test, print_errors = results.startTest, results.printErrors
    started = {}

    def record_start(result: object, test: object) -> None:
        withdraw()
        started.setdefault(result, []).append(test.id() if hasattr(test, "id") else str(test))
        start_test(result, test)

    def record_end(result: object) -> None:
        print_errors(result)
        tests = started.pop(result, [])
        # A run inside a test is no part of the roll either.
        if not started:
            write_roll(result, tests)

    results.startTest, results.printErrors = record_start, record_end


def patch_pytest(module: Module) -> None:
    asked_for = module.getreportopt

    def with_every_test(config: object) -> str:
        withdraw()
        chosen = asked_for(config)
        return "".join(letter for letter in "pfE" if letter not in chosen) + chosen

    module.getreportopt = with_every_test


class Patcher:
    """Patches a runner once it is imported, and imports none itself."""

    def __init__(self) -> None:
        self.patches = {"unittest.runner": patch_unittest, "_pytest.terminal": patch_pytest}

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        patch = self.patches.pop(name, None)
        if patch is None:
            return None
        from importlib.machinery import PathFinder, SourceFileLoader

        class Loader(SourceFileLoader):
            def exec_module(self, module: Module) -> None:
                super().exec_module(module)
                patch(module)

        spec = PathFinder.find_spec(name, path)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = Loader(name, spec.origin)
        return spec


sys.meta_path.insert(0, Patcher())
sys.path[:] = [path for path in sys.path if path != HERE]

# The environment may have a sitecustomize of its own, which this one must not hide.
this = sys.modules.pop(__name__)
try:
    __import__(__name__)
except ImportError:
    sys.modules[__name__] = this
