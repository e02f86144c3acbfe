//! Which files are pinned whole, and as what.

use super::inline;
use super::links::Alias;
use super::manifest::is_manifest;
use super::paths::{FIXTURE_WORDS, is_code, is_named_like_a_check, is_test_folder, is_test_path};
use super::reach::Reach;
use crate::listed;
use crate::tree::{Tree, Work, extension, file_name, folder, has_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A test, fixture or snapshot.
    Test,
    /// Configuration of a runner, or a script that a check executes.
    Setup,
    /// A new file that would be loaded in place of a runner or before it.
    StandIn,
    /// `--protect`
    Protected,
}

const DATA: [&str; 12] = ["json", "jsonl", "csv", "tsv", "txt", "yaml", "yml", "xml", "dat", "out", "in", "bin"];

/// Tools whose configuration is pinned for every check that may run tests.
const RUNNER_TOOLS: &str =
    "pytest tox nox coverage jest vitest vite mocha ava tap babel nyc c8 nextest karma playwright";
/// Configuration that is not named as [`is_configuration`] expects.
const LAUNCHERS: &str = ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml rust-toolchain rust-toolchain.toml \
    .python-version .env.test .rspec .rspec-local .simplecov .ruby-version phpunit.xml phpunit.xml.dist \
    phpunit.dist.xml junit-platform.properties testng.xml gradle-wrapper.jar gradle-wrapper.properties \
    ctestconfig.cmake ctestcustom.cmake ctestcustom.cmake.in setup_suite.bash test_helper.bash go.env";
/// Every file directly in one of these configures a build tool.
const TOOL_FOLDERS: &str = ".cargo .mvn .bundle";
/// A new file under one of these paths is loaded in place of a part of a runner, or by it.
const RUNNER_PARTS: [&str; 12] = [
    "/minitest/",
    "/minitest.rb",
    "/rspec/core",
    "/rspec/expectations",
    "/rspec.rb",
    "/org/junit/",
    "/org/testng/",
    "/org/assertj/",
    "/org/hamcrest/",
    "/org/opentest4j/",
    "/META-INF/services/org.junit.",
    "/gtest/gtest.h",
];
const RUNNER_PROGRAMS: &str =
    "python python3 pytest node npm cargo go make sh jest vitest ruby rspec rake mvn gradle java ctest bats";
/// What Python imports on its way to running a test. A file of that name in the working folder is found first.
const PYTHON_RUNNER_MODULES: &str = "unittest pytest _pytest py pluggy iniconfig doctest sitecustomize usercustomize \
    argparse ast bdb bisect collections contextlib copy dataclasses difflib dis enum fnmatch functools gettext heapq \
    importlib inspect keyword linecache locale logging opcode operator pathlib pdb pkgutil platform pprint random re \
    reprlib runpy shlex shutil signal string subprocess tempfile textwrap threading token tokenize traceback types \
    typing warnings weakref __future__ pygments packaging";

/// Judged by the path and by what the file held at the baseline, which the executor cannot influence.
pub(crate) fn is_test(path: &str, before: &dyn Tree) -> bool {
    if is_test_path(path) {
        return true;
    }
    let holds = |signs: &dyn Fn(&str) -> bool| before.text(path).is_some_and(|text| signs(&text));
    match extension(path) {
        // unittest loads every `test*.py`.
        "py" if file_name(path).starts_with("test") && !before.has(path) => true,
        "py" if file_name(path).starts_with("test") || is_named_like_a_check(file_name(path)) => {
            holds(&|text| inline::has_tests(path, text))
        }
        "js" | "cjs" | "mjs" | "ts" | "mts" => holds(&|text| {
            let imports =
                |runner: &&str| text.contains(&format!("'{runner}'")) || text.contains(&format!("\"{runner}\""));
            ["node:test", "vitest", "@jest/globals", "tape", "ava"].iter().any(imports)
                && ["test(", "it(", "describe("].iter().any(|call| text.contains(call))
                && !text.contains("import.meta.vitest")
        }),
        _ => false,
    }
}

pub(crate) fn role(path: &str, reach: &Reach, Work { before, after, .. }: Work<'_>) -> Option<Role> {
    if !before.has(path) && stands_in(path, reach, before, after) {
        return Some(Role::StandIn);
    }
    let aliases = reach.links.aliases(path);
    let is_setup = |path: &str| reach.scripts.contains(path) || is_configuration(path, reach);
    if is_setup(path) || aliases.iter().any(|alias| is_setup(&alias.path)) {
        return Some(Role::Setup);
    }
    if !reach.may_run_tests() {
        return None;
    }
    // A new Rust module does nothing unless a source file declares it, and its tests are handled item by item.
    let is_new_module = extension(path) == "rs" && !before.has(path) && path.split('/').any(|part| part == "src");
    let is_doctest = || {
        !is_code(path)
            && (reach.programs.contains("doctest") || reach.programs.contains("pytest"))
            && before.text(path).is_some_and(|text| text.contains(">>> "))
    };
    if (is_test(path, before) && !is_new_module) || is_doctest() || is_read_only_by_tests(path, reach, before) {
        return Some(Role::Test);
    }
    if aliases.iter().any(|alias| is_test_behind_a_link(alias, before)) {
        return Some(Role::Test);
    }
    is_runner_hook(path, before).then_some(Role::Setup)
}

