"""The console's crawls view: the list of crawls, and the panes for the selected one."""
