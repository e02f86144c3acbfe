//! Items as files: contracts, and requests in Markdown.

use std::fs;
use std::path::{Path, PathBuf};

use jeden_contracts::contract::Contract;
use jeden_contracts::terms::GivenTerms;
use jeden_home::OperationError;
use jeden_home::requests::{read_contract, read_text_file};
use serde::Deserialize;

use super::item::{Item, Listed};

const ENDINGS: &str = ".md, .yaml, .yml, .json or .jsonc";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct FrontMatter {
    after: Option<Vec<String>>,
}

/// Every item gets the `shared` terms too. Returns the items, and a warning for each file that is passed over.
pub fn read_folder(folder: &Path, shared: &GivenTerms) -> Result<(Vec<Listed>, Vec<String>), OperationError> {
    let cannot = |error| OperationError::Usage(format!("cannot read the backlog {}: {error}", folder.display()));
    let entries = fs::read_dir(folder).map_err(cannot)?;
    let mut files: Vec<PathBuf> = entries.map(|entry| Ok(entry?.path())).collect::<Result<_, _>>().map_err(cannot)?;
    files.retain(|path| !path.is_dir());
    files.sort();

    let (mut items, mut warnings) = (Vec::new(), Vec::new());
    for path in files {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let ending = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match ending.as_str() {
            _ if name.starts_with('.') || name.eq_ignore_ascii_case("readme") => {}
            "md" | "markdown" => items.push(request(&path, name, shared.clone())?),
            "yaml" | "yml" | "json" | "jsonc" => items.push(contract(&path, name, shared.clone())?),
            _ => warnings.push(format!("{} is no item, because its name does not end in {ENDINGS}", path.display())),
        }
    }
    if items.is_empty() {
        return Err(OperationError::Usage(format!(
            "{} holds no item; add a file that ends in {ENDINGS}",
            folder.display()
        )));
    }
    Ok((items, warnings))
}

fn contract(path: &Path, name: String, mut given: GivenTerms) -> Result<Listed, OperationError> {
    let mut contract = read_contract(path)?;
    let after = std::mem::take(&mut contract.after);
    // A path says where the checkout is, which is no part of the request.
    let wording = serde_json::to_string(&Contract { schema: None, hidden_dir: None, ..contract.clone() });
    let (prompt, has_hidden_checks) = (contract.request(), !contract.hidden_checks.is_empty());
    given.adopt(contract);
    let item = Item::new(name, &wording.map_err(OperationError::machine)?, prompt, given);
    Ok(Listed { item: Item { after, ..item }, source: path.display().to_string(), has_hidden_checks })
}

fn request(path: &Path, name: String, given: GivenTerms) -> Result<Listed, OperationError> {
    let text = read_text_file(path)?.replace('\r', "\n");
    let (front_matter, body) = jeden_config::split_front_matter::<FrontMatter>(path, &text)?;
    let after = front_matter.unwrap_or_default().after.unwrap_or_default();
    let prompt = body.trim();
    Ok(Listed {
        item: Item { after, ..Item::new(name, prompt, prompt.to_owned(), given) },
        source: path.display().to_string(),
        has_hidden_checks: false,
    })
}
