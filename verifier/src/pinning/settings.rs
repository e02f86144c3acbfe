//! The settings and ignore files of linters, type checkers, formatters and coverage tools.

use super::{Original, Reach, manifest};
use crate::listed;
use crate::tree::file_name;

const TOOLS: [&str; 8] = ["ruff", "mypy", "pyright", "flake8", "pylint", "black", "isort", "coverage"];
const FILES: &str = "ruff.toml .ruff.toml mypy.ini .flake8 .eslintignore tsconfig.json .coveragerc .golangci.yml \
                     .rubocop.yml clippy.toml .clang-tidy .shellcheckrc";

/// What to put back when a file that changed from `old` to `new` holds the settings of such a tool, and the check may
/// start that tool. A missing file is empty.
pub fn tool_settings(path: &str, old: &str, new: &str, reach: &Reach) -> Option<Original> {
    if reach.programs.is_empty() || old == new {
        return None;
    }
    let merged = match file_name(path) {
        "pyproject.toml" => manifest::toml_keys(old, new, TOOLS.map(|tool| format!("tool.{tool}"))),
        "Cargo.toml" => manifest::toml_keys(old, new, ["lints", "workspace.lints"].map(str::to_owned)),
        "setup.cfg" | "tox.ini" => manifest::ini_sections(old, new, &TOOLS),
        name => return listed(FILES, name).then_some(Original::Whole),
    };
    merged.map(Original::Merged)
}
