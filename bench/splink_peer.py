"""Scores Splink, with no labels, on a folder that has records.csv and entities.csv.

    python splink_peer.py FOLDER

Splink needs a comparison for each column, and blocking rules. Here they follow one rule for any table, and are not tuned.
"""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from pathlib import Path

import pandas as pd
import splink.comparison_library as compare
from splink import DuckDBAPI, Linker, SettingsCreator, block_on


def pairs_among(keys: Iterable[Hashable]) -> int:
    return sum(count * (count - 1) // 2 for count in Counter(keys).values())


def main(folder: Path) -> None:
    records = pd.read_csv(folder / "records.csv", dtype=str).rename(columns=lambda name: name.replace(" ", "_"))
    truth = list(pd.read_csv(folder / "entities.csv").entity)
    columns = list(records.columns.drop("id"))
    for name in columns:
        records[name] = records[name].str.lower().str.replace(r"[^\w ]", "", regex=True).str.strip()
    comparisons = []
    for name in columns:
        is_number = records[name].dropna().str.isdigit().mean() > 0.9
        kind = compare.DamerauLevenshteinAtThresholds if is_number else compare.JaroWinklerAtThresholds
        comparisons.append(kind(name).configure(term_frequency_adjustments=True))
    selective = sorted((name for name in columns if records[name].nunique() > 100), key=lambda n: -records[n].nunique())
    settings = SettingsCreator(
        link_type="dedupe_only",
        unique_id_column_name="id",
        comparisons=comparisons,
        blocking_rules_to_generate_predictions=[block_on(name) for name in selective],
    )
    linker = Linker(DuckDBAPI().register(records), settings)
    linker.training.estimate_probability_two_random_records_match([block_on(*selective[:2])], recall=0.6)
    linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
    for name in selective[:3]:
        linker.training.estimate_parameters_using_expectation_maximisation(block_on(name))
    predictions = linker.inference.predict(threshold_match_probability=0.4)
    for threshold in (0.5, 0.9, 0.99, 0.999):
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, threshold)
        cluster_of = {row["id"]: row["cluster_id"] for row in clusters.as_record_list()}
        found = [cluster_of[name] for name in records.id]
        f1 = 200 * pairs_among(zip(found, truth, strict=True)) / (pairs_among(found) + pairs_among(truth))
        print(f"F1 {f1:.1f} at a probability of {threshold}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
