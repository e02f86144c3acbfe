//! The manual stays in step with the product.

use std::{env, fs};

use crate::support::*;

/// The help of a command, and of every command under it.
fn reference(world: &World, words: &[&str]) -> String {
    let mut command = world.command(binary(words[0]));
    command.args(&words[1..]).arg("--help");
    let help = world.run(command).assert_ok().stdout;
    let lines: Vec<&str> = help.lines().map(str::trim_end).collect();
    let mut page = format!("\n## {}\n\n```text\n{}\n```\n", words.join(" "), lines.join("\n"));

    let listed = lines.iter().skip_while(|line| **line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    for name in names.filter(|name| !["", "help"].contains(name)) {
        page += &reference(world, &[words, &[name]].concat());
    }
    page
}

#[test]
fn the_command_reference_is_the_help() {
    let world = World::new();
    let heading = "# Command reference\n\nThis is the `--help` of every command. `npm run reference` rewrites it.\n";
    let current = heading.to_owned()
        + &reference(&world, &["jeden"])
        + &["jeden-worker", "target-contracts"].map(|name| reference(&world, &[name])).concat();
    let path = project_root().join("docs/cli.md");
    if env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &current).unwrap();
    }
    assert!(fs::read_to_string(&path).unwrap() == current, "docs/cli.md is stale: npm run reference");
}

#[test]
fn every_page_is_listed_and_every_link_leads_somewhere() {
    let readme = project_root().join("README.md");
    let pages = fs::read_dir(project_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")).chain([readme.clone()]) {
        if page != readme {
            assert_contains(
                fs::read_to_string(&readme).unwrap(),
                &format!("(docs/{})", page.file_name().unwrap().display()),
            );
        }
        for link in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            assert!(
                target.contains("://") || page.parent().unwrap().join(target).exists(),
                "{}: {target}",
                page.display()
            );
        }
    }
}
