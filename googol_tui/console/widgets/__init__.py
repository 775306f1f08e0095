"""Widgets that several of the console's views and dialogs use."""
