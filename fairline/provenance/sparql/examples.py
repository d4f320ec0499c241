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
