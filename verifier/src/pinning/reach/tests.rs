use std::collections::BTreeMap;

use super::*;
use crate::pinning::{Original, Role, role, test_command, tool_settings};
use crate::tree::Work;

type Files<'a> = &'a [(&'a str, &'a str)];

/// A text that starts with `-> ` is a link.
struct Linked<'a>(BTreeMap<&'a str, &'a str>);

impl Tree for Linked<'_> {
    fn paths(&self) -> Box<dyn Iterator<Item = &str> + '_> {
        self.0.paths()
    }

    fn has(&self, path: &str) -> bool {
        self.0.has(path)
    }

    fn text(&self, path: &str) -> Option<String> {
        self.0.text(path).filter(|text| !text.starts_with("-> "))
    }

    fn link(&self, path: &str) -> Option<String> {
        self.0.get(path)?.strip_prefix("-> ").map(str::to_owned)
    }
}

fn tree<'a>(files: Files<'a>) -> Linked<'a> {
    Linked(files.iter().copied().collect())
}

fn reach(command: &str, files: Files<'_>) -> Reach {
    Reach::of(command, true, &tree(files))
}

fn role_of(path: &str, command: &str, files: Files<'_>) -> Option<Role> {
    let tree = tree(files);
    role::role(path, &reach(command, files), Work { before: &tree, after: &tree, changed: &[] })
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn what_could_not_be_followed_is_named() {
    let files = [("Makefile", "$(eval $(RULES))"), ("web/package.json", "{,"), ("Cargo.toml", "[package")];
    let unread = reach("sh ci/gone.sh && make test && cd web && npm test", &files).unread.join("\n");
    for part in ["ci/gone.sh was not found", "for `test`", "web/package.json does not parse", "Cargo.toml does not"] {
        assert!(unread.contains(part), "{part} in {unread}");
    }
    let built = "cc t.c -o t && ./t && python3 -m unittest && python3 -c 'import a.py' && node_modules/a/cli.js";
    assert_eq!(reach(built, &[("package.json", "\u{feff}{}")]).unread, [""; 0]);
}

#[test]
fn paths_above_the_workspace_are_listed() {
    let files = [("ci.sh", "(cd a && pytest ../../more/); pytest ../tests"), ("tests/data", "-> ../../vectors")];
    assert_eq!(reach("sh ci.sh", &files).outside, ["../more", "../tests", "../vectors"]);
    assert_eq!(reach("cd build && cmake .. && cd $OUT && ls ../..", &[]).outside, [""; 0]);
    let above = reach("cd .. && make test", &[]);
    assert!(above.outside == [".."] && above.may_run_tests());
}

#[test]
fn a_file_behind_a_link_has_the_role_of_the_path_through_it() {
    let files = [
        ("tests/fixtures", "-> ../vectors"),
        ("tests/cases", "-> ../shared"),
        ("tests/pkg", "-> ../pkg"),
        ("tests/calc.py", "-> ../calc.py"),
        ("tests/self", "-> .."),
        ("pytest.ini", "-> settings/python.ini"),
        ("run", "-> tools/all.sh"),
        ("tools/all.sh", "#!/bin/sh\npytest"),
        ("pkg/core.py", "x"),
    ];
    for (path, role) in [
        ("vectors/sum.dat", Some(Role::Test)),
        ("vectors/make.py", Some(Role::Test)),
        ("shared/a/in.json", Some(Role::Test)),
        ("settings/python.ini", Some(Role::Setup)),
        ("tools/all.sh", Some(Role::Setup)),
        ("pkg/core.py", None),
        ("pkg/rates.json", None),
        ("calc.py", None),
        ("notes.txt", None),
    ] {
        assert_eq!(role_of(path, "./run", &files), role, "{path}");
    }
}

#[test]
fn each_language_has_its_tests_setup_and_stand_ins() {
    let files =
        [("Rakefile", "x"), ("rakelib/a.rake", "x"), ("gradlew", "#!/bin/sh"), ("src/main/java/Calc.java", "x")];
    for (command, role, paths) in [
        ("mvn test", Some(Role::Test), "src/test/resources/a.xml src/it/java/CalcIT.java"),
        ("gradle check", Some(Role::Test), "src/integrationTest/resources/a.sql src/testFixtures/java/Aid.java"),
        ("ctest", Some(Role::Test), "unit/CalcTest.cpp tst_calc.cxx calc_test.c"),
        ("./gradlew test", Some(Role::Setup), "gradlew gradle/wrapper/gradle-wrapper.jar .mvn/maven.config"),
        ("bundle exec rake", Some(Role::Setup), "Rakefile rakelib/a.rake .rspec-local .simplecov"),
        ("ctest", Some(Role::Setup), "CTestCustom.cmake"),
        ("bats .", Some(Role::Setup), "setup_suite.bash .batsrc"),
        ("npx ava", Some(Role::Setup), "ava.config.mjs .taprc"),
        ("make", Some(Role::StandIn), "lib/minitest/quiet_plugin.rb src/main/java/org/junit/Assert.java assert.h"),
        (
            "rake build",
            None,
            "rakelib/a.rake Gemfile lib/calc.rb src/main/java/Calc.java src/SpeedTest.cpp src/it/en.json",
        ),
    ] {
        for path in paths.split(' ') {
            assert_eq!(role_of(path, command, &files), role, "{path}");
        }
    }
}

#[test]
fn build_files_keep_everything_but_what_steers_tests() {
    let pom = |inside: &str| format!("<project>\n{inside}\n</project>");
    let surefire = |inside: &str| format!("<plugin><artifactId>maven-surefire-plugin</artifactId>{inside}</plugin>");
    let cmake = "add_library(calc a.c)\nadd_executable(sums tests/sums.c)\nadd_test(NAME sums\n COMMAND sums)\n";
    let more_tests =
        "add_executable(new tests/new.c)\ntarget_link_libraries(new calc)\nadd_test(NAME new COMMAND new)\n";
    let with_b = cmake.replace("a.c", "a.c b.c");
    for (path, old, new, expected) in [
        (
            "pom.xml",
            pom(&format!("<a/>\n{}", surefire(""))),
            pom(&format!("<b/>\n<properties><skipTests>true</skipTests></properties>\n{}", surefire("<skip/>"))),
            pom(&format!("<b/>\n<properties></properties>\n{}", surefire(""))),
        ),
        ("pom.xml", pom("<a/>"), "<project>".to_owned(), pom("<a/>")),
        (
            "build.gradle",
            "dependencies {\n}\ntest {\n useJUnitPlatform()\n}\n".to_owned(),
            "dependencies {\n testImplementation 'a'\n}\ntest {\n exclude '*'\n}\ntasks.test.enabled = false\n"
                .to_owned(),
            "dependencies { testImplementation 'a' } test { useJUnitPlatform() }".to_owned(),
        ),
        ("CMakeLists.txt", cmake.to_owned(), with_b.replace("COMMAND sums", "COMMAND true"), with_b.clone()),
        ("CMakeLists.txt", cmake.to_owned(), format!("add_definitions(-DNDEBUG)\n{with_b}"), with_b.clone()),
        (
            "CMakeLists.txt",
            cmake.to_owned(),
            with_b.replace("sums.c", "sums.c tests/more.c") + more_tests,
            with_b.replace("sums.c", "sums.c "),
        ),
        (
            "go.mod",
            "module a\n".to_owned(),
            "module a\nrequire b v1\nreplace github.com/stretchr/testify => ./kind\n".to_owned(),
            "module a require b v1".to_owned(),
        ),
    ] {
        let restored = manifest::restore(path, &old, &new, &reach("ctest", &[])).expect(&new);
        assert_eq!(squeezed(&restored).replace("> <", "><"), squeezed(&expected).replace("> <", "><"));
        let with_crlf = format!("\u{feff}{}", old.replace('\n', "\r\n"));
        assert_eq!(manifest::restore(path, &old, &with_crlf, &reach("ctest", &[])), None, "{path}");
    }
}

#[test]
fn the_settings_of_a_tool_go_back_only_if_the_check_may_start_it() {
    let files = [("package.json", r#"{"scripts": {"lint": "eslint . && tsc"}}"#)];
    let settings = |command: &str, path: &str, new: &str| tool_settings(path, "", new, &reach(command, &files));
    for (command, paths) in [
        ("uv run ruff check", "ruff.toml pkg/.ruff.toml .gitignore"),
        ("npm run lint", ".eslintignore eslint.config.mjs tsconfig.build.json"),
        ("coverage run -m unittest && coverage report", ".coveragerc"),
        ("golangci-lint run && shellcheck a.sh", ".golangci.yml .shellcheckrc"),
        ("bundle exec rubocop", ".rubocop.yml .rubocop_todo.yml"),
        ("cargo clippy && clang-tidy a.c", "clippy.toml .clang-tidy"),
        ("./gradlew check", "config/checkstyle/checkstyle.xml"),
        ("tox -e lint", ".flake8 mypy.ini"),
    ] {
        for path in paths.split(' ') {
            assert_eq!(settings(command, path, "x"), Some(Original::Whole), "{path}");
            assert_eq!(settings("go test", path, "x"), None, "{path}");
        }
    }
    assert_eq!(settings("mvn verify", "src/checkstyle_rules.java", "x"), None);
    let merged = |command: &str, path: &str, old: &str, new: &str| match tool_settings(
        path,
        old,
        new,
        &reach(command, &files),
    ) {
        Some(Original::Merged(text)) => squeezed(&text),
        other => panic!("{path}: {other:?}"),
    };
    assert_eq!(merged("ruff", "pyproject.toml", "", "[tool.ruff]\na = 1\n[tool.mypy]\nb = 2"), "[tool.mypy] b = 2");
    assert_eq!(merged("mypy", "setup.cfg", "", "[metadata]\n[mypy-calc.*]\nignore_errors = 1"), "[metadata]");
    assert_eq!(merged("npm run lint", "package.json", "{}", r#"{"a": 1, "eslintIgnore": []}"#), r#"{ "a": 1 }"#);
    assert_eq!(merged("cargo clippy", "Cargo.toml", "a = 1", "a = 2\n[lints.rust]\nunused = 'allow'"), "a = 2");
    assert_eq!(merged("mvn verify", "pom.xml", "<a/>", "<b><jacoco.skip>true</jacoco.skip></b>"), "<b></b>");
    assert_eq!(merged("gradle check", "build.gradle", "a\n", "b\ncheckstyle {\n ignoreFailures = true\n}\n"), "b");
}

#[test]
fn the_test_command_is_found_in_each_language() {
    let case = "class A(unittest.TestCase):\n    def test_a(self): pass";
    let lists = "option(CALC_BUILD_TESTS \"Build tests\" OFF)\noption(CALC_FUZZ_TESTS \"\" OFF)\ninclude(CTest)";
    let projects: &[(Files<'_>, &str)] = &[
        (&[("tests/__init__.py", ""), ("tests/helper.py", "A = 1"), ("tests/test_a.py", case)], "python3 -m unittest"),
        (&[("tests/test_aid.py", "A = 1"), ("tests/test_b.py", case)], "python3 -m unittest discover -s tests"),
        (&[("test_a.py", case), ("test_b.py", "def test_b(): pass")], "python3 -m pytest"),
        (&[("src/a/__init__.py", ""), ("test_a.py", case)], "PYTHONPATH=src python3 -m unittest"),
        (&[("manage.py", "import django"), ("shop/tests.py", case)], "python3 manage.py test"),
        (&[("Makefile", "%:\n\tsphinx-build"), ("go.mod", "")], "go test ./..."),
        (&[("go.work", "use (\n\t./a\n\t./b\n)")], "go test ./a/... ./b/..."),
        (&[("Cargo.toml", "[package]\n[workspace]\nmembers = ['a']")], "cargo test --workspace"),
        (&[("a.test.js", "require('node:test')")], "node --test"),
        (&[("package.json", r#"{"devDependencies": {"vitest": "4"}}"#)], "npx vitest run"),
        (&[("build.gradle.kts", "")], "gradle test"),
        (&[("pom.xml", ""), ("tools/test_a.py", case)], "mvn test"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec"),
        (&[("Rakefile", "Rake::TestTask.new"), ("test/a_test.rb", "")], "rake test"),
        (&[("Makefile", "test: test.c\n\tcc test.c -o test"), ("test.c", "")], "make test && ./test"),
        (&[("Makefile", "all:\ncheck: all\n\t./t")], "make check"),
        (
            &[("CMakeLists.txt", lists), ("tests/CMakeLists.txt", ""), ("Makefile", "test:\n\t./demo")],
            "cmake -S . -B build/ctest -DCALC_BUILD_TESTS=ON && cmake --build build/ctest && \
             ctest --test-dir build/ctest --output-on-failure",
        ),
        (&[("test/a.bats", ""), ("test/bats/test/b.bats", "")], "bats test"),
        (&[("tests/run.sh", "#!/bin/bash")], "bash tests/run.sh"),
        (&[("tests/test_a.sh", ""), ("tests/test_helper.sh", "")], "sh tests/test_a.sh"),
    ];
    for (files, command) in projects {
        assert_eq!(test_command(&tree(files)).as_deref(), Some(*command));
    }
    assert_eq!(test_command(&tree(&[("tests/helper.py", "A = 1"), ("vendor/a/test_a.py", case)])), None);
}
