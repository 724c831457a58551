//! Engines that run the rules as SQL where the data is, so that only counts and examples come back.

pub mod spark;
