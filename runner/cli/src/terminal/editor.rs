//! The line editor: its keys, history and prompt.

use std::borrow::Cow;
use std::fs::{DirBuilder, File};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::{io, mem};

use crossterm::execute;
use crossterm::style::Print;
use crossterm::terminal::{Clear, ClearType};
use reedline::{
    Color, ColumnarMenu, EditCommand, Emacs, FileBackedHistory, Highlighter, KeyCode, KeyModifiers, Keybindings,
    MenuBuilder, Prompt, PromptEditMode, PromptHistorySearch, Reedline, ReedlineEvent, ReedlineMenu, Signal,
    StatusLine, StyledText, ValidationResult, Validator,
};

use super::completion::{Words, usage_of};
use super::console::Console;
use super::ending::WAKE_THE_PROMPT;
use super::layout::clip;
use super::screen::has_colour;
use crate::output::style::DIM;

const HISTORY_LINES: usize = 2000;
const MENU: &str = "completions";

pub enum Input {
    Line(String),
    Tasks,
    /// Something other than a key wants attention. What was typed is back in the draft.
    Woken,
    End,
}

pub struct Editor {
    reedline: Reedline,
    standing: Arc<Mutex<String>>,
}

impl Editor {
    pub fn new(console: &Console) -> Self {
        let standing = Arc::<Mutex<String>>::default();
        let menu = ColumnarMenu::default()
            .with_name(MENU)
            .with_marker("› ")
            .with_text_style(Color::Default.normal())
            .with_selected_text_style(Color::Cyan.bold().reverse())
            .with_selected_match_text_style(Color::Cyan.bold().reverse())
            .with_description_text_style(Color::Default.dimmed());
        let mut reedline = Reedline::create()
            .with_edit_mode(Box::new(Emacs::new(keys())))
            .with_completer(Box::new(Words::new(console)))
            .with_menu(ReedlineMenu::EngineCompleter(Box::new(menu)))
            .with_quick_completions(true)
            .with_partial_completions(true)
            .with_highlighter(Box::new(Typed))
            .with_validator(Box::new(Typed))
            .with_status_line(Box::new(Hints(standing.clone())))
            .with_history_exclusion_prefix(Some(" ".into()))
            .with_break_signal(WAKE_THE_PROMPT.clone())
            .with_ansi_colors(has_colour())
            .use_bracketed_paste(true);
        // Without the file, history lasts as long as the process.
        if let Some(history) = history(console.home.folder()) {
            reedline = reedline.with_history(Box::new(history));
        }
        Self { reedline, standing }
    }

    pub fn read(&mut self, draft: &mut String, standing: String) -> io::Result<Input> {
        *self.standing.lock().unwrap_or_else(PoisonError::into_inner) = standing;
        self.reedline.run_edit_commands(&[EditCommand::InsertString(mem::take(draft))]);
        let signal = self.reedline.read_line(&Chevron)?;
        let _ = self.reedline.sync_history();
        Ok(match signal {
            Signal::Success(line) => Input::Line(line.replace("\\\n", "\n")),
            Signal::HostCommand(_) => {
                execute!(io::stdout(), Print("\n"), Clear(ClearType::FromCursorDown))?;
                Input::Tasks
            }
            Signal::CtrlC(_) => Input::Line(String::new()),
            Signal::ExternalBreak(typed) => {
                *draft = typed;
                self.reedline.run_edit_commands(&[EditCommand::Clear]);
                execute!(io::stdout(), Print("\n"), Clear(ClearType::FromCursorDown))?;
                Input::Woken
            }
            _ => Input::End,
        })
    }
}

fn history(home: &Path) -> Option<FileBackedHistory> {
    let path = home.join("history");
    DirBuilder::new().recursive(true).mode(0o700).create(home).ok()?;
    File::options().create(true).append(true).mode(0o600).open(&path).ok()?;
    FileBackedHistory::with_file(HISTORY_LINES, path).ok()
}

fn keys() -> Keybindings {
    let mut keys = reedline::default_emacs_keybindings();
    let complete = ReedlineEvent::UntilFound(vec![ReedlineEvent::Menu(MENU.into()), ReedlineEvent::MenuNext]);
    let newline = ReedlineEvent::Edit(vec![EditCommand::InsertNewline]);
    keys.add_binding(KeyModifiers::NONE, KeyCode::Tab, complete);
    keys.add_binding(KeyModifiers::SHIFT, KeyCode::BackTab, ReedlineEvent::MenuPrevious);
    keys.add_binding(KeyModifiers::ALT, KeyCode::Enter, newline.clone());
    keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char('j'), newline);
    keys.add_binding(KeyModifiers::CONTROL, KeyCode::Char('t'), ReedlineEvent::ExecuteHostCommand("tasks".into()));
    keys
}

struct Typed;

impl Highlighter for Typed {
    fn highlight(&self, line: &str, _: usize) -> StyledText {
        let name = usage_of(line).map_or(0, |[name, ..]| name.len());
        let mut text = StyledText::new();
        text.push((Color::Cyan.bold(), line[..name].to_owned()));
        text.push((Color::Default.bold(), line[name..].to_owned()));
        text
    }
}

impl Validator for Typed {
    fn validate(&self, line: &str) -> ValidationResult {
        if line.ends_with('\\') { ValidationResult::Incomplete } else { ValidationResult::Complete }
    }
}

struct Hints(Arc<Mutex<String>>);

impl StatusLine for Hints {
    fn status(&mut self, line: &str, _: usize, columns: u16, has_colour: bool) -> String {
        let standing = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let hint = match usage_of(line) {
            Some([_, arguments, about]) => format!("{about}  {arguments}"),
            None if line.is_empty() => {
                format!("{standing}/help · /ask · @file · Ctrl-T tasks · Ctrl-J new line · Ctrl-D leave")
            }
            None if line.starts_with('/') => "Tab completes".to_owned(),
            None if line.rsplit([' ', '\n']).next().is_some_and(|word| word.starts_with('@')) => {
                "Tab completes; the file is sent along".to_owned()
            }
            None => return String::new(),
        };
        let hint = clip(&format!("  {hint}"), usize::from(columns.max(8)) - 1);
        if has_colour { format!("{DIM}{hint}{DIM:#}") } else { hint }
    }
}

struct Chevron;

impl Prompt for Chevron {
    fn render_prompt_left(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_right(&self) -> Cow<'_, str> {
        "".into()
    }

    fn render_prompt_indicator(&self, _: PromptEditMode) -> Cow<'_, str> {
        "› ".into()
    }

    fn render_prompt_multiline_indicator(&self) -> Cow<'_, str> {
        "  ".into()
    }

    fn render_prompt_history_search_indicator(&self, search: PromptHistorySearch) -> Cow<'_, str> {
        format!("history: {} › ", search.term).into()
    }
}
