//! Taking over the terminal, painting on it, and giving it back.

use std::io::{self, Write};

use crossterm::{
    cursor, execute, queue,
    style::{Print, ResetColor, SetForegroundColor},
    terminal::{self, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen},
};

use crate::canvas::{Canvas, runs};

pub struct Terminal {
    shown: Canvas,
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        let terminal = Self { shown: Canvas::default() };
        execute!(io::stdout(), EnterAlternateScreen, DisableLineWrap, cursor::Hide)?;
        Ok(terminal)
    }

    /// Columns and rows.
    pub fn size(&self) -> (i32, i32) {
        let (columns, rows) = terminal::size().unwrap_or((80, 24));
        (columns.into(), rows.into())
    }

    /// Makes the next frame paint everything.
    pub fn forget(&mut self) {
        self.shown = Canvas::default();
    }

    /// Paints the rows that changed, in one write.
    pub fn show(&mut self, canvas: Canvas) -> io::Result<()> {
        let mut bytes = Vec::new();
        for (number, row) in canvas.rows.iter().enumerate() {
            if self.shown.rows.get(number) != Some(row) {
                queue!(bytes, cursor::MoveTo(0, number as u16))?;
                for (text, colour) in runs(row) {
                    queue!(bytes, SetForegroundColor(colour), Print(text))?;
                }
            }
        }
        self.shown = canvas;
        io::stdout().write_all(&bytes).and_then(|()| io::stdout().flush())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // If the terminal has gone, there is nothing to give back.
        let _ =
            execute!(io::stdout(), ResetColor, cursor::Show, EnableLineWrap, LeaveAlternateScreen);
        let _ = terminal::disable_raw_mode();
    }
}
