//! Drives NuSMV or nuXmv.
