"""What the protocols share: fetching, paging, splitting, JSON to XML, and the records that are kept."""
