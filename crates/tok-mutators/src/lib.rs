//! Composable, streaming transformations of dialogue data.
