//! Results, for people and for programs.

pub mod draw;
pub mod html;
pub mod json;
mod table;
pub mod text;
