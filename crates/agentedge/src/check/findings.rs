//! What `check` has to say, and how it is printed.

use std::fmt;

const WIDTH: usize = 100;
const INDENT: usize = 11;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Fine,
    Note,
    Warning,
    /// Something will not work.
    Problem,
}

#[derive(Default)]
pub struct Findings(Vec<(Level, String)>);

impl Findings {
    pub fn add(&mut self, level: Level, text: impl Into<String>) {
        self.0.push((level, text.into()));
    }

    pub fn count(&self, wanted: Level) -> usize {
        self.0.iter().filter(|(level, _)| *level == wanted).count()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (level, text) in &self.0 {
            write!(f, "  {:8}", ["ok", "note", "warning", "problem"][*level as usize])?;
            let mut column = INDENT - 1;
            // The origin's words are quoted, and must not reach the terminal as commands.
            for word in
                text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())
            {
                if column > INDENT && column + word.len() >= WIDTH {
                    write!(f, "\n{:1$}", "", INDENT - 1)?;
                    column = INDENT - 1;
                }
                write!(f, " {word}")?;
                column += word.len() + 1;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
