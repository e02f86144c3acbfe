//! Changes one key in a file and leaves the user's comments and other keys alone.

mod json;
mod yaml;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::document::{Document, leaves};
use crate::keys::Setting;
use crate::{Config, Error, Origin, Result, Sources};

/// Which file an edit goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    User,
    Project,
}

impl Sources {
    /// Stores values, each as it would be typed, and returns the file. If one is refused, none is stored.
    pub fn set(&self, layer: Layer, pairs: &[(&str, &str)]) -> Result<PathBuf> {
        self.edit(layer, &Vec::from_iter(pairs.iter().map(|&(key, text)| (key, Some(text)))))
    }

    /// The same, where a key without a value is removed from the layer.
    pub fn edit(&self, layer: Layer, edits: &[(&str, Option<&str>)]) -> Result<PathBuf> {
        let (mut changes, mut removals) = (Vec::new(), Vec::new());
        for &(key, text) in edits {
            let setting = Setting::named(key)?;
            let Some(text) = text else {
                removals.push(key);
                continue;
            };
            let value = setting.read(text.into()).map_err(|problem| Error::Value { key: key.into(), problem })?;
            if layer == Layer::Project && !setting.project_may_set(&value) {
                return Err(Error::NotForProjects { key: key.into() });
            }
            changes.push((setting, value));
        }
        let (path, below) = match (layer, self.user_files()) {
            (Layer::User, [below, path]) => (path, Document::open(&below)?),
            (Layer::Project, _) => (self.project_file(), None),
        };
        let remove = |document| removals.iter().try_fold(document, |document, key| without(&document, key));
        // The user's other file would show through. It is tried first, so that a refusal there changes nothing here.
        let mut also_holding = None;
        if let Some(below) = below.filter(|_| !removals.is_empty()) {
            let text = below.text.clone();
            also_holding = Some(remove(below)?).filter(|after| after.text != text).map(|after| after.path);
        }
        rewrite_settings(&path, |document| {
            let store = |document, (setting, value): &(Setting, Value)| with_value(&document, setting, value);
            changes.iter().try_fold(remove(document)?, store)
        })?;
        also_holding.iter().try_for_each(|path| rewrite_settings(path, remove))?;
        Ok(path)
    }

    /// Removes a key from a layer. Unknown keys can be removed too, which is how their warning is silenced.
    pub fn reset(&self, layer: Layer, key: &str) -> Result<()> {
        let paths = match layer {
            Layer::User => self.user_files().to_vec(),
            Layer::Project => vec![self.project_file()],
        };
        let mut holders = Vec::new();
        for path in paths {
            if let Some(document) = Document::open(&path)?
                && !spellings(&document.tree()?, key).is_empty()
            {
                holders.push(path);
            }
        }
        if holders.is_empty() {
            return Setting::named(key).map(drop);
        }
        holders.iter().try_for_each(|path| rewrite_settings(path, |document| without(&document, key)))
    }
}

/// The paths under which a file holds a key: it may be nested, dotted or a mix.
fn spellings<'a>(tree: &'a Value, key: &str) -> Vec<Vec<&'a str>> {
    leaves(tree).into_iter().map(|(path, _)| path).filter(|path| path.join(".") == key).collect()
}

fn with_value(document: &Document, setting: &Setting, value: &Value) -> Result<Document> {
    let (tree, key) = (document.tree()?, setting.name());
    let path = spellings(&tree, &key).pop().unwrap_or_else(|| setting.path.iter().map(String::as_str).collect());
    let set = if document.is_json() { json::set } else { yaml::set };
    checked(document, set(&document.text, &path, value), &key, Some(value))
}

fn without(document: &Document, key: &str) -> Result<Document> {
    let remove = if document.is_json() { json::remove } else { yaml::remove };
    let text =
        spellings(&document.tree()?, key).iter().try_fold(document.text.clone(), |text, path| remove(&text, path));
    checked(document, text, key, None)
}

