mod changes;
mod shells;
