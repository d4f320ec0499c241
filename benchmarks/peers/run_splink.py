"""Comparisons and blocking written for this table, as Splink's tutorial does. Writes each row's cluster."""

import sys
import time

import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

people = pd.read_parquet(sys.argv[1]).rename_axis("unique_id").reset_index()
started = time.perf_counter()
settings = SettingsCreator(
    link_type="dedupe_only",
    comparisons=[
        compare.JaroWinklerAtThresholds("given_name"),
        compare.JaroWinklerAtThresholds("surname"),
        compare.LevenshteinAtThresholds("born"),
        compare.LevenshteinAtThresholds("street"),
        compare.LevenshteinAtThresholds("town"),
        compare.LevenshteinAtThresholds("member_number"),
    ],
    blocking_rules_to_generate_predictions=[
        block_on("born"),
        block_on("given_name", "surname"),
        block_on("street"),
        block_on("member_number"),
    ],
)
linker = Linker(people, settings, DuckDBAPI())
linker.training.estimate_probability_two_random_records_match([block_on("member_number")], recall=0.7)
linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
for rule in (block_on("born"), block_on("given_name", "surname")):
    linker.training.estimate_parameters_using_expectation_maximisation(rule)
pairs = linker.inference.predict(threshold_match_probability=0.5)
clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.9).as_pandas_dataframe()
seconds = time.perf_counter() - started
clusters.sort_values("unique_id")[["cluster_id"]].to_parquet(sys.argv[2])
print(seconds)
