//! The windows and prices that are built in, for endpoints that list none. `data/README.md` says where they are from.

use memchr::memmem;

use crate::ModelInfo;

/// One model a line: its name, a tab, and its [`ModelInfo`] as JSON. Only a line that is asked for is parsed.
const TABLE: &str = concat!("\n", include_str!("../data/models.tsv"));

/// Routers put the maker before the name, and may write a dot for its dash, as in `anthropic/claude-opus-5.5`.
pub(crate) fn find(model: &str) -> Option<ModelInfo> {
    let name = model.rsplit('/').next()?;
    let row = |name: &str| {
        let opening = format!("\n{name}\t");
        TABLE[memmem::find(TABLE.as_bytes(), opening.as_bytes())? + opening.len()..].lines().next()
    };
    let info = row(name).or_else(|| row(&name.replace('.', "-")))?;
    serde_json::from_str(info).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_has_a_window_and_a_price() {
        for line in TABLE.lines().skip(1) {
            let (name, _) = line.split_once('\t').unwrap();
            let info = find(name).unwrap_or_else(|| panic!("unreadable: {line}"));
            let price = info.rates.price().unwrap();
            assert!(info.context_window >= Some(4096) && price.input > 0.0 && price.output > 0.0, "{line}");
        }
    }

    #[test]
    fn only_a_whole_name_matches() {
        let (name, _) = TABLE.trim_start().split_once('\t').unwrap();
        assert_eq!(find(&format!("maker/{name}")), Some(find(name).unwrap()));
        assert_eq!([find(&name[..3]), find(&format!("{name}:q4")), find("")], [None; 3]);
    }
}
