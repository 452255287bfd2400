"""GraphML, which Cytoscape imports."""

import io
import re

import networkx
import pandas as pd

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def graphml(edges: pd.DataFrame) -> str:
    """The first two columns name an edge's ends, and the others are its attributes."""
    source, target, *attributes = edges.columns
    graph = networkx.from_pandas_edgelist(edges, source, target, attributes)
    networkx.set_node_attributes(graph, {node: node for node in graph}, "name")
    file = io.BytesIO()
    networkx.write_graphml_xml(graph, file, prettyprint=False, named_key_ids=True)
    return _NOT_IN_XML.sub("\ufffd", file.getvalue().decode())
