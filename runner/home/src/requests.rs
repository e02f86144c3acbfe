//! Requests as files: a text, or a contract.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use jeden_contracts::contract::Contract;

use crate::error::OperationError;

/// One byte more than a request may have, so that a longer one is refused rather than cut.
const TOO_MANY_BYTES: u64 = (1 << 20) + 1;

pub fn read_text_file(path: &Path) -> Result<String, OperationError> {
    read_text(path, File::open(path).map_err(|error| cannot_read(path, &error.to_string()))?)
}

/// `path` names the source in an error.
pub fn read_text(path: &Path, source: impl Read) -> Result<String, OperationError> {
    let mut bytes = Vec::new();
    let read = source.take(TOO_MANY_BYTES).read_to_end(&mut bytes);
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let fault = match read {
        Err(error) => error.to_string(),
        Ok(size) if size as u64 == TOO_MANY_BYTES => "it is over 1 MiB; put the details in the workspace".to_owned(),
        Ok(_) if is_damaged => "it is not UTF-8; save it as that".to_owned(),
        Ok(_) => return Ok(text.replace("\r\n", "\n").trim().to_owned()),
    };
    Err(cannot_read(path, &fault))
}

pub fn read_contract(path: &Path) -> Result<Contract, OperationError> {
    let wrong = |fault| OperationError::Usage(format!("{} is not a valid contract: {fault}", path.display()));
    let mut contract = Contract::read(jeden_config::read_contract_file(path)?).map_err(wrong)?;
    if let Some(folder) = &mut contract.hidden_dir {
        *folder = match path.with_file_name("").join(&folder).canonicalize() {
            Ok(found) if found.is_dir() => found,
            Ok(_) => return Err(wrong("at /hiddenDir: it is not a folder".to_owned())),
            Err(error) => return Err(wrong(format!("at /hiddenDir: {error}; name an existing folder"))),
        };
    }
    Ok(contract)
}

fn cannot_read(path: &Path, fault: &str) -> OperationError {
    OperationError::Usage(format!("cannot read {}: {fault}", path.display()))
}
