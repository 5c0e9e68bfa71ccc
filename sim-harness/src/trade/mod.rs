//! Players who move coins between records and objects, and the audit that counts the coins.
//!
//! Each player's purse starts with [`ENDOWMENT`] coins, and no deal changes the total. The data of
//! a purse, of the bank or of a pile is the numbers of coins in its pockets, as in `30 12`.

mod audit;
mod trader;

pub use self::{audit::Audit, trader::Trader};

/// The coins in a new purse.
pub const ENDOWMENT: u64 = 100;

const PURSE: &str = "player/purse";
const BANK: &str = "world/bank";

fn coins(data: &[u8]) -> u64 {
    String::from_utf8_lossy(data).split(' ').filter_map(|pocket| pocket.parse::<u64>().ok()).sum()
}
