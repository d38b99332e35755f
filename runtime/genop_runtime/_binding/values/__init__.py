"""Plain data: shapes, host values, names and their encodings. No C, no protobuf."""