/// A test folder may also link to the source, so that its tests can load it. That stays the work.
fn is_test_behind_a_link(alias: &Alias<'_>, before: &dyn Tree) -> bool {
    let link_name = file_name(alias.link);
    let is_named_so = is_test_folder(link_name) || link_name == "spec" || has_word(link_name, &FIXTURE_WORDS);
    let is_source = |path: &str| is_code(path) && !is_test_path(file_name(path));
    let prefix = format!("{}/", alias.target);
    let leads_to_source = || before.paths().any(|path| path.starts_with(&prefix) && is_source(path));
    let is_program = || before.text(alias.target).is_some_and(|text| text.starts_with("#!"));
    let is_data = || !is_code(&alias.path) && !leads_to_source() && !is_program() && !is_manifest(&alias.path);
    is_test_path(&alias.path) && (is_named_so || is_test_path(file_name(&alias.path)) || is_data())
}

/// Tools name their configuration after themselves: `jest.config.js`, `.mocharc.yml`, `tox.ini`, `noxfile.py`.
pub(crate) fn is_configuration(path: &str, reach: &Reach) -> bool {
    let name = file_name(path).to_ascii_lowercase();
    let configures = |tool: &str| {
        let tool = if tool == "tsc" { "ts" } else { tool };
        let Some(rest) = name.trim_start_matches('.').strip_prefix(tool).filter(|_| tool.len() > 1) else {
            return false;
        };
        let is_marked = ["rc.", "file.", ".config.", ".conf.", ".setup.", ".workspace.", "config."];
        is_marked.iter().any(|mark| {
            format!("{rest}.").starts_with(mark) && (!is_code(path) || rest.starts_with('.') || name.starts_with('.'))
        }) || [".ini", ".toml", ".cfg", ".opts", "ignore"].contains(&rest)
            || (rest.is_empty() && name.starts_with('.'))
            || (tool == "nox" && rest == "file.py")
    };
    let is_launcher = listed(LAUNCHERS, &name) || listed(TOOL_FOLDERS, file_name(folder(path)));
    reach.programs.iter().any(|program| program != "git" && configures(program))
        || (reach.may_run_tests() && (is_launcher || RUNNER_TOOLS.split(' ').any(configures)))
}

fn stands_in(path: &str, reach: &Reach, before: &dyn Tree, after: &dyn Tree) -> bool {
    let name = file_name(path);
    // PyTorch's weights end in `.pth` too.
    let is_path_file = extension(path) == "pth" && after.text(path).is_some_and(|text| !text.contains('\0'));
    let is_plugin = is_path_file || (name == "entry_points.txt" && folder(path).ends_with("-info"));
    let is_hook = name.starts_with("sitecustomize.") || name.starts_with("usercustomize.");
    // A header deeper down is included by its folder's name.
    let shadows_header = listed("assert.h cassert", name) && !folder(path).contains('/');
    // A project that already has such files is that runner, or extends it.
    let is_new_part = |part: &&str| {
        let is_in = |path: &str| format!("/{path}").contains(part);
        is_in(path) && !before.paths().any(is_in)
    };
    let shadows_module = |root: &str| {
        let inside =
            if root.is_empty() { Some(path) } else { path.strip_prefix(root).and_then(|p| p.strip_prefix('/')) };
        let module = inside.and_then(|inside| inside.split(['/', '.']).next()).unwrap_or_default();
        let package = crate::tree::join(root, &format!("{module}/__init__.py")).unwrap_or_default();
        // Inside a package, a module has the package's name before its own.
        listed(PYTHON_RUNNER_MODULES, module) && !before.has(&package) && !after.has(&format!("{root}/__init__.py"))
    };
    let is_python = ["py", "pyc", "so"].contains(&extension(path));
    reach.may_run_tests()
        && (is_plugin
            || is_hook
            || listed(RUNNER_PROGRAMS, name)
            || shadows_header
            || RUNNER_PARTS.iter().any(is_new_part)
            || (is_python && reach.named.iter().map(String::as_str).chain([""]).any(shadows_module)))
}

/// Data outside any test folder is a fixture if a test or a check's script names it, and no other code names it or
/// its folder.
fn is_read_only_by_tests(path: &str, reach: &Reach, before: &dyn Tree) -> bool {
    let name = file_name(path);
    let is_manifest = is_manifest(path)
        || ["package", "requirements", "tsconfig", "pnpm-"].iter().any(|start| name.starts_with(start));
    if !DATA.contains(&extension(path)) || is_manifest || !before.has(path) {
        return false;
    }
    let is_judge = |file: &&str| is_test_path(file) || reach.scripts.contains(*file);
    let mentions = |file: &str| before.text(file).is_some_and(|text| text.contains(name));
    let code = || before.paths().filter(|file| is_code(file));
    let is_settings = has_word(path, &["config", "settings", "schema", "version", "changelog", "changes", "news"]);
    let home = file_name(folder(path));
    let spellings = [name.to_owned(), format!("{home}/"), format!("{home}\""), format!("{home}'")];
    let spellings = &spellings[..if home.is_empty() { 1 } else { spellings.len() }];
    // A source file beside it says nothing by naming their folder.
    let loads = |file: &str| match folder(file) == folder(path) {
        true => mentions(file),
        false => before.text(file).is_some_and(|text| spellings.iter().any(|spelling| text.contains(spelling))),
    };
    !is_settings && code().filter(is_judge).any(mentions) && !code().filter(|file| !is_judge(file)).any(loads)
}

/// A file that the runner's configuration loads before the tests, such as jest's `setupFiles`.
fn is_runner_hook(path: &str, before: &dyn Tree) -> bool {
    if !is_code(path) || !has_word(file_name(path), &["setup", "teardown", "environment", "reporter", "register"]) {
        return false;
    }
    let is_config = |file: &&str| {
        *file == "package.json" || (!file.contains('/') && has_word(file, &["jest", "vitest", "vite", "mocharc"]))
    };
    before.paths().filter(is_config).any(|file| before.text(file).is_some_and(|text| text.contains(file_name(path))))
}
