"""Java's date patterns, of both `SimpleDateFormat` and `DateTimeFormatter`, compiled to Polars expressions.

Reading gives, and writing takes, a frame of moments: the Int64 columns `year`, `month`, `day`, `hour`, `minute`,
`second`, `nanosecond` and `offset` (seconds east of UTC). What a value does not state is null.
"""
