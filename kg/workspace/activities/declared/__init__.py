"""Every module here is loaded to find the activities that it declares."""
