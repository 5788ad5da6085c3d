-- Special tokens, then the most common Debian tags, as a string tensor for an on-device model.
COPY (
    SELECT token FROM (
        SELECT * FROM (VALUES ('', 0), ('pad' || chr(0) || 'ding', 1), ('naïve 日本語', 2)) AS special(token, rank)
        UNION ALL
        SELECT tag, 2 + row_number() OVER (ORDER BY count(*) DESC, tag)
        FROM (SELECT unnest(tags) AS tag FROM 'packages.parquet') GROUP BY tag
    ) ORDER BY rank LIMIT 100
) TO 'vocabulary.packed' STORED AS PACKED;

SELECT value FROM read_packed('vocabulary.packed') ORDER BY idx;
