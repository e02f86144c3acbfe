//! The place rule: which places a criterion names, and whether an observation happened at one of them.

mod prose;

use std::path::{Component, Path, PathBuf};

/// The places that one criterion names.
#[derive(Debug, Clone)]
pub struct Places<'a> {
    criterion: &'a str,
    workspace: &'a Path,
    named: Vec<PathBuf>,
    /// Words such as `np.log`, which are places only if there is such a file.
    doubtful: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    pub fn named_in(criterion: &'a str, workspace: &'a Path) -> Self {
        // The root may hold spaces, which would split a path in two.
        let text = criterion.replace(&format!("{}/", workspace.display()), "./");
        let (mut named, mut doubtful) = (Vec::new(), Vec::new());
        for mention in prose::mentions(&text) {
            let list = if mention.is_certain { &mut named } else { &mut doubtful };
            let place = from_root(Path::new(mention.path), workspace);
            if !list.contains(&place) {
                list.push(place);
            }
        }
        Self { criterion, workspace, named, doubtful }
    }

    /// With the doubtful words too that name one of the `seen` files, in whatever folder it lies.
    pub(crate) fn given<'p>(&self, seen: impl Iterator<Item = &'p PathBuf> + Clone) -> Self {
        let is_file = |word: &&PathBuf| seen.clone().any(|path| path.file_name() == word.file_name());
        let mut places = self.clone();
        places.named.extend(self.doubtful.iter().filter(|word| !self.named.contains(word)).filter(is_file).cloned());
        places
    }

    /// Each place, relative to the workspace unless it lies outside.
    pub fn paths(&self) -> &[PathBuf] {
        &self.named
    }

    /// Whether `observed` is one of the places, or lies inside one.
    pub fn include(&self, observed: &Path) -> bool {
        let observed = from_root(observed, self.workspace);
        let outside = observed.is_absolute();
        let matches = |place: &PathBuf| match (outside, place.is_absolute()) {
            (true, false) => place.components().count() > 1 && observed.ends_with(place),
            _ => observed.starts_with(place),
        };
        let spelled_with_spaces =
            observed.to_str().is_some_and(|path| path.contains(' ') && self.criterion.contains(path));
        spelled_with_spaces || self.named.iter().any(matches)
    }
}

impl std::fmt::Display for Places<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let spell = |path: &PathBuf| if path == Path::new("") { "./".to_owned() } else { path.display().to_string() };
        f.write_str(&self.named.iter().map(spell).collect::<Vec<_>>().join(" or "))
    }
}

/// `path` without `.` and `..`, and relative to `workspace` if it lies inside.
fn from_root(path: &Path, workspace: &Path) -> PathBuf {
    let mut whole = PathBuf::new();
    for component in workspace.join(path).components() {
        match component {
            Component::ParentDir => drop(whole.pop()),
            other => whole.push(other),
        }
    }
    whole.strip_prefix(workspace).map_or_else(|_| whole.clone(), Path::to_path_buf)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(criterion: &str) -> Places<'_> {
        Places::named_in(criterion, Path::new("/home/ada/my project"))
    }

    #[test]
    fn what_is_read_as_a_place() {
        for (criterion, expected) in [
            ("notes.txt says hello.", "notes.txt"),
            ("the root must hold alpha.txt; a copy already sits in scratch/", "alpha.txt or scratch"),
            (
                "`src/lib.rs:12` and (docs/a.md) agree with calc.py's **NEWS.md**",
                "src/lib.rs or docs/a.md or calc.py or NEWS.md",
            ),
            ("tests/test_a.py::test_sum passes", "tests/test_a.py"),
            ("./build holds it, as does /home/ada/my project/out/a.csv", "build or out/a.csv"),
            ("src/**/*.rs is formatted, and so is *.py", "src"),
            (".gitignore, .env.local and the Makefile list .pyc files", ".gitignore or .env.local or Makefile"),
            ("/etc/hosts and ../other.txt are unchanged", "/etc/hosts or /home/ada/other.txt"),
            ("input/output and CLI/GUI work 24/7, and/or 1 / 2", ""),
            ("version 1.2.3 or v2.0 runs on Node.js, Python 3.11 and .NET, e.g. today", ""),
            ("example.com, api.example.com/v1/a.json, 127.0.0.1:8080/a/ and https://x.io/a.txt answer", ""),
            ("/v1/models answers, as does GET /openapi.json, and /help lists it", ""),
            ("calc.add uses os.path and response.json(), not console.log; mail a@b.md", ""),
            ("entropy uses np.log, np.diff/np.mod and scipy.special.log, and np.log holds for arrays", ""),
            ("self.json, settings.db, user.service, rect.h and mock.patch work, as do r.json and df.csv", ""),
            ("it calls page.html, the query.sql attribute is set, and .then chains on .active", ""),
            ("math.py and logger.md agree with Cargo.lock and .npmrc", "math.py or logger.md or Cargo.lock or .npmrc"),
            (
                "it writes app.log, app.db is created, and so is logs/console.log",
                "app.log or app.db or logs/console.log",
            ),
            (
                "the file response.json and ./np.log are valid, and .nojekyll exists",
                "response.json or np.log or .nojekyll",
            ),
        ] {
            assert_eq!(places(criterion).to_string(), expected, "{criterion}");
        }
    }

    #[test]
    fn where_an_observation_counts() {
        for (criterion, observed, counts) in [
            ("alpha.txt exists", "alpha.txt", true),
            ("alpha.txt exists", "/home/ada/my project/alpha.txt", true),
            ("alpha.txt exists", "scratch/alpha.txt", false),
            ("alpha.txt exists", "/elsewhere/alpha.txt", false),
            ("alpha.txt exists", ".", false),
            ("alpha.txt exists", "alpha.txt.bak", false),
            ("workspace/alpha.txt exists", "workspace/workspace/alpha.txt", false),
            ("workspace/alpha.txt exists", "/elsewhere/workspace/alpha.txt", true),
            ("docs/ explains it", "docs/guide/a.md", true),
            ("docs/ explains it", "src/docs/a.md", false),
            ("hold alpha.txt; a copy sits in scratch/", "alpha.txt", true),
            ("\"my notes.txt\" exists", "my notes.txt", true),
        ] {
            assert_eq!(places(criterion).include(Path::new(observed)), counts, "{criterion} at {observed}");
        }
    }
}
