"""Presidio's batch engines on a blank pipeline. With a name model, as it is usually run, it is slower."""

import sys
import time

import pandas as pd
import spacy
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_anonymizer import BatchAnonymizerEngine
from tldextract import TLDExtract, tldextract

tldextract.TLD_EXTRACTOR = TLDExtract(suffix_list_urls=(), cache_dir=None)  # or it would go online
language = SpacyNlpEngine()
language.nlp = {"en": spacy.blank("en")}
analyser = BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=language))
cells = pd.read_parquet(sys.argv[2]).astype(str).to_dict("list")
started = time.perf_counter()
found = list(analyser.analyze_dict(cells, language="en"))
if sys.argv[1] == "anonymise":
    BatchAnonymizerEngine().anonymize_dict(found)
print(time.perf_counter() - started)
