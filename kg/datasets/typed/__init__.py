"""Tables whose columns have types: Parquet and Avro."""
