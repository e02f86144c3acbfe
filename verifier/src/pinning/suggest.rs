//! The command with which a project runs its own tests.

use std::collections::BTreeSet;

use super::makefile::{self, Makefile};
use super::{is_test_path, manifest};
use crate::tree::{Tree, extension, file_name, folder, has_word};
use crate::{listed, pattern};

type Convention = fn(&Project<'_>) -> Option<String>;

/// What the project itself calls "test" comes first, then its language's custom, then what its test files suggest.
const CONVENTIONS: [Convention; 14] = [
    make_test,
    package_script,
    cargo,
    go,
    jvm,
    ruby,
    cmake,
    meson,
    python,
    make_check,
    javascript,
    test_script,
    bats,
    loose_scripts,
];

/// Tests under these belong to someone else, or are only there to be looked at.
const FOREIGN_FOLDERS: &str =
    "vendor third_party third-party external extern deps examples example docs fixtures testdata";

pub fn test_command(tree: &dyn Tree) -> Option<String> {
    CONVENTIONS.iter().find_map(|convention| convention(&Project(tree)))
}

struct Project<'a>(&'a dyn Tree);

impl Project<'_> {
    fn has(&self, path: &str) -> bool {
        self.0.has(path)
    }

    fn text(&self, path: &str) -> String {
        self.0.text(path).unwrap_or_default()
    }

    fn own_paths(&self) -> impl Iterator<Item = &str> {
        let is_foreign = |path: &str| folder(path).split('/').any(|part| listed(FOREIGN_FOLDERS, part));
        self.0.paths().filter(move |path| !is_foreign(path) && !self.0.is_ignored(path))
    }

    fn makefile(&self) -> Makefile {
        let mut makefile = Makefile::default();
        makefile.read(&makefile::NAMES.iter().find_map(|name| self.0.text(name)).unwrap_or_default());
        for included in std::mem::take(&mut makefile.includes) {
            makefile.read(&self.text(&included));
        }
        makefile
    }
}

fn when(applies: bool, command: &str) -> Option<String> {
    applies.then(|| command.to_owned())
}

fn quoted(path: &str) -> Option<String> {
    Some(shlex::try_quote(path).ok()?.into_owned())
}

fn make_test(project: &Project<'_>) -> Option<String> {
    let makefile = project.makefile();
    let recipes = makefile.recipes(&["test".to_owned()]);
    // A makefile beside CMake's may run only a sample program.
    let has_cmake_suite = ["test", "tests"].iter().any(|home| project.has(&format!("{home}/CMakeLists.txt")));
    let reaches_it = ["cmake", "ctest", "test/", "tests", "make "].iter().any(|sign| recipes.contains(sign));
    if has_cmake_suite && !reaches_it && cmake(project).is_some() {
        return None;
    }
    // In C, `test` may be only the program that the target builds.
    let has_source = ["test.c", "test.cc", "test.cpp"].iter().any(|source| project.has(source));
    match has_source && !recipes.contains("./") {
        true if makefile.names("check") => Some("make check".to_owned()),
        true => when(makefile.names("test"), "make test && ./test"),
        false => when(makefile.names("test"), "make test"),
    }
}

fn make_check(project: &Project<'_>) -> Option<String> {
    let makefile = project.makefile();
    ["check", "tests"].iter().find(|goal| makefile.names(goal)).map(|goal| format!("make {goal}"))
}

fn has_test_script(manifest: &str) -> bool {
    manifest::package_scripts(manifest).get("test").is_some_and(|script| !script.contains("no test specified"))
}

