"""Where reviews come from: readers of users' files, downloads and the synthetic demo."""
