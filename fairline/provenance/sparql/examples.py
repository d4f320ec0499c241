"""Worked queries. The endpoint knows every prefix that the catalogue uses."""

HISTORY = """\
SELECT ?title ?version ?relation ?similarity WHERE {
  ?comparison fl:newVersion ?new ; fl:relation/skos:prefLabel ?relation .
  ?new dcat:version ?version ; dcat:isVersionOf/dct:title ?title ; dct:issued ?issued .
  OPTIONAL {
    ?comparison dqv:hasQualityMeasurement [ dqv:isMeasurementOf fl:pcaSimilarity ; dqv:value ?similarity ] .
  }
}
ORDER BY ?title ?issued
"""

STEPS = """\
SELECT ?version ?position ?operation ?parameters ?seed ?joules WHERE {
  ?version prov:wasGeneratedBy ?release ; dcat:version [] .
  ?step dct:isPartOf ?release ; fl:position ?position ; fl:operation ?operation ;
    fl:parameters ?parameters ; fl:seed ?seed ; fl:joules ?joules .
}
ORDER BY ?version ?position
"""

LINEAGE = """\
SELECT ?title ?version ?ancestor WHERE {
  ?dataset dcat:hasCurrentVersion ?current ; dct:title ?title ; dcat:version ?version .
  ?current (dcat:previousVersion|prov:wasDerivedFrom)+ ?ancestor .
}
ORDER BY ?title ?ancestor
"""

QUALITY = """\
SELECT ?title ?file ?score WHERE {
  ?measured dqv:isMeasurementOf fl:score ; dqv:value ?score ; dqv:computedOn ?distribution .
  ?dataset dcat:distribution ?distribution ; dcat:hasCurrentVersion [] ; dct:title ?title .
  ?distribution dct:title ?file .
}
ORDER BY ?score ?title
LIMIT 100
"""

# By the name in the page's address: a label, what it finds, and the query.
EXAMPLES = {
    "changes": ("What changed", "How each version relates to the one before, and how alike they are.", HISTORY),
    "lineage": ("Lineage", "Every version, of any dataset, that a current version descends from.", LINEAGE),
    "quality": ("Quality", "The current files with the lowest quality scores.", QUALITY),
    "steps": ("Operations", "The operations that made each version, with their parameters and energy.", STEPS),
}
