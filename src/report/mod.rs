//! Results, for people and for programs.

pub mod draw;
pub mod html;
