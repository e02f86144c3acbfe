//! The command with which a project runs its own tests.

use super::shell::Makefile;
use super::{is_test_path, manifest};
use crate::tree::{Tree, extension, folder};

pub fn test_command(tree: &dyn Tree) -> Option<String> {
    let text = |path: &str| tree.text(path).unwrap_or_default();
    let mut makefile = Makefile::default();
    makefile.read(&text("Makefile"));
    let has_script = manifest::package_scripts(&text("package.json"))
        .get("test")
        .is_some_and(|script| !script.contains("no test specified"));
    let conventions = [
        (makefile.knows("test"), "make test"),
        (has_script && tree.has("pnpm-lock.yaml"), "pnpm test"),
        (has_script && tree.has("yarn.lock"), "yarn test"),
        (has_script, "npm test"),
        (tree.has("Cargo.toml"), "cargo test"),
        (tree.has("go.mod"), "go test ./..."),
        (tree.has("pom.xml"), "mvn test"),
        (tree.has("gradlew"), "./gradlew test"),
    ];
    let conventional = conventions.into_iter().find(|(applies, _)| *applies).map(|(_, command)| command.to_owned());
    conventional.or_else(|| python(tree))
}

fn python(tree: &dyn Tree) -> Option<String> {
    let test =
        tree.paths().find(|path| extension(path) == "py" && is_test_path(path) && !path.ends_with("__init__.py"))?;
    let mentions = |path: &str, word: &str| tree.text(path).is_some_and(|text| text.contains(word));
    let is_configured =
        ["pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|path| mentions(path, "pytest"));
    Some(match folder(test) {
        _ if is_configured || !mentions(test, "TestCase") => "python3 -m pytest".to_owned(),
        home if home.is_empty() || tree.has(&format!("{home}/__init__.py")) => "python3 -m unittest".to_owned(),
        home => format!("python3 -m unittest discover -s {}", shlex::try_quote(home).ok()?),
    })
}
