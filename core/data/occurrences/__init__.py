"""From a table of records to the occurrences that a model can use."""
