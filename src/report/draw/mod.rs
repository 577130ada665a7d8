//! Pictures of models.
