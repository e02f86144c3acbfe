//! Documents as plain text.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{Data, Reader};
use quick_xml::events::Event;
use serde::Deserialize;

use super::Parsed;
use crate::archives::inflate;
use crate::files::FILE_LIMIT;

pub(super) fn convert(format: &str, input: &[u8]) -> Parsed {
    let text = || encoding_rs::UTF_8.decode(input).0;
    match format {
        "pdf" => pdf(input),
        "docx" => docx(input),
        "sheet" => sheets(input),
        "notebook" => notebook(&text()),
        _ => Ok(html2text::config::plain()
            .allow_width_overflow()
            .no_table_borders()
            .string_from_read(text().as_bytes(), 400)?),
    }
}

fn pdf(input: &[u8]) -> Parsed {
    let pages = pdf_extract::extract_text_from_mem_by_pages(input)?;
    if pages.iter().all(|page| page.trim().is_empty()) {
        return Err("it holds no text that can be extracted; it may be a scan, or damaged".into());
    }
    Ok(pages.iter().zip(1..).map(|(page, number)| format!("## Page {number}\n{}\n", page.trim())).collect())
}

fn docx(input: &[u8]) -> Parsed {
    let mut zip = zip::ZipArchive::new(Cursor::new(input))?;
    let mut text = paragraphs(&inflate(zip.by_name("word/document.xml")?, FILE_LIMIT)?)?;
    for notes in ["word/footnotes.xml", "word/endnotes.xml"] {
        if let Ok(part) = zip.by_name(notes) {
            text.push_str(paragraphs(&inflate(part, FILE_LIMIT)?)?.trim_start());
        }
    }
    Ok(text)
}

/// A line for each paragraph and table row, with tabs between cells.
fn paragraphs(xml: &[u8]) -> Parsed {
    let mut reader = quick_xml::Reader::from_str(str::from_utf8(xml)?);
    let (mut text, mut in_run, mut in_text) = (String::new(), false, false);
    loop {
        match reader.read_event()? {
            Event::Start(tag) => {
                in_run |= tag.local_name().as_ref() == "r";
                in_text = tag.local_name().as_ref() == "t";
            }
            Event::Text(words) if in_text => text.push_str(&words),
            Event::GeneralRef(name) if in_text => {
                text.push_str(&quick_xml::escape::unescape(&format!("&{};", &*name))?)
            }
            Event::Empty(tag) if in_run => match tag.local_name().as_ref() {
                "tab" => text.push('\t'),
                "br" | "cr" => text.push('\n'),
                "noBreakHyphen" => text.push('-'),
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => in_text = false,
                "r" => in_run = false,
                "p" => text.push('\n'),
                "tc" => swap_last(&mut text, '\n', '\t'),
                "tr" => swap_last(&mut text, '\t', '\n'),
                _ => {}
            },
            Event::Eof => return Ok(text),
            _ => {}
        }
    }
}

fn swap_last(text: &mut String, old: char, new: char) {
    if text.ends_with(old) {
        text.pop();
    }
    text.push(new);
}

fn sheets(input: &[u8]) -> Parsed {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(input))?;
    let mut text = String::new();
    for name in book.sheet_names() {
        let cells = book.worksheet_range(&name)?;
        let (row, column) = cells.start().unwrap_or_default();
        writeln!(text, "## Sheet {name}, from row {} and column {}", row + 1, column + 1)?;
        for row in cells.rows() {
            writeln!(text, "{}", row.iter().map(cell).collect::<Vec<_>>().join("\t").trim_end())?;
        }
    }
    Ok(text)
}

fn cell(value: &Data) -> String {
    match value {
        Data::DateTime(moment) if moment.is_datetime() => match moment.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
            (.., hour, minute, second, _) if moment.as_f64() < 1.0 => format!("{hour:02}:{minute:02}:{second:02}"),
            (year, month, day, hour, minute, second, _) => {
                format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
        },
        _ => value.to_string().replace(['\t', '\n', '\r'], " "),
    }
}

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Deserialize)]
struct Cell {
    cell_type: String,
    source: Lines,
    #[serde(default)]
    outputs: Vec<CellOutput>,
}

#[derive(Deserialize)]
struct CellOutput {
    text: Option<Lines>,
    data: Option<Renderings>,
    ename: Option<String>,
    evalue: Option<String>,
}

#[derive(Deserialize)]
struct Renderings {
    #[serde(rename = "text/plain")]
    plain: Option<Lines>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Lines {
    Joined(String),
    Split(Vec<String>),
}

impl Lines {
    fn joined(self) -> String {
        match self {
            Self::Joined(text) => text,
            Self::Split(lines) => lines.concat(),
        }
    }
}

fn notebook(json: &str) -> Parsed {
    let mut text = String::new();
    for (cell, number) in serde_json::from_str::<Notebook>(json)?.cells.into_iter().zip(1..) {
        writeln!(text, "## Cell {number}, {}\n{}", cell.cell_type, cell.source.joined().trim_end())?;
        for CellOutput { text: printed, data, ename, evalue } in cell.outputs {
            let error = ename.map(|name| format!("{name}: {}", evalue.unwrap_or_default()));
            let shown = printed.or(data.and_then(|data| data.plain)).map(Lines::joined).or(error);
            writeln!(text, "### Output\n{}", shown.as_deref().unwrap_or("(not text)").trim_end())?;
        }
    }
    Ok(text)
}