/// Accepts an edited text only if reading it back shows that one change and no other.
fn checked(before: &Document, text: Option<String>, key: &str, value: Option<&Value>) -> Result<Document> {
    let values = |document: &Document| -> Result<BTreeMap<String, Value>> {
        let tree = document.tree()?;
        let given = leaves(&tree).into_iter().filter(|(_, value)| !value.is_null());
        Ok(given.map(|(path, value)| (path.join("."), value.clone())).collect())
    };
    let mut expected = values(before)?;
    expected.remove(key);
    expected.extend(value.map(|value| (key.to_owned(), value.clone())));
    text.map(|text| Document { path: before.path.clone(), text })
        .filter(|after| values(after).is_ok_and(|found| found == expected))
        .ok_or_else(|| Error::Uneditable { path: before.path.clone(), key: key.to_owned() })
}

/// A file with a wrong value is left as it is, unless the change mends it.
fn rewrite_settings(path: &Path, change: impl FnOnce(Document) -> Result<Document>) -> Result<()> {
    let loads = |document: &Document| Config::default().lay_document(document, &Origin::Default);
    rewrite(path, |before| {
        // The error to show is this one, whose line is that of the file on disk.
        let as_found = loads(&before);
        let after = change(before)?;
        loads(&after).or_else(|error| as_found.and(Err(error)))?;
        Ok(after)
    })
}

/// Reads, changes and atomically replaces a file, with its folder locked so that concurrent edits all land.
pub(crate) fn rewrite(path: &Path, change: impl FnOnce(Document) -> Result<Document>) -> Result<()> {
    // A file that links into a dotfiles repository stays a link.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = target.parent().unwrap_or(Path::new("."));
    let lock = fs::create_dir_all(folder).and_then(|()| File::open(folder)).map_err(Error::writing(path))?;
    lock.lock().map_err(Error::writing(path))?;
    let outcome = (|| {
        let before = Document::open(path)?.unwrap_or_else(|| Document { path: path.to_owned(), text: String::new() });
        let crlf = before.text.contains("\r\n");
        let after = change(Document { text: before.text.replace("\r\n", "\n"), ..before })?.text;
        let text = if crlf { after.replace('\n', "\r\n") } else { after };
        replace(folder, &target, &text).and_then(|()| lock.sync_all()).map_err(Error::writing(path))
    })();
    // A child forked meanwhile shares the lock, so closing the file would not release it.
    lock.unlock().map_err(Error::writing(path))?;
    outcome
}

/// A new file is private to its owner; an old one keeps its mode.
fn replace(folder: &Path, target: &Path, text: &str) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    if let Ok(old) = fs::metadata(target) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(target)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const FILES: &[&str] = &[
        "",
        "# note\n",
        "# note",
        "model: a # note",
        "---\n# note\nmodel: a\n",
        "# note\ncontracts:\n    functionality: |\n        one\n        two\nmodel: a\n",
        "contracts:\n  communication: >\n    old\n    text\n# note\nmodel: a\n",
        "contracts: # note\nmodel: a\n",
        "# note\ncontracts.communication: old\n",
        "sandbox:\n  writable:\n    - /a\n    - /b\n# note\nmodel: a\n",
        "# note\n{\n  \"model\": \"a\"\n}\n",
        "# note\ncontracts: {functionality: a}\n",
        "// note\n{\"model\": \"a\", \"contracts\": null,}\n",
    ];

    #[test]
    fn any_value_goes_into_any_file_and_out_again() {
        let mut changes = vec![
            ("sandbox.writable", json!(["/x y", "a,b"])),
            ("sandbox.writable", json!([])),
            ("prices.a/b-4.1:free.input", json!(0.5)),
            ("modelRouting.retry.maxAttempts", json!(3)),
        ];
        let texts = ["none", "", "true", "12", "a: b # c", "line\n\"two\"\\", "żółć, {x}"];
        changes.extend(texts.map(|text| ("contracts.communication", json!(text))));
        let mut faults = Vec::new();
        for text in FILES {
            for (key, value) in &changes {
                let before = Document { path: "config.yml".into(), text: text.to_string() };
                let set = with_value(&before, &Setting::named(key).unwrap(), value);
                let kept = |after: &Document| after.text.contains("note") == text.contains("note");
                match set {
                    Ok(after) if kept(&after) && without(&after, key).is_ok_and(|reset| kept(&reset)) => {}
                    other => faults.push(format!("{text:?} {key}={value}: {:?}", other.ok().map(|after| after.text))),
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}
