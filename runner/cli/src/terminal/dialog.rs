//! Questions asked in the footer. Each gives `None` when the user backs out.

use std::io;
use std::time::Instant;

use jeden_engine::CancellationToken;
use textwrap::core::display_width;

use super::ending::is_told_to_end;
use super::layout::{clip, rows, size};
use super::screen::{Key, Screen, TICK, spinner};
use crate::output::style::{BOLD, DIM, NAME, printable};

const VISIBLE_ROWS: usize = 12;

#[derive(Debug, Clone, Default)]
pub struct Item {
    pub label: String,
    pub detail: String,
    /// Shown under the list while the item is selected.
    pub note: String,
}

impl Item {
    pub fn new(label: impl AsRef<str>, detail: impl AsRef<str>) -> Self {
        Self { label: printable(label.as_ref()).into(), detail: printable(detail.as_ref()).into(), note: String::new() }
    }

    fn matches(&self, query: &str) -> bool {
        let text = format!("{} {} {}", self.label, self.detail, self.note).to_lowercase();
        query.to_lowercase().split_whitespace().all(|word| text.contains(word))
    }

    fn row(&self, is_selected: bool, label_width: usize) -> String {
        let (pointer, style) = if is_selected { ('›', NAME.bold()) } else { (' ', anstyle::Style::new()) };
        let label = clip(&self.label, label_width);
        let gap = " ".repeat(label_width.saturating_sub(display_width(&label)));
        format!("{style}{pointer} {label}{style:#}{gap}  {DIM}{}{DIM:#}", self.detail)
    }
}

fn label_width(items: &[Item]) -> usize {
    let widest = items.iter().map(|item| display_width(&item.label)).max().unwrap_or_default();
    if items.iter().all(|item| item.detail.is_empty()) { widest } else { widest.min(size().0 * 2 / 3) }
}

fn hint(text: &str) -> String {
    format!("{DIM}  {text}{DIM:#}")
}

fn paragraph(text: &str) -> Vec<String> {
    text.lines().flat_map(|line| rows(line, size().0 - 1)).collect()
}

/// Applies a key to a line of text.
pub fn edit(text: &mut String, key: Key) {
    match key {
        Key::Text(typed) => *text += &typed,
        Key::Backspace => drop(text.pop()),
        Key::ClearLine => text.clear(),
        _ => {}
    }
}

impl Screen {
    /// A list that typing narrows.
    pub fn pick(&mut self, title: &str, items: &[Item]) -> io::Result<Option<usize>> {
        let (mut query, mut selected, mut top) = (String::new(), 0_usize, 0);
        loop {
            let mut found: Vec<usize> = (0..items.len()).filter(|&index| items[index].matches(&query)).collect();
            found.sort_by_key(|&index| !items[index].label.to_lowercase().contains(&query.to_lowercase()));
            let height = VISIBLE_ROWS.min(size().1.saturating_sub(6)).max(1);
            selected = selected.min(found.len().saturating_sub(1));
            top = top.clamp((selected + 1).saturating_sub(height), selected);

            let search = if query.is_empty() { format!("{DIM}type to search{DIM:#}") } else { format!("{query}▏") };
            let mut footer = vec![format!("{BOLD}{}{BOLD:#}  {search}", printable(title))];
            let (width, visible) = (label_width(items), found.iter().enumerate().skip(top).take(height));
            footer.extend(visible.map(|(row, &index)| items[index].row(row == selected, width)));
            match found.get(selected).map(|&index| printable(&items[index].note)) {
                Some(note) if note.is_empty() => {}
                Some(note) => footer.extend([String::new()].into_iter().chain(paragraph(&format!("  {note}"))).take(4)),
                None => footer.push("  Nothing matches.".into()),
            }
            footer.push(hint(&format!("{} of {} · ↑↓ move · Enter choose · Esc close", found.len(), items.len())));

            match self.wait_for_key(&footer)? {
                Key::Interrupt => return Ok(None),
                Key::Enter if !found.is_empty() => return Ok(Some(found[selected])),
                Key::Move(rows) => selected = selected.saturating_add_signed(rows),
                Key::Other => {}
                key => {
                    edit(&mut query, key);
                    selected = 0;
                }
            }
        }
    }

    /// A few choices, of which the first is the safe one. Only Enter decides, and a stray word selects the first again.
    pub fn choose(&mut self, question: &str, items: &[Item]) -> io::Result<Option<usize>> {
        let (mut typed, mut selected) = (String::new(), 0_usize);
        loop {
            let mut footer = paragraph(question);
            footer.extend(items.iter().enumerate().map(|(row, item)| item.row(row == selected, label_width(items))));
            footer.push(hint("↑↓ move · Enter choose · Esc cancel"));
            match self.wait_for_key(&footer)? {
                Key::Interrupt => return Ok(None),
                Key::Enter => return Ok(Some(selected)),
                Key::Move(rows) => {
                    typed.clear();
                    selected = selected.saturating_add_signed(rows).min(items.len() - 1);
                }
                Key::Other | Key::Tasks => {}
                key => {
                    edit(&mut typed, key);
                    let starts_so = |item: &Item| item.label.to_lowercase().starts_with(&typed.to_lowercase());
                    selected = items.iter().position(starts_so).unwrap_or_default();
                }
            }
        }
    }

    pub fn confirm(&mut self, question: &str, consequence: &str) -> io::Result<bool> {
        Ok(self.choose(question, &[Item::new("Cancel", ""), Item::new("Yes", consequence)])? == Some(1))
    }

    pub fn ask(&mut self, question: &str, initial: &str) -> io::Result<Option<String>> {
        self.field(question, initial.to_owned(), str::to_owned)
    }

    pub fn ask_secret(&mut self, question: &str) -> io::Result<Option<String>> {
        self.field(question, String::new(), |text| "•".repeat(text.chars().count().min(40)))
    }

    fn field(&mut self, question: &str, mut text: String, show: fn(&str) -> String) -> io::Result<Option<String>> {
        loop {
            let mut footer = paragraph(question);
            footer.extend(paragraph(&format!("{NAME}›{NAME:#} {}▏", printable(&show(&text)))));
            footer.push(hint("Enter accept · Ctrl-U clear · Esc back"));
            match self.wait_for_key(&footer)? {
                Key::Interrupt => return Ok(None),
                Key::Enter => return Ok(Some(text.trim().to_owned())),
                key => edit(&mut text, key),
            }
        }
    }

    /// A spinner while `work` runs. If the user will not wait, the work is told so and left behind.
    pub fn wait_for<T: Send + 'static>(
        &mut self,
        activity: &str,
        work: impl FnOnce(CancellationToken) -> T + Send + 'static,
    ) -> io::Result<Option<T>> {
        let (cancel, started) = (CancellationToken::new(), Instant::now());
        let _cancel_on_return = cancel.clone().drop_guard();
        let worker = std::thread::Builder::new().spawn(move || work(cancel))?;
        while !worker.is_finished() {
            self.draw(&[spinner(activity, started.elapsed())])?;
            if self.key(TICK)? == Some(Key::Interrupt) || is_told_to_end() {
                return Ok(None);
            }
        }
        Ok(worker.join().ok())
    }
}
