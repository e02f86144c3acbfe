//! The operator's two contracts, and the built-in task contract. None of them can relax a grant or a check.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Language;

/// The operator's own wording, as configured.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Contracts {
    pub communication: String,
    pub functionality: String,
}

/// A contract as it is in force.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Contract<'a> {
    /// Empty when disabled.
    pub text: &'a str,
    pub source: Source,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Default,
    Operator,
    Disabled,
}

/// Built in and read-only.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TaskContract {
    pub version: u32,
    pub language: Language,
    /// The compact form, which goes into the system prompt.
    pub instructions: &'static str,
    /// The parts of the delivery report.
    pub requirements: Vec<Requirement>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Requirement {
    pub id: &'static str,
    pub title: &'static str,
    pub description: &'static str,
}

impl Contracts {
    pub fn communication(&self, language: Language) -> Contract<'_> {
        in_force(&self.communication, wording(language).communication)
    }

    pub fn functionality(&self, language: Language) -> Contract<'_> {
        in_force(&self.functionality, wording(language).functionality)
    }
}

fn in_force<'a>(configured: &'a str, default: &'static str) -> Contract<'a> {
    match configured.trim() {
        "" => Contract { text: default, source: Source::Default },
        none if none.eq_ignore_ascii_case("none") => Contract { text: "", source: Source::Disabled },
        text => Contract { text, source: Source::Operator },
    }
}

impl TaskContract {
    pub fn new(language: Language) -> Self {
        const IDS: [&str; 7] = ["functionality", "diagnostics", "cli", "gui", "documentation", "tests", "delivery"];
        let wording = wording(language);
        let requirements = IDS.into_iter().zip(wording.requirements);
        Self {
            version: 1,
            language,
            instructions: wording.task,
            requirements: requirements
                .map(|(id, (title, description))| Requirement { id, title, description })
                .collect(),
        }
    }
}

struct Wording {
    communication: &'static str,
    functionality: &'static str,
    task: &'static str,
    requirements: [(&'static str, &'static str); 7],
}

fn wording(language: Language) -> &'static Wording {
    match language {
        Language::English => &ENGLISH,
        Language::Polish => &POLISH,
    }
}

static ENGLISH: Wording = Wording {
    communication: "Write the final answer in plain sentences under three headings: What was done, Blockers (real ones \
        only), Your decisions (only what must happen outside you). Do work that you can do; never list it as next steps.",
    functionality: "Finish all of the requested behaviour, and check it, before you answer.",
    task: "Change the product only when asked to implement something; a question, reading or planning changes nothing. \
        Deliver lasting, reusable behaviour, not a one-off action. Repair related defects at their source. Make \
        failures name their cause and remedy. Keep the CLI, GUI and documentation in agreement. Tests go in \
        tests/<area>, run the real product end to end and assert on its final state, without mocks.",
    requirements: [
        (
            "Functionality",
            "The behaviour is a lasting, reusable part of the product, and related defects are repaired at their source.",
        ),
        ("Diagnostics", "A failure says what caused it and how to recover."),
        ("Command line", "Where the product has a command line, it offers the behaviour."),
        ("Graphical interface", "Where the product has a graphical interface, it agrees with the command line."),
        ("Documentation", "The public documentation describes the behaviour as it now is."),
        (
            "Tests",
            "Tests under tests/<area> take the real product through a whole lifecycle and observe its final state. Each run keeps its revision, commands, exit statuses, reports and result.",
        ),
        ("Delivery", "The result is where the request wants it, or the report names what prevents that."),
    ],
};

static POLISH: Wording = Wording {
    communication: "Końcową odpowiedź pisz prostymi zdaniami pod trzema nagłówkami: Co zrobiono, Blokady (tylko \
        rzeczywiste), Twoje decyzje (tylko to, co nie należy do ciebie). Pracę, którą możesz wykonać, wykonaj; nie \
        wypisuj jej jako dalszych kroków.",
    functionality: "Zanim odpowiesz, dokończ i sprawdź całe zlecone działanie.",
    task: "Zmieniaj produkt tylko wtedy, gdy zlecono implementację; pytanie, lektura ani planowanie niczego nie \
        zmieniają. Dostarczaj trwałą funkcję wielokrotnego użytku, a nie jednorazową czynność. Powiązane usterki \
        naprawiaj u źródła. Błędy mają podawać przyczynę i sposób naprawy. CLI, GUI i dokumentacja muszą być zgodne. \
        Testy umieszczaj w tests/<obszar>; mają uruchamiać prawdziwy produkt od początku do końca i sprawdzać stan \
        końcowy, bez atrap.",
    requirements: [
        ("Funkcjonalność", "Działanie jest trwałą częścią produktu, a powiązane usterki naprawiono u źródła."),
        ("Diagnostyka", "Błąd podaje przyczynę i sposób naprawy."),
        ("Wiersz poleceń", "Jeśli produkt ma wiersz poleceń, udostępnia w nim to działanie."),
        ("Interfejs graficzny", "Jeśli produkt ma interfejs graficzny, jest on zgodny z wierszem poleceń."),
        ("Dokumentacja", "Publiczna dokumentacja opisuje obecne działanie."),
        (
            "Testy",
            "Testy w tests/<obszar> przeprowadzają prawdziwy produkt przez pełny cykl i sprawdzają stan końcowy. Każde uruchomienie zachowuje rewizję, polecenia, kody wyjścia, raporty i wynik.",
        ),
        ("Dostarczenie", "Wynik jest tam, gdzie wskazuje zlecenie, albo raport podaje, co to uniemożliwia."),
    ],
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wording_leaves_room_in_a_small_window() {
        for wording in [&ENGLISH, &POLISH] {
            assert!(wording.communication.len() < 300 && wording.task.len() < 900);
        }
    }
}
