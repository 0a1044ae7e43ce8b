//! Picks the exchanges that are stored one by one.

use super::exchange::Exchange;
use super::joins::Sequel;
use crate::clients::PUBLIC;

/// In each second.
const PUBLIC_ROWS: usize = 20;
const OWN_ROWS: usize = 2;
const WATCHED_ROWS: usize = 100;

pub struct Row {
    pub exchange: Exchange,
    pub sequel: Option<Sequel>,
    /// How many exchanges it stands for.
    pub weight: f64,
}

/// Each exchange has the same chance to be kept (Vitter's algorithm R).
#[derive(Default)]
struct Reservoir {
    rows: Vec<Row>,
    seen: usize,
}

#[derive(Default)]
pub struct Sample([Reservoir; 3]);

impl Sample {
    pub fn offer(&mut self, exchange: Exchange, sequel: Option<Sequel>) {
        let [watched, public, own] = &mut self.0;
        let (reservoir, size) = match (&exchange.watched, exchange.client.source) {
            (Some(_), _) => (watched, WATCHED_ROWS),
            (None, PUBLIC) => (public, PUBLIC_ROWS),
            (None, _) => (own, OWN_ROWS),
        };
        reservoir.seen += 1;
        let row = Row { exchange, sequel, weight: 1.0 };
        if reservoir.rows.len() < size {
            reservoir.rows.push(row);
        } else if let Some(replaced) = reservoir.rows.get_mut(fastrand::usize(..reservoir.seen)) {
            *replaced = row;
        }
    }

    pub fn into_rows(self) -> impl Iterator<Item = Row> {
        self.0.into_iter().flat_map(|Reservoir { rows, seen }| {
            let weight = seen as f64 / rows.len() as f64;
            rows.into_iter().map(move |row| Row { weight, ..row })
        })
    }
}