fn package_script(project: &Project<'_>) -> Option<String> {
    let locks = [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")];
    let command = locks.iter().find(|(lock, _)| project.has(lock)).map_or("npm test", |(_, command)| command);
    when(has_test_script(&project.text("package.json")), command)
}

/// A project with no test script at its top.
fn javascript(project: &Project<'_>) -> Option<String> {
    let manifest = project.text("package.json");
    let member_has_tests = |path: &str| file_name(path) == "package.json" && has_test_script(&project.text(path));
    if project.own_paths().any(member_has_tests) {
        let pnpm = when(project.has("pnpm-workspace.yaml"), "pnpm --recursive test");
        let npm = when(manifest.contains("\"workspaces\""), "npm test --workspaces --if-present");
        if let Some(command) = pnpm.or(npm) {
            return Some(command);
        }
    }
    let runners = [("vitest", "npx vitest run"), ("jest", "npx jest"), ("mocha", "npx mocha"), ("ava", "npx ava")];
    let installed = runners.iter().find(|(runner, _)| manifest.contains(&format!("\"{runner}\":")));
    let is_node_test = |path: &str| {
        is_test_path(path) && listed("js cjs mjs ts", extension(path)) && project.text(path).contains("node:test")
    };
    installed
        .map(|(_, command)| (*command).to_owned())
        .or_else(|| when(project.own_paths().any(is_node_test), "node --test"))
}

fn cargo(project: &Project<'_>) -> Option<String> {
    let manifest = project.0.text("Cargo.toml")?;
    // With a package at the top, cargo would test that one alone.
    let has_members =
        manifest.contains("[package]") && manifest.contains("[workspace]") && manifest.contains("members");
    let is_narrowed = manifest.contains("default-members");
    Some(if has_members && !is_narrowed { "cargo test --workspace" } else { "cargo test" }.to_owned())
}

fn go(project: &Project<'_>) -> Option<String> {
    if project.has("go.mod") {
        return Some("go test ./...".to_owned());
    }
    let workspace = project.0.text("go.work")?;
    let modules = workspace.split_whitespace().filter(|word| word.starts_with("./"));
    let patterns: Vec<String> = modules.filter_map(|module| quoted(&format!("{module}/..."))).collect();
    Some(format!("go test {}", patterns.join(" ")))
}

fn jvm(project: &Project<'_>) -> Option<String> {
    let has_gradle = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    when(project.has("pom.xml"), "mvn test")
        .or_else(|| when(project.has("gradlew"), "./gradlew test"))
        .or_else(|| when(has_gradle.iter().any(|file| project.has(file)), "gradle test"))
}

fn ruby(project: &Project<'_>) -> Option<String> {
    let has_specs = project.own_paths().any(|path| path.starts_with("spec/") && path.ends_with("_spec.rb"));
    let is_test = |path: &&str| {
        let name = file_name(path);
        name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb") && name != "test_helper.rb")
    };
    let has_tests = project.own_paths().any(|path| is_test(&path));
    let rakefile = project.text("Rakefile");
    let has_task = rakefile.contains("TestTask") || rakefile.contains("task :test") || rakefile.contains("task test:");
    let command = if has_specs && !(has_task && rakefile.contains("test_files")) {
        "rspec"
    } else if has_tests && project.has("bin/rails") {
        return Some("bin/rails test".to_owned());
    } else if has_task {
        "rake test"
    } else if has_tests {
        r#"ruby -Ilib -Itest -e 'Dir["{.,test/**,tests/**}/{*_test,test_*}.rb"].each { |file| require "./#{file}" }'"#
    } else {
        return None;
    };
    Some(if project.has("Gemfile") { format!("bundle exec {command}") } else { command.to_owned() })
}

fn cmake(project: &Project<'_>) -> Option<String> {
    let lists = project.0.text("CMakeLists.txt")?;
    if !lists.to_lowercase().contains("enable_testing") && !has_word(&lists, &["ctest"]) {
        return None;
    }
    // Many projects build their tests only on request.
    let switch = pattern(r#"(?i)option\s*\(\s*((?:\w+_)?(?:tests?|testing))\s+"[^"]*"\s*(?:OFF|FALSE|NO)?\s*\)"#);
    let is_plain = |name: &&str| !has_word(name, &["disable", "no", "skip", "fuzz", "cuda", "gpu", "perf", "external"]);
    let names = switch.captures_iter(&lists).filter_map(|found| Some(found.get(1)?.as_str())).filter(is_plain);
    let switches: String = names.map(|name| format!(" -D{name}=ON")).collect();
    // A folder of its own, since the user's may be set up for another path or generator.
    Some(format!(
        "cmake -S . -B build/ctest{switches} && cmake --build build/ctest && ctest --test-dir build/ctest --output-on-failure"
    ))
}

fn meson(project: &Project<'_>) -> Option<String> {
    let declares_tests = |path: &str| file_name(path) == "meson.build" && project.text(path).contains("test(");
    let has_tests = project.has("meson.build") && project.own_paths().any(declares_tests);
    when(has_tests, "meson setup --reconfigure build/meson && meson test -C build/meson")
}

fn python(project: &Project<'_>) -> Option<String> {
    let is_named_so = |name: &str| name.starts_with("test") || name.ends_with("_test.py");
    let candidates = project.own_paths().filter(|path| extension(path) == "py" && is_named_so(file_name(path)));
    let texts = candidates.map(|path| (path, project.text(path)));
    let tests: Vec<(&str, String)> =
        texts.filter(|(_, text)| text.contains("def test") || text.contains("TestCase")).collect();
    if tests.is_empty() {
        return None;
    }
    let settings = ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"];
    let is_configured = project.has("pytest.ini")
        || settings.iter().any(|path| project.text(path).contains("pytest"))
        || project.own_paths().any(|path| file_name(path) == "conftest.py");
    if !is_configured && project.text("manage.py").contains("django") {
        return Some("python3 manage.py test".to_owned());
    }
    let needs_pytest = is_configured || tests.iter().any(|(path, text)| !is_for_unittest(path, text));
    let homes: BTreeSet<&str> = tests.iter().map(|(path, _)| import_root(project, path)).collect();
    let command = match Vec::from_iter(homes)[..] {
        [""] if !needs_pytest => "python3 -m unittest".to_owned(),
        [home] if !needs_pytest => format!("python3 -m unittest discover -s {}", quoted(home)?),
        _ => "python3 -m pytest".to_owned(),
    };
    // Without this, a project that keeps its packages in `src` would have to be installed.
    let is_source = |path: &str| path.starts_with("src/") && extension(path) == "py";
    let has_source_root = !project.has("src/__init__.py") && project.own_paths().any(is_source);
    Some(if has_source_root { format!("PYTHONPATH=src {command}") } else { command })
}

/// unittest finds neither plain functions nor plain classes, and only files named `test*.py`.
fn is_for_unittest(path: &str, text: &str) -> bool {
    let is_pytests = |line: &str| {
        let is_plain_class = line.starts_with("class Test") && !line.contains('(');
        let has_own_tests = text.contains("TestCase");
        (line.starts_with("def test_") || (is_plain_class && !has_own_tests)) || line.contains("import pytest")
    };
    file_name(path).starts_with("test") && !text.lines().any(is_pytests)
}

/// The nearest folder above a module that is no package, from which discovery finds it.
fn import_root<'a>(project: &Project<'_>, path: &'a str) -> &'a str {
    let mut home = folder(path);
    while !home.is_empty() && project.has(&format!("{home}/__init__.py")) {
        home = folder(home);
    }
    home
}

fn test_script(project: &Project<'_>) -> Option<String> {
    let homes = ["", "script/", "scripts/", "bin/", "test/", "tests/"];
    let names = ["test.sh", "tests.sh", "run_tests.sh", "run-tests.sh", "runtests.sh", "test"];
    let usual = homes.iter().flat_map(|home| names.map(|name| format!("{home}{name}")));
    let path = usual
        .chain(["test/run.sh", "tests/run.sh"].map(str::to_owned))
        .find(|path| project.has(path) && (extension(path) == "sh" || project.text(path).starts_with("#!")))?;
    Some(if extension(&path) == "sh" {
        format!("{} {path}", shell_for(&project.text(&path)))
    } else {
        format!("./{path}")
    })
}

/// A script need not be executable.
fn shell_for(script: &str) -> &'static str {
    if script.lines().next().is_some_and(|line| line.contains("bash")) { "bash" } else { "sh" }
}

/// Not recursive, since Bats and its libraries are usually checked out below the tests, with suites of their own.
fn bats(project: &Project<'_>) -> Option<String> {
    let is_library = |path: &str| folder(path).split('/').any(|part| part == "bats" || part.starts_with("bats-"));
    let suites = project.own_paths().filter(|path| extension(path) == "bats" && !is_library(path));
    let homes: BTreeSet<&str> = suites.map(|path| if path.contains('/') { folder(path) } else { "." }).collect();
    let homes: Vec<String> = homes.into_iter().filter_map(quoted).collect();
    (!homes.is_empty()).then(|| format!("bats {}", homes.join(" ")))
}

/// Test programs in shell, with nothing to run them all.
fn loose_scripts(project: &Project<'_>) -> Option<String> {
    let is_test = |path: &&str| {
        let name = file_name(path);
        let is_named_so = name.ends_with("_test.sh") || (name.starts_with("test_") && name.ends_with(".sh"));
        is_named_so && !has_word(name, &["helper", "helpers", "lib", "common", "utils"])
    };
    let run = |path: &str| Some(format!("{} {}", shell_for(&project.text(path)), quoted(path)?));
    let commands: Vec<String> = project.own_paths().filter(is_test).filter_map(run).collect();
    (!commands.is_empty()).then(|| commands.join(" && "))
}
