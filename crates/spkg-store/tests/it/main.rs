mod concurrency;
mod database;
mod fixture;
mod installing;
mod removing;
mod verifying;
mod views;
