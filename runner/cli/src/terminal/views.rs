//! The engine's views at a terminal. Lists can be searched, and choosing a row drafts the command that acts on it.

use std::io;

use jeden_commands::slash::{ModelChoice, View};

use super::console::commands;
use super::dialog::Item;
use super::layout::wrapped;
use super::screen::Screen;
use super::tasks;
use crate::output::style::{coloured_diff, printable};
use crate::output::{self, view};

pub fn help(draft: &mut String) -> io::Result<()> {
    let item =
        |[name, arguments, about]: [&str; 3]| Item { note: format!("{name} {arguments}"), ..Item::new(name, about) };
    offer("Commands", &commands().into_iter().map(item).collect::<Vec<_>>(), "", draft)
}

pub fn show(view: &View, draft: &mut String) -> io::Result<()> {
    view::warn(&view.warnings());
    let (title, command) = match view {
        View::Tasks(summary) => return output::print(&wrapped(&tasks::list(Some(summary)))),
        View::Settings { settings, .. } => {
            let items = settings.iter().map(|entry| Item {
                note: format!("{} ({})", entry.description, entry.origin),
                ..Item::new(&entry.key, entry.text())
            });
            return offer("Settings", &items.collect::<Vec<_>>(), "/settings set ", draft);
        }
        View::Diff { diff: Some(diff), .. } if !diff.is_empty() => return output::print(&coloured_diff(diff)),
        View::Model(ModelChoice { model, changed: false, offered }) if !offered.is_empty() => {
            let item = |name: &String| Item::new(name, if Some(name) == model.as_ref() { "in use" } else { "" });
            let title = format!("The model is {}", model.as_deref().unwrap_or("not named"));
            return offer(&title, &offered.iter().map(item).collect::<Vec<_>>(), "/model ", draft);
        }
        View::Checkpoints { .. } => ("Checkpoints", "/rewind "),
        View::Sessions(_) | View::Hits(_) => ("Sessions", "/open "),
        View::Notes { .. } => ("Memory", "/memory forget "),
        _ => return print(view),
    };
    let table = view.table();
    let rows = table.rows.iter().filter_map(|row| row.split_first());
    let items: Vec<_> = rows
        .map(|(id, rest)| Item { note: rest.last().cloned().unwrap_or_default(), ..Item::new(id, rest.join("  ")) })
        .collect();
    if items.is_empty() { print(view) } else { offer(title, &items, command, draft) }
}

fn print(view: &View) -> io::Result<()> {
    output::print(&wrapped(&printable(&view.to_string())))
}

fn offer(title: &str, items: &[Item], command: &str, draft: &mut String) -> io::Result<()> {
    if let Some(chosen) = Screen::enter()?.pick(title, items)? {
        *draft = format!("{command}{} ", items[chosen].label);
    }
    Ok(())
}
