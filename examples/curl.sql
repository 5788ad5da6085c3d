-- Draws all that Debian's curl needs. An arrow that a longer path implies is left out.
CREATE VIEW needs AS SELECT package, unnest(depends) AS dependency FROM 'examples/data/packages.parquet';

COPY (
  SELECT from_node, to_node
  FROM graph_reduction((SELECT * FROM needs WHERE package IN (SELECT node FROM graph_closure(needs, 'curl'))), on_cycle => 'group')
  WHERE NOT implied
) TO 'docs/curl.svg';
