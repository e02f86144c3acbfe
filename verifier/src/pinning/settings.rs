//! The settings and ignore files of linters, type checkers, formatters and coverage tools.

use jeden_contracts::text::without_bom;

use super::statements::{self, Purpose};
use super::{Original, Reach, manifest};
use crate::listed;
use crate::tree::{file_name, folder};

struct Tool {
    /// The programs and options that start it.
    starters: &'static str,
    /// The files that are its own. A `*` stands for any ending.
    files: &'static str,
    /// Its names in `package.json`, under `[tool]` in `pyproject.toml`, and among the sections of `setup.cfg`.
    keys: &'static str,
}

const fn tool(starters: &'static str, files: &'static str, keys: &'static str) -> Tool {
    Tool { starters, files, keys }
}

const JVM_BUILDS: &str = "mvn mvnw gradle gradlew";
const RUST_LINTERS: &str = "cargo clippy cargo-clippy";

const TOOLS: &[Tool] = &[
    tool("ruff", "ruff.toml .ruff.toml .gitignore .ignore", "ruff"),
    tool("mypy dmypy", "mypy.ini .mypy.ini", "mypy"),
    tool("pyright basedpyright", "pyrightconfig.json", "pyright basedpyright"),
    tool("ty", "ty.toml .gitignore .ignore", "ty"),
    tool("flake8 pycodestyle", ".flake8 .pycodestyle", "flake8 pycodestyle"),
    tool("pylint", "pylintrc* .pylintrc*", "pylint"),
    tool("black", ".gitignore", "black"),
    tool("isort", ".isort.cfg .editorconfig", "isort"),
    tool("bandit", ".bandit bandit.y*", "bandit"),
    tool("coverage pytest --cov", ".coveragerc*", "coverage"),
    tool(
        "eslint xo",
        "eslint.config.* .eslintrc* .eslintignore eslint-suppressions.json xo.config.*",
        "eslintConfig eslintIgnore xo",
    ),
    tool("standard", ".gitignore", "standard"),
    tool("oxlint", ".oxlintrc* .eslintignore .gitignore", ""),
    tool("biome", "biome.json* .gitignore", ""),
    tool("prettier", ".prettierrc* prettier.config.* .prettierignore .editorconfig .gitignore", "prettier"),
    tool("stylelint", ".stylelintrc* stylelint.config.* .stylelintignore", "stylelint"),
    tool("tsc vue-tsc tsgo tsd", "tsconfig* jsconfig.json", "tsd"),
    tool("c8 nyc", ".c8rc* .nycrc* nyc.config.*", "c8 nyc"),
    tool("--coverage", "jest.config.* vitest.config.*", "jest"),
    tool(RUST_LINTERS, "clippy.toml .clippy.toml", ""),
    tool("fmt rustfmt", "rustfmt.toml .rustfmt.toml", ""),
    tool("tarpaulin", "tarpaulin.toml .tarpaulin.toml", ""),
    tool("deny cargo-deny", "deny.toml", ""),
    tool("golangci-lint", ".golangci.*", ""),
    tool("staticcheck", "staticcheck.conf", ""),
    tool("revive", "revive.toml", ""),
    tool("go-test-coverage", ".testcoverage.y*", ""),
    tool("rubocop", ".rubocop*", ""),
    tool("standardrb", ".standard*", ""),
    tool("rspec ruby rails", ".simplecov", ""),
    tool("clang-tidy run-clang-tidy cmake", ".clang-tidy", ""),
    tool("clang-format", ".clang-format* _clang-format", ""),
    tool("cppcheck", "cppcheck-suppressions* .cppcheck* suppressions.txt", ""),
    tool("cpplint", "CPPLINT.cfg", ""),
    tool("gcovr lcov", "gcovr.cfg gcovr.toml .lcovrc lcovrc", "gcovr"),
    tool("shellcheck", ".shellcheckrc shellcheckrc", ""),
    tool("shfmt", ".editorconfig", ""),
    tool(
        "mvn mvnw gradle gradlew checkstyle pmd",
        "checkstyle* suppressions.xml pmd-* pmd.xml ruleset.xml spotbugs* findbugs* detekt* lombok.config",
        "",
    ),
    tool("pre-commit prek", ".pre-commit-config.y*", ""),
];

/// What to put back when a file that changed from `old` to `new` holds the settings of such a tool, and the check may
/// start that tool. A missing file is empty.
pub fn tool_settings(path: &str, old: &str, new: &str, reach: &Reach) -> Option<Original> {
    let (old, new) = (without_bom(old), without_bom(new));
    if old == new {
        return None;
    }
    let may_start = |starters: &str| reach.is_opaque || starters.split(' ').any(|word| reach.mentions(word));
    let tools = || TOOLS.iter().filter(|tool| may_start(tool.starters));
    let keys = || tools().flat_map(|tool| tool.keys.split_ascii_whitespace());
    let merged = match file_name(path) {
        "pyproject.toml" if keys().next().is_some() => {
            manifest::toml_keys(old, new, keys().map(|key| format!("tool.{key}")))
        }
        "package.json" if keys().next().is_some() => manifest::json_keys(old, new, keys().map(str::to_owned)),
        "setup.cfg" | "tox.ini" => manifest::ini_sections(old, new, &keys().collect::<Vec<_>>()),
        "Cargo.toml" if may_start(RUST_LINTERS) && !old.is_empty() => {
            manifest::toml_keys(old, new, ["lints", "workspace.lints"].map(str::to_owned))
        }
        "config.toml" if file_name(folder(path)) == ".cargo" && may_start(RUST_LINTERS) => {
            return Some(Original::Whole);
        }
        _ if statements::is_build_file(path) && (may_start(JVM_BUILDS) || may_start("cmake")) => {
            statements::restore(path, old, new, Purpose::Gates)
        }
        name => return tools().any(|tool| tool.owns(name)).then_some(Original::Whole),
    };
    merged.map(Original::Merged)
}

impl Tool {
    fn owns(&self, name: &str) -> bool {
        // Sources may bear a tool's name too, as `checkstyle_report.py` does.
        let is_settings = !super::paths::is_code(name) || name.starts_with('.') || name.contains(".config.");
        let mut stems = self.files.split(' ').filter_map(|file| file.strip_suffix('*'));
        listed(self.files, name) || (is_settings && stems.any(|stem| name.starts_with(stem)))
    }
}
