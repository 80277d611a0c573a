"""The spreadsheet functions, `Excel_ABS` to `Excel_VARPA`."""
