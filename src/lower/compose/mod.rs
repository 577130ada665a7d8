//! Turns a system of processes into one machine.
