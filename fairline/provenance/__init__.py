"""The catalogue as DCAT 3, PROV-O and DQV: mapping, feeds and SPARQL."""
