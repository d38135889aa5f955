"""SQL: a chained CASE expression or a sum of them, alone or in a SELECT or a view."""
