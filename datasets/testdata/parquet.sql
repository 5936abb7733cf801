-- Writes the Parquet fixtures with a writer other than the library under test: duckdb < parquet.sql
COPY (FROM (VALUES
  (1, [{'from': 'human', 'value': 'Où est la gare, s''il vous plaît?'}, {'from': 'gpt', 'value': 'REFERENCE answer of some words'}]),
  (2, []),
  (3, [{'from': 'human', 'value': 'Name three rivers'}, {'from': 'gpt', 'value': NULL}])
) rows(id, conversations)) TO 'sharegpt.parquet' (COMPRESSION zstd);
COPY (FROM (VALUES
  ({'body': 'Où est la gare, s''il vous plaît?'}, 7.0::DOUBLE, TIMESTAMP '2024-01-02 03:04:05'),
  ({'body': NULL}, NULL, NULL),
  ({'body': 'Name three rivers'}, 2.5::DOUBLE, NULL)
) rows(task, score, added)) TO 'nested.parquet' (COMPRESSION snappy);
