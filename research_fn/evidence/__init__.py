"""Pure logic over papers and text: no network, no files, no clock."""
