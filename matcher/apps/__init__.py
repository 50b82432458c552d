"""The commands, the service, the review page and the HTML reports."""
