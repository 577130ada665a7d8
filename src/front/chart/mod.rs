//! Statecharts: SCXML, and SOLIMVA's `.bhm`.
