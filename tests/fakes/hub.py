"""The Hugging Face Hub's data set search and rows. Synthetic: shaped after the documentation."""

from tests.fakes.http import Response, StandIn


class Hub(StandIn):
    def __init__(self, datasets=None):
        super().__init__()
        self.datasets = datasets or {}  # {id: {split: rows}}, the most downloaded first

    def respond(self, request):
        query = request.query
        if request.path == "/api/datasets":
            return Response(
                [{"id": name} for name in self.datasets if query["search"].lower() in name.lower()]
            )
        if not (splits := self.datasets.get(query.get("dataset"))):
            return Response({"error": "The dataset does not exist, or is not accessible."}, 401)
        if request.path == "/splits":
            listed = [{"dataset": query["dataset"], "config": "default", "split": name} for name in splits]
            return Response({"splits": listed, "pending": [], "failed": []})
        offset, length, rows = int(query["offset"]), int(query["length"]), splits[query["split"]]
        if length > 100:
            return Response({"error": "Parameter 'length' must not be greater than 100"}, 422)
        page = [{"row_idx": i, "row": row, "truncated_cells": []} for i, row in enumerate(rows)]
        return Response({"rows": page[offset : offset + length], "num_rows_total": len(rows)})
