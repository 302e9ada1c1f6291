//! Lmod and Tcl module trees.
