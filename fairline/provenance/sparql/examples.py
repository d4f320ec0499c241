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
