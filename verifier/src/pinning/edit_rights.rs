//! `--may-edit`, `--protect` and intake's `mayEdit`.

use globset::{GlobBuilder, GlobSet};
use jeden_contracts::terms::Terms;

use crate::tree;

#[derive(Debug, thiserror::Error)]
#[error("`{glob}` is not a usable glob: {cause}. Write it relative to the workspace, as in `tests/**`")]
pub struct BadGlob {
    pub glob: String,
    cause: String,
}

#[derive(Debug, Default)]
pub struct EditRights {
    allowed: GlobSet,
    protected: GlobSet,
    proposed: GlobSet,
}

impl EditRights {
    pub fn of(terms: &Terms) -> Result<Self, BadGlob> {
        Ok(Self {
            allowed: globs(&terms.allowed.may_edit)?,
            protected: globs(&terms.protect)?,
            proposed: globs(&terms.proposed.may_edit)?,
        })
    }

    pub fn frees(&self, path: &str) -> bool {
        self.allowed.is_match(path) || (self.proposed.is_match(path) && !self.protected.is_match(path))
    }

    pub fn protects(&self, path: &str) -> bool {
        self.protected.is_match(path)
    }
}

/// As in `.gitignore`: a folder stands for all that is in it, and a glob without `/` matches at any depth.
pub fn globs(patterns: &[String]) -> Result<GlobSet, BadGlob> {
    let mut set = GlobSet::builder();
    for glob in patterns {
        let bad = |cause: String| BadGlob { glob: glob.clone(), cause };
        let inside = tree::join("", glob).ok_or_else(|| bad("it leads outside the workspace".into()))?;
        let anchored = match inside.as_str() {
            "" if glob.is_empty() => return Err(bad("it is empty".into())),
            "" => "**".to_owned(),
            _ if glob.trim_end_matches('/').contains('/') => inside,
            _ => format!("**/{inside}"),
        };
        // The escaped form lets a path such as `pages/[id].test.js` name itself.
        for form in [format!("{anchored}/**"), globset::escape(&anchored), anchored] {
            let built = GlobBuilder::new(&form).literal_separator(true).build();
            set.add(built.map_err(|error| bad(error.kind().to_string()))?);
        }
    }
    set.build().map_err(|error| BadGlob { glob: patterns.join(" "), cause: error.to_string() })
}
