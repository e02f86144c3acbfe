use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::ExitCode;

use super::find_run;
use crate::console;
use crate::error::Result;
use crate::evidence::trace::{Role, Trace, Verdict};

type Facts = BTreeMap<String, String>;

pub fn compare(manifest: Option<&Path>, before: &Path, after: &Path) -> Result<ExitCode> {
    let before = Trace::load(&find_run(manifest, before)?)?;
    let after = Trace::load(&find_run(manifest, after)?)?;
    let lines = [circumstances, products, verdicts].map(|facts| differences(&facts(&before), &facts(&after))).concat();
    if lines.is_empty() {
        console::say("the runs agree in source, toolchain, model, products and every test's result");
    }
    lines.iter().for_each(console::say);
    console::say(format_args!("before: {} in {:.1} s", before.counts(), before.seconds));
    console::say(format_args!("after:  {} in {:.1} s", after.counts(), after.seconds));
    Ok(if passed(&before).is_subset(&passed(&after)) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn differences(before: &Facts, after: &Facts) -> Vec<String> {
    let names: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let line = |name: &String| {
        let [was, is] = [before, after].map(|facts| facts.get(name).map_or("absent", String::as_str));
        (was != is).then(|| format!("{name}: {was} -> {is}"))
    };
    names.into_iter().filter_map(line).collect()
}

fn circumstances(trace: &Trace) -> Facts {
    let facts = [
        ("status", trace.status.label().to_owned()),
        ("source", trace.source()),
        ("toolchain", format!("{} on {}", trace.toolchain.rustc, trace.toolchain.host)),
        ("model", trace.models.join(", ")),
        ("signer", trace.signer.clone()),
    ];
    facts.into_iter().filter(|(_, fact)| !fact.is_empty()).map(|(name, fact)| (name.to_owned(), fact)).collect()
}

fn products(trace: &Trace) -> Facts {
    let products = trace.binaries.iter().filter(|binary| binary.role == Role::Product);
    products.map(|binary| (binary.path.clone(), binary.sha256.short())).collect()
}

fn verdicts(trace: &Trace) -> Facts {
    trace.tests.iter().map(|test| (test.id(), test.status.label().to_owned())).collect()
}

fn passed(trace: &Trace) -> BTreeSet<String> {
    trace.tests.iter().filter(|test| test.status == Verdict::Passed).map(|test| test.id()).collect()
}
