//! The user's `.env`, which holds the endpoint and its credentials. A workspace's `.env` is never a source of settings.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use jeden_secrets::dotenv;

use crate::document::Document;
use crate::edit::rewrite;
use crate::{Error, Result};

/// Adds the variables of `.env` in the user's `.jeden` folder that `environment` lacks.
pub fn merge_env_file(home: &Path, environment: &mut BTreeMap<String, String>) -> Result<()> {
    if let Some(document) = Document::open(&home.join(".env"))? {
        for (name, value) in variables(&document) {
            environment.entry(name).or_insert(value);
        }
    }
    Ok(())
}

/// Sets variables in that file, or removes those given as `None`, and makes it readable by its owner alone.
pub fn store_in_env_file(home: &Path, changes: &[(&str, Option<&str>)]) -> Result<PathBuf> {
    let path = home.join(".env");
    if path.exists() {
        fs::set_permissions(&path, Permissions::from_mode(0o600)).map_err(Error::writing(&path))?;
    }
    rewrite(&path, |before| changes.iter().try_fold(before, |document, (name, value)| with(&document, name, *value)))?;
    Ok(path)
}

fn with(before: &Document, name: &str, value: Option<&str>) -> Result<Document> {
    let kept = before.text.lines().filter(|line| dotenv::parse(line).iter().all(|entry| entry.name != name));
    let added = value.map(|value| format!("{name}={}", quoted(value)));
    let text = kept.chain(added.as_deref()).flat_map(|line| [line, "\n"]).collect();
    let after = Document { path: before.path.clone(), text };

    if variables(&after).get(name).map(String::as_str) == value {
        Ok(after)
    } else {
        Err(Error::Uneditable { path: after.path, key: name.to_owned() })
    }
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$").replace('\n', r"\n"))
}

fn variables(document: &Document) -> BTreeMap<String, String> {
    dotenv::parse(&document.text).into_iter().map(|entry| (entry.name.to_owned(), entry.value)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_value_reads_back_and_the_rest_stays() {
        let before = Document { path: ".env".into(), text: "# KEY=note\nexport KEY=old\nOTHER=1".into() };
        let after = with(&before, "KEY", Some(r#"a "b" $c \ #d'"#)).unwrap();
        assert!(after.text.starts_with("# KEY=note\nOTHER=1\nKEY="));
        assert_eq!(variables(&after)["KEY"], r#"a "b" $c \ #d'"#);
        assert_eq!(with(&after, "KEY", None).unwrap().text, "# KEY=note\nOTHER=1\n");
    }
}
