//! The controls.

use std::ops::ControlFlow;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use neighbourcast_node::Point;

use crate::game::{Game, MAX_CHAT};

pub const HELP: &str = "Arrows move  Space ball  Tab target  B bullet time  Enter chat  Q quit";
pub const SHORT_HELP: &str = "Space ball  B slow  Enter chat  Q quit";

/// Acts on a key, and breaks if it quits.
pub fn press(game: &mut Game, key: KeyEvent) -> ControlFlow<()> {
    if key.is_release() {
        return ControlFlow::Continue(());
    }
    if key.modifiers == KeyModifiers::CONTROL {
        let quits = key.code == KeyCode::Char('c');
        return if quits { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    }
    match (key.code, &mut game.draft) {
        (KeyCode::Left, _) | (KeyCode::Char('a' | 'A'), None) => game.walk(Point::new(-1.0, 0.0)),
        (KeyCode::Right, _) | (KeyCode::Char('d' | 'D'), None) => game.walk(Point::new(1.0, 0.0)),
        (KeyCode::Up, _) | (KeyCode::Char('w' | 'W'), None) => game.walk(Point::new(0.0, -1.0)),
        (KeyCode::Down, _) | (KeyCode::Char('s' | 'S'), None) => game.walk(Point::new(0.0, 1.0)),
        (KeyCode::Tab, _) => game.choose_next(),
        (KeyCode::Char(' '), None) => game.take_or_throw(),
        (KeyCode::Char('b' | 'B'), None) => game.start_bullet_time(),
        (KeyCode::Char('q' | 'Q'), None) => return ControlFlow::Break(()),
        (KeyCode::Enter, None) => game.draft = Some(String::new()),
        (KeyCode::Char(letter), Some(draft)) if draft.chars().count() < MAX_CHAT => {
            draft.push(letter);
        }
        (KeyCode::Backspace, Some(draft)) => _ = draft.pop(),
        (KeyCode::Esc, Some(_)) => game.draft = None,
        (KeyCode::Enter, Some(_)) => {
            if let Some(text) = game.draft.take().filter(|text| !text.trim().is_empty()) {
                game.say(text);
            }
        }
        _ => {}
    }
    ControlFlow::Continue(())
}
