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

/// Every command stops at this setting, which it reads right after it has accepted its arguments.
fn refusal_of(world: &World, words: &[String]) -> Option<String> {
    let mut command = world.command(binary(&words[0]));
    command.args(&words[1..]).env("JEDEN_LOG", "no such level");
    let said = world.run(command).stderr;
    let is_about_others = ["required arguments were not provided", "cannot be used"];
    let is_accepted = said.contains("JEDEN_LOG is") || is_about_others.iter().any(|words| said.contains(words));
    (!is_accepted).then(|| format!("{}: {}", words.join(" "), said.lines().next().unwrap_or_default()))
}

/// Something that the flag or argument with this line of help takes.
fn example_for(placeholder: &str, help: &str) -> String {
    let listed = help.split_once("[possible values: ").and_then(|(_, values)| values.split([',', ']']).next());
    let usual = match placeholder.trim_matches(['<', '>', '[', ']', '.']) {
        "DIR" | "FOLDER" => ".",
        "LEVEL" => "low",
        "DURATION" | "PERIOD" | "AGE" => "7d",
        "HOST[:PORT" | "HOST:PORT" | "ADDRESS" => "127.0.0.1:1",
        _ => "1",
    };
    listed.unwrap_or(usual).to_owned()
}

#[test]
fn every_flag_in_the_reference_is_accepted_before_and_after_the_arguments() {
    let (world, mut refusals, mut tried) = (World::new(), Vec::new(), 0);
    let reference = fs::read_to_string(project_root().join("docs/cli.md")).unwrap();
    for section in reference.split("\n## ").filter(|section| section.starts_with("jeden")) {
        let command: Vec<String> = section.lines().next().unwrap().split_whitespace().map(str::to_owned).collect();
        let usage = section.lines().find(|line| line.starts_with("Usage: ")).unwrap();
        if usage.ends_with("<COMMAND>") {
            continue;
        }
        // Of alternatives, the first.
        let needed = usage
            .split('|')
            .next()
            .unwrap()
            .split(' ')
            .skip(1 + command.len())
            .filter(|word| word.starts_with(['<', '-']));
        let needed: Vec<String> =
            needed.map(|word| if word.starts_with('<') { example_for(word, "") } else { word.to_owned() }).collect();
        for entry in section.replace("\n  -", "\n      -").split("\n      -").skip(1) {
            let entry = format!("-{}", entry.split_whitespace().collect::<Vec<_>>().join(" "));
            let mut words = entry.split(' ').skip_while(|word| !word.starts_with("--"));
            let (flag, next) = (words.next().unwrap().to_owned(), words.next().unwrap_or_default());
            if ["--help", "--version"].contains(&flag.as_str()) {
                continue;
            }
            let given =
                Vec::from_iter([flag].into_iter().chain(next.starts_with('<').then(|| example_for(next, &entry))));
            for words in [[&command[..], &given, &needed].concat(), [&command[..], &needed, &given].concat()] {
                refusals.extend(refusal_of(&world, &words));
                tried += 1;
            }
        }
    }
    assert!(refusals.is_empty() && tried > 500, "of {tried}: {refusals:#?}");
}

#[test]
fn every_flag_that_a_page_gives_to_a_command_is_in_that_command_s_help() {
    let reference = fs::read_to_string(project_root().join("docs/cli.md")).unwrap();
    let help_of = |command: &str| reference.split(&format!("\n## {command}\n")).nth(1)?.split("\n## ").next();
    let pages = fs::read_dir(project_root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = pages.filter(|path| path.extension().is_some_and(|it| it == "md") && !path.ends_with("cli.md"));
    let (mut unknown, mut seen) = (Vec::new(), 0);
    for page in pages.chain([project_root().join("README.md")]) {
        let text = fs::read_to_string(&page).unwrap().replace("\\\n", " ");
        for (start, _) in text.match_indices("jeden ") {
            let line = text[start..].split(['\n', '`', '#', '|', ';', '&']).next().unwrap();
            // What is quoted belongs to another program.
            let words: Vec<&str> = line.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace).collect();
            let longest =
                (1..=words.len().min(3)).rev().find_map(|count| Some((count, help_of(&words[..count].join(" "))?)));
            let Some((count, help)) = longest else { continue };
            if count == 1 && words.get(1).is_none_or(|word| !word.starts_with("--")) {
                continue;
            }
            for flag in
                words.iter().map(|word| word.trim_matches(['[', ']', ')', ','])).filter(|it| it.starts_with("--"))
            {
                seen += 1;
                if !help.split([' ', '\n', ']', ',']).any(|word| word == flag) {
                    unknown.push(format!("{}: {flag} in `{line}`", page.display()));
                }
            }
        }
    }
    assert!(unknown.is_empty() && seen > 50, "of {seen}: {unknown:#?}");
}
