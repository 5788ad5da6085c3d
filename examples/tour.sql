-- A tour of ragged on real data: 7,438 Debian 12 packages. Run it from the repository's root.
CREATE TABLE packages AS SELECT * FROM 'examples/data/packages.parquet';

-- Dependencies minus the libraries that everything needs. Order and duplicates are kept, and the
-- positions (0-based, unlike depends[i]) say where each one was declared.
CREATE TABLE base(name VARCHAR) AS VALUES ('libc6'), ('libgcc-s1'), ('libstdc++6'), ('zlib1g');

SELECT package,
       list_diff(depends, coalesce((SELECT array_agg(name) FROM base), [])) AS beyond_base,
       list_diff_idx(depends, coalesce((SELECT array_agg(name) FROM base), [])) AS positions
FROM packages WHERE package IN ('curl', 'git', 'sqlite3') ORDER BY package;

-- Tags joined into one string, and cut to a budget of 60 bytes.
SELECT package, str_prefix(str_join(tags, ' '), 60) AS tags
FROM packages WHERE package IN ('curl', 'git', 'sqlite3') ORDER BY package;

-- Names cut to 12 bytes: which would collide?
SELECT str_prefix(package, 12) AS short_name, count(*) AS packages
FROM packages WHERE NOT str_ends_with(package, '-dev')
GROUP BY short_name ORDER BY packages DESC, short_name LIMIT 3;

-- The dependency graph. An edge goes from what must be built first to what needs it.
CREATE TABLE edges AS SELECT unnest(depends) AS dependency, package FROM packages;

-- Its cycles, largest first.
SELECT count(*) AS size, str_join(array_agg(node ORDER BY node), ' ') AS members
FROM graph_cycles(edges) GROUP BY component ORDER BY size DESC, members LIMIT 4;

-- A build order for curl and all that it needs. Each level can be built in parallel.
WITH needed AS (SELECT node FROM graph_dfs((SELECT package, dependency FROM edges), 'curl'))
SELECT level, str_prefix(str_join(array_agg(node ORDER BY idx), ' '), 90) AS packages
FROM graph_toposort((SELECT * FROM edges WHERE package IN (SELECT node FROM needed)), on_cycle => 'group')
GROUP BY level ORDER BY level;

-- What must be rebuilt after libgit2 changes, in order.
SELECT idx, level, node FROM graph_toposort(edges, 'libgit2-1.5', on_cycle => 'group') ORDER BY idx LIMIT 6;

-- Why does git need libgmp10? The shortest chain of dependencies.
SELECT str_join(path, ' -> ') AS why
FROM graph_shortest_paths(edges, 'git', direction => 'backward') WHERE node = 'libgmp10';

-- The dependencies of git that it would get anyway, through another.
SELECT array_agg(from_node ORDER BY from_node) AS implied
FROM graph_reduction(edges, on_cycle => 'group') WHERE to_node = 'git' AND implied;

-- The rows of one file that are new since another: what curl's install adds to git's.
SELECT idx AS line, value AS package
FROM list_diff('examples/data/installed_today.csv', 'examples/data/installed_yesterday.csv')
ORDER BY idx;

-- A list of strings as one TensorFlow Lite string tensor, read back in constant time.
SELECT packed_count(tensor) AS strings, packed_get(tensor, 2) AS third
FROM (SELECT str_pack(depends) AS tensor FROM packages WHERE package = 'git');
