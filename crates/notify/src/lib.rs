//! Sends Bulldog's notifications.
