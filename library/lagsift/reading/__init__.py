"""Files and data in. Only `encode` is part of the light client.

Each format becomes a list of typed columns (`table`). Text and workbooks get there through
`layout`, which finds the block of data and then its names. From there on all formats are treated
alike: `assemble` gives each column its role, and `steps` each row its place in time.

pyarrow is imported only for text, and pandas only for Parquet, time zones and `date_format`.
"""
