//! No files import each other in a circle, so a crate can be read from the bottom up.
//!
//! A file points to another when it names an item that the other defines, by whichever re-export. `mod` and `pub use`
//! lines point nowhere, and unit tests are left out. Method calls are not seen, because they name no path.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, UseTree, Visibility};

use crate::support::project_root;

type Segments = Vec<String>;
/// For each file, the files that it points to and the items that it names there.
type Graph = BTreeMap<PathBuf, BTreeMap<PathBuf, BTreeSet<String>>>;

#[derive(Default)]
struct Module {
    file: PathBuf,
    defined: BTreeSet<String>,
    /// What `use` lines bring in, under its name here. A glob's name is `*`.
    imported: Vec<(String, Segments)>,
    named: BTreeSet<Segments>,
    /// A bare name among these is a variable, whatever else has that name.
    variables: BTreeSet<String>,
}

impl Module {
    fn import(&mut self, tree: &UseTree, mut path: Segments) {
        let (last, name) = match tree {
            UseTree::Path(inner) => return self.import(&inner.tree, [path, vec![inner.ident.to_string()]].concat()),
            UseTree::Group(group) => return group.items.iter().for_each(|tree| self.import(tree, path.clone())),
            UseTree::Glob(_) => return self.imported.push(("*".into(), path)),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        path.extend((last != "self").then(|| last.to_string()));
        self.imported.push((name.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }
}

impl Visit<'_> for Module {
    fn visit_item(&mut self, item: &Item) {
        if !matches!(item, Item::Mod(_)) {
            visit::visit_item(self, item);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let earlier = self.imported.len();
        self.import(&item.tree, Vec::new());
        if matches!(item.vis, Visibility::Inherited) {
            self.named.extend(self.imported[earlier..].iter().map(|(_, path)| path.clone()));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.named.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        self.variables.insert(pattern.ident.to_string());
        visit::visit_pat_ident(self, pattern);
    }

    /// A macro's arguments have no grammar, so whatever looks like a path is one.
    fn visit_token_stream(&mut self, tokens: &TokenStream) {
        let (mut path, mut marks) = (Segments::new(), String::new());
        for token in tokens.clone() {
            match token {
                TokenTree::Punct(mark) => {
                    marks.push(mark.as_char());
                    continue;
                }
                TokenTree::Ident(name) if marks == "::" => path.push(name.to_string()),
                TokenTree::Ident(name) if marks != "." => {
                    self.named.insert(std::mem::replace(&mut path, vec![name.to_string()]));
                }
                TokenTree::Group(group) => self.visit_token_stream(&group.stream()),
                _ => {}
            }
            marks.clear();
        }
        self.named.insert(path);
    }
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string() == "test")
}

fn defined_name(item: &Item) -> Option<&syn::Ident> {
    match item {
        Item::Const(item) => Some(&item.ident),
        Item::Enum(item) => Some(&item.ident),
        Item::Fn(item) => Some(&item.sig.ident),
        Item::Macro(item) => item.ident.as_ref(),
        Item::Static(item) => Some(&item.ident),
        Item::Struct(item) => Some(&item.ident),
        Item::Trait(item) => Some(&item.ident),
        Item::Type(item) => Some(&item.ident),
        Item::Union(item) => Some(&item.ident),
        _ => None,
    }
}

/// A module, or the item of this name in it.
type Target = (Segments, Option<String>);

/// The modules of a crate, by their paths from its root.
#[derive(Default)]
struct Crate(BTreeMap<Segments, Module>);

impl Crate {
    fn read(root: &Path) -> Self {
        let mut modules = Self::default();
        modules.add_file(Vec::new(), root, root.parent().unwrap());
        modules
    }

    /// `folder` holds the files of the module's children.
    fn add_file(&mut self, path: Segments, file: &Path, folder: &Path) {
        let parsed = syn::parse_file(&fs::read_to_string(file).unwrap());
        self.add(path, file, folder, &parsed.unwrap_or_else(|error| panic!("{}: {error}", file.display())).items);
    }

    fn add(&mut self, path: Segments, file: &Path, folder: &Path, items: &[Item]) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items {
            module.defined.extend(defined_name(item).map(ToString::to_string));
            module.visit_item(item);
            if let Item::Mod(child) = item
                && !is_for_tests(&child.attrs)
            {
                let name = child.ident.to_string();
                let (folder, path) = (folder.join(&name), [path.clone(), vec![name]].concat());
                match &child.content {
                    Some((_, items)) => self.add(path, file, &folder, items),
                    None if folder.join("mod.rs").exists() => self.add_file(path, &folder.join("mod.rs"), &folder),
                    None => self.add_file(path, &folder.with_extension("rs"), &folder),
                }
            }
        }
        self.0.insert(path, module);
    }

    /// What a path means in a module. A module and a function may share a name, so there can be several answers.
    fn resolve(&self, module: &Segments, path: &[String], asking: &mut Vec<(Segments, String)>) -> Vec<Target> {
        let mut found = vec![(module.clone(), None)];
        for name in path {
            let Some((inner, _)) = found.iter().find(|(_, item)| item.is_none()) else { break };
            found = self.look_up(inner, name, asking);
        }
        found
    }

    /// `asking` holds the look-ups under way, because globs may lead back to where they began.
    fn look_up(&self, at: &Segments, name: &str, asking: &mut Vec<(Segments, String)>) -> Vec<Target> {
        match name {
            "crate" => return vec![(Vec::new(), None)],
            "self" => return vec![(at.clone(), None)],
            "super" => return vec![(at[..at.len() - 1].to_vec(), None)],
            _ => {}
        }
        let (module, child) = (&self.0[at], [at.clone(), vec![name.into()]].concat());
        let mut found = Vec::from_iter(self.0.contains_key(&child).then_some((child, None)));
        found.extend(module.defined.get(name).map(|name| (at.clone(), Some(name.clone()))));
        let question = (at.clone(), name.to_owned());
        if asking.contains(&question) {
            return found;
        }
        asking.push(question);
        let imports = |wanted| module.imported.iter().filter(move |(own, _)| own == wanted).map(|(_, path)| path);
        found.extend(imports(name).flat_map(|path| self.resolve(at, path, asking)));
        if found.is_empty() && imports(name).next().is_none() {
            found.extend(imports("*").flat_map(|glob| self.resolve(at, &[glob, &[name.into()][..]].concat(), asking)));
        }
        asking.pop();
        found
    }

    fn graph(&self) -> Graph {
        let mut graph = Graph::new();
        for (at, module) in &self.0 {
            let is_variable = |path: &Segments| matches!(&path[..], [name] if module.variables.contains(name));
            for path in module.named.iter().filter(|path| !is_variable(path)) {
                for (owner, item) in self.resolve(at, path, &mut Vec::new()) {
                    let other = &self.0[&owner].file;
                    if let Some(item) = item.filter(|_| *other != module.file) {
                        graph.entry(module.file.clone()).or_default().entry(other.clone()).or_default().insert(item);
                    }
                }
            }
        }
        graph
    }
}

/// The shortest way from a file back to itself, which is its first and its last step.
fn way_back<'a>(graph: &'a Graph, start: &'a PathBuf) -> Option<Vec<&'a PathBuf>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in graph.get(way[way.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            ways.extend(seen.insert(next).then_some(longer));
        }
    }
    None
}

/// A line for each step, with paths from `base`.
fn shortest_cycle(root: &Path, base: &Path) -> Option<String> {
    let graph = Crate::read(root).graph();
    let cycle = graph.keys().filter_map(|file| way_back(&graph, file)).min_by_key(Vec::len)?;
    let step = |pair: &[&PathBuf]| {
        let items = Vec::from_iter(graph[pair[0]][pair[1]].iter().map(String::as_str)).join(", ");
        let [from, to] = [pair[0], pair[1]].map(|file| file.strip_prefix(base).unwrap().display());
        format!("{from} names {items} of {to}\n")
    };
    Some(cycle.windows(2).map(step).collect())
}

fn crate_roots(project: &Path) -> Vec<PathBuf> {
    let inside = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>();
    let folders = [inside(project), inside(&project.join("runner"))].concat();
    let roots = folders.iter().flat_map(|folder| ["src/lib.rs", "src/main.rs"].map(|root| folder.join(root)));
    roots.filter(|root| root.exists()).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let project = project_root();
    let roots = crate_roots(project);
    assert!(roots.contains(&project.join("verifier/src/lib.rs")), "{roots:?}");
    let cycles: Vec<String> = roots.iter().filter_map(|root| shortest_cycle(root, project)).collect();
    assert!(cycles.is_empty(), "move what these files share into a file of its own:\n\n{}", cycles.join("\n"));
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let cycle_with = |b: &str| {
        let folder = tempfile::tempdir().unwrap();
        let files = [("lib.rs", "mod a; mod b; pub use a::A;"), ("a.rs", "pub struct A(crate::b::B);")];
        for (name, text) in files.into_iter().chain([("b.rs", &*format!("pub struct B; {b}"))]) {
            fs::write(folder.path().join(name), text).unwrap();
        }
        shortest_cycle(&folder.path().join("lib.rs"), folder.path())
    };
    for circular in [
        "use crate::a::A;",
        "use crate::{A as Renamed};",
        "use crate::a::{self}; fn f(_: a::A) {}",
        "use super::*; fn f(_: A) {}",
        "pub use crate::A; fn f(_: A) {}",
        "fn f() { vec![super::A::new()]; }",
        "mod inner { use super::super::A; }",
    ] {
        assert_eq!(cycle_with(circular).as_deref(), Some("a.rs names B of b.rs\nb.rs names A of a.rs\n"), "{circular}");
    }
    for straight in ["", "pub use crate::A;", "use other::A;", "#[cfg(test)] mod tests { use crate::A; }"] {
        assert_eq!(cycle_with(straight), None, "{straight}");
    }
}
