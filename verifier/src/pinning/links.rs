//! The symbolic links of a tree, through which a file has other paths.

use crate::tree::{Tree, folder, join, resolve};

/// A path through more links than this is taken for a loop.
const MOST_HOPS: usize = 4;

#[derive(Debug, Default)]
pub struct Links(Vec<Link>);

#[derive(Debug)]
struct Link {
    path: String,
    /// From the workspace, so it starts with `..` if it leads out.
    target: String,
}

/// Another path of a file, which passes through `link`.
pub struct Alias<'a> {
    pub path: String,
    pub link: &'a str,
    pub target: &'a str,
}

impl Links {
    pub fn of(tree: &dyn Tree) -> Self {
        let link = |path: &str| Some(Link { path: path.to_owned(), target: resolve(folder(path), &tree.link(path)?)? });
        Self(tree.possible_links().filter_map(link).collect())
    }

    pub fn aliases(&self, path: &str) -> Vec<Alias<'_>> {
        let mut aliases = Vec::new();
        let mut latest = vec![path.to_owned()];
        for _ in 0..MOST_HOPS {
            let further: Vec<Alias<'_>> =
                latest.iter().flat_map(|path| self.0.iter().filter_map(|link| link.alias(path))).collect();
            latest = further.iter().map(|alias| alias.path.clone()).collect();
            aliases.extend(further);
        }
        aliases
    }

    /// The path of the file itself.
    pub fn real(&self, path: &str) -> String {
        let mut path = path.to_owned();
        for _ in 0..MOST_HOPS {
            let through = |link: &Link| join(&link.target, below(&path, &link.path)?);
            let Some(further) = self.0.iter().find_map(through) else { break };
            path = further;
        }
        path
    }

    /// Each link that leads out of the workspace, with its target.
    pub fn leading_out(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().filter(|link| join("", &link.target).is_none()).map(|link| (&*link.path, &*link.target))
    }
}

impl Link {
    fn alias(&self, path: &str) -> Option<Alias<'_>> {
        // A link to a folder above itself would give every file there endless paths.
        let is_loop = below(&self.path, &self.target).is_some();
        let rest = below(path, &self.target).filter(|_| !is_loop)?;
        Some(Alias { path: join(&self.path, rest)?, link: &self.path, target: &self.target })
    }
}

/// What follows `top` in `path`; empty if they are the same.
fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(top)?;
    if rest.is_empty() || top.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}
